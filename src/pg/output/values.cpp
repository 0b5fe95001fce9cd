#include "pg/output/values.hpp"

namespace shoal::pg {

NullableDatum to_datum(std::string_view bytes, Allocate allocate) {
    check_result_bytes(bytes.size());
    auto* value = static_cast<char*>(allocate(VARHDRSZ + bytes.size()));
    SET_VARSIZE(value, VARHDRSZ + bytes.size());
    std::ranges::copy(bytes, value + VARHDRSZ);
    return not_null(PointerGetDatum(value));
}

NullableDatum to_datum(const Matrix& matrix, Allocate allocate) {
    const std::size_t rows = matrix.numbers.size() / matrix.columns;
    ArrayType* array = allocate_array(FLOAT8OID, sizeof(double), {rows, matrix.columns}, allocate);
    std::ranges::copy(matrix.numbers, elements_of<double>(array));
    return not_null(PointerGetDatum(array));
}

NullableDatum to_datum(const PointValue& value, Allocate allocate) {
    return not_null(new_point(value.point, value.srid, allocate));
}

NullableDatum to_datum(const LineValue& value, Allocate allocate) {
    return not_null(new_line(value.points, value.srid, allocate));
}

NullableDatum to_datum(const Id& id, Allocate allocate) {
    if (id.ids.type() == IdType::bigint) return to_datum(id.ids.number(id.row), allocate);
    Ids::TextBuffer buffer;
    return to_datum(id.ids.text(id.row, buffer), allocate);
}

NullableDatum to_datum(const IdArray& array, Allocate allocate) {
    if (array.ids.type() == IdType::bigint) {
        const auto number_of = [&](Index row) {
            check_for_interrupts();
            return array.ids.number(row - array.first);
        };
        return to_datum(array.rows | std::views::transform(number_of), allocate);
    }
    Ids::TextBuffer buffer;
    const auto text_at = [&](std::size_t i) {
        return std::optional(array.ids.text(array.rows[i] - array.first, buffer));
    };
    return not_null(PointerGetDatum(text_array(array.rows.size(), text_at, allocate)));
}

}  // namespace shoal::pg
