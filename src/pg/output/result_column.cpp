#include "pg/output/result_column.hpp"

#include <cstring>

#include "pg/output/new_tuple.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

// How a header names its type differs even between minor releases, so that part is copied.
Datum form_record(const ResultType& type, Datum* values, bool* nulls, Allocate allocate) {
    const NewTuple tuple(type.record, values, nulls);
    check_result_bytes(tuple.bytes());
    auto* record = static_cast<HeapTupleHeader>(std::memset(allocate(tuple.bytes()), 0, tuple.bytes()));
    std::memcpy(record, type.blank, SizeofHeapTupleHeader);
    HeapTupleHeaderSetDatumLength(record, tuple.bytes());
    tuple.write(record);
    return PointerGetDatum(record);
}

// The fields of a few rows are made one field at a time, and then copied into their records.
void fill_records(const ResultCells& cells, std::span<const ResultColumn> fields) {
    constexpr std::size_t rows_at_once = 64;
    const std::vector<ResultType>& types = cells.type.fields;
    std::array<std::size_t, max_fields> wanted;
    std::size_t count = 0;
    for (std::size_t field = 0; field < std::min(fields.size(), types.size()); ++field) {
        if (types[field].oid != InvalidOid) wanted.at(count++) = field;
    }
    std::array<std::array<NullableDatum, rows_at_once>, max_fields> made;
    std::array<Datum, max_fields> values{};
    std::array<bool, max_fields> nulls;
    nulls.fill(true);
    for (std::size_t first = 0; first < cells.rows.size(); first += rows_at_once) {
        const auto rows = cells.rows.subspan(first, std::min(rows_at_once, cells.rows.size() - first));
        Arena memory;
        const auto allocate = [&](std::size_t bytes) { return memory.allocate(MAXALIGN(bytes)); };
        for (const std::size_t field : std::span(wanted.data(), count))
            fields[field].fill({rows, made[field].data(), types[field], allocate});
        for (std::size_t i = 0; i < rows.size(); ++i) {
            for (const std::size_t field : std::span(wanted.data(), count)) {
                values[field] = made[field][i].value;
                nulls[field] = made[field][i].isnull;
            }
            cells.values[first + i] =
                not_null(form_record(cells.type, values.data(), nulls.data(), cells.allocate));
        }
    }
}

}  // namespace

ResultType ResultType::of(Oid type) {
    ResultType result{type, server([&]() -> TupleDesc {
                          const Oid element = get_element_type(type);
                          const Oid record = element != InvalidOid ? element : type;
                          return type_is_rowtype(record) ? lookup_rowtype_tupdesc_copy(record, -1) : nullptr;
                      })};
    if (result.record == nullptr) return result;
    if (static_cast<std::size_t>(result.record->natts) > max_fields)
        throw Error(sqlstate::program_limit_exceeded,
                    concat("type ", type_name(type), " has too many fields"));
    std::array<Datum, max_fields> values{};
    std::array<bool, max_fields> nulls;
    nulls.fill(true);
    result.blank =
        server([&] { return heap_form_tuple(result.record, values.data(), nulls.data())->t_data; });
    for (int i = 0; i < result.record->natts; ++i)
        result.fields.push_back(of(TupleDescAttr(result.record, i)->atttypid));
    return result;
}

ResultType ResultType::of(const CallSite& site) {
    const ContextSwitch for_the_query(site.context());
    ResultType result = of(server([&] { return get_fn_expr_rettype(site.function()); }));
    for (std::size_t i = 0; i < result.fields.size(); ++i) {
        if ((site.used_fields() & field_bit(i)) == 0) result.fields[i] = {};
    }
    return result;
}

ResultColumn record_of(std::vector<ResultColumn> fields) {
    return ResultColumn::from_cells(
        [fields = std::move(fields)](const ResultCells& cells) { fill_records(cells, fields); });
}

// The values are made side by side, and then moved apart, from the last to the first.
void detail::fill_from_items(const ResultCells& cells, std::span<Index> items, const ResultColumn& column) {
    std::array<std::size_t, items_at_once> present;
    std::size_t count = 0;
    for (std::size_t i = 0; i < cells.rows.size(); ++i) {
        present[count] = items[i];
        count += items[i] != no_index ? 1 : 0;
    }
    column.fill({{present.data(), count}, cells.values, cells.type, cells.allocate});
    for (std::size_t end = cells.rows.size(); end > count; --end)
        cells.values[end - 1] = items[end - 1] == no_index ? null_datum : cells.values[--count];
}

void detail::fill_record_arrays(const ResultCells& cells, std::span<const std::size_t> items,
                                std::span<const std::size_t> ends, const ResultColumn& records) {
    Arena memory;
    Vector<NullableDatum> made(items.size());
    const auto allocate = [&](std::size_t bytes) { return memory.allocate(MAXALIGN(bytes)); };
    records.fill({items, made.data(), cells.type, allocate});
    for (std::size_t i = 0, first = 0; i < ends.size(); first = ends[i++]) {
        const auto own = std::span(made).subspan(first, ends[i] - first);
        cells.values[i] =
            not_null(PointerGetDatum(record_array(cells.type.record->tdtypeid, own, cells.allocate)));
    }
}

}  // namespace shoal::pg
