#include "pg/input/sorting/tuple_sorter.hpp"

#include "pg/server/datum.hpp"

extern "C" {
#include "catalog/pg_operator.h"
}

namespace shoal::pg {

TupleSorter::TupleSorter(TupleDesc columns, std::span<const SortKey> keys) : width_(columns->natts) {
    server([&] {
        TupleDesc description = CreateTemplateTupleDesc(width_ + 1);
        for (int number = 1; number <= width_; ++number)
            TupleDescCopyEntry(description, number, columns, number);
        TupleDescInitEntry(description, width_ + 1, nullptr, INT8OID, -1, 0);
        input_ = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
        output_ = MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);

        const std::size_t count = keys.size() + 1;
        auto* numbers = palloc_array(AttrNumber, count);
        auto* operators = palloc_array(Oid, count);
        auto* collations = palloc_array(Oid, count);
        auto* nulls_first = palloc_array(bool, count);
        const SortKey position{static_cast<std::size_t>(width_), INT8OID, Int8LessOperator, InvalidOid,
                               false};
        for (std::size_t i = 0; i < count; ++i) {
            const SortKey& key = i < keys.size() ? keys[i] : position;
            numbers[i] = static_cast<AttrNumber>(key.column + 1);
            operators[i] = key.sort_operator;
            collations[i] = key.collation;
            nulls_first[i] = key.nulls_first;
        }
        state_ = tuplesort_begin_heap(description, static_cast<int>(count), numbers, operators, collations,
                                      nulls_first, work_mem, nullptr, TUPLESORT_NONE);
    });
}

void TupleSorter::add(FunctionRef<NullableDatum(std::size_t)> value_of) {
    server([&] {
        CHECK_FOR_INTERRUPTS();
        const NullableDatum position = not_null(Int64GetDatum(added_++));
        fill_virtual_slot(input_, [&](int column) { return column < width_ ? value_of(column) : position; });
        tuplesort_puttupleslot(state_, input_);
    });
}

void TupleSorter::sort() {
    server([&] { tuplesort_performsort(state_); });
}

TupleTableSlot* TupleSorter::next() {
    return server([&]() -> TupleTableSlot* {
        CHECK_FOR_INTERRUPTS();
        if (!tuplesort_gettupleslot(state_, true, false, output_, nullptr)) return nullptr;
        slot_getallattrs(output_);
        return output_;
    });
}

void TupleSorter::close() {
    server([&] { tuplesort_end(state_); });
}

}  // namespace shoal::pg
