#include "pg/output/result.hpp"

namespace shoal::pg {

void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store,
                std::uint32_t columns) {
    const std::size_t width = description->natts;
    std::vector<ColumnReader> readers;
    for (std::size_t i = 0; i < width; ++i) {
        readers.emplace_back(ResultType::of(TupleDescAttr(description, i)->atttypid))
            .open(table.columns.at(i), 0, table.rows);
    }
    std::vector<Datum> values(width);
    const auto nulls = std::make_unique<bool[]>(width);
    for (std::size_t row = 0; row < table.rows; ++row) {
        for (std::size_t i = 0; i < width; ++i) {
            const NullableDatum value = (columns & field_bit(i)) != 0 ? readers[i][row] : null_datum;
            values[i] = value.value;
            nulls[i] = value.isnull;
        }
        server([&] { tuplestore_putvalues(store, description, values.data(), nulls.get()); });
    }
}

Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table) {
    // To work the description out again would leave garbage in the query's memory at each call.
    server([&] { InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC); });
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    store_rows(table, result->setDesc, result->setResult);
    return 0;
}

}  // namespace shoal::pg
