#include "pg/output/result.hpp"

#include <cassert>

#include "pg/server/memory_context.hpp"

namespace shoal::pg {

void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store) {
    const std::size_t width = table.columns.size();
    assert(width == static_cast<std::size_t>(description->natts));
    std::vector<Datum> values(width);
    const auto nulls = std::make_unique<bool[]>(width);
    for_each_on_backend(0, table.rows, [&](std::size_t row) {
        for (std::size_t i = 0; i < width; ++i) {
            const NullableDatum value = table.columns[i](row);
            values[i] = value.value;
            nulls[i] = value.isnull;
        }
        server([&] { tuplestore_putvalues(store, description, values.data(), nulls.get()); });
    });
}

Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table) {
    server([&] { InitMaterializedSRF(fcinfo, 0); });
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    store_rows(table, result->setDesc, result->setResult);
    return 0;
}

}  // namespace shoal::pg
