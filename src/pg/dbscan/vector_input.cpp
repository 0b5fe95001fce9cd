#include "pg/dbscan/vector_input.hpp"

#include <cmath>

#include "pg/dbscan/exact_numbers.hpp"
#include "pg/server/array.hpp"
#include "pg/server/datum.hpp"

extern "C" {
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
}

namespace shoal::pg {
namespace {

constexpr double parse_seconds_per_element = 2e-9;

template <class T>
void reject_nans(std::span<const T> vector) {
    int nans = 0;  // counted rather than sought, so that the loop vectorises
    for (const T x : vector) nans += std::isnan(x) ? 1 : 0;
    if (nans == 0) return;
    const auto position = std::ranges::find_if(vector, [](T x) { return std::isnan(x); }) - vector.begin();
    throw Error(sqlstate::data_exception, concat("element ", position + 1, " of a vector is NaN"),
                "Leave such rows out, or make their vector NULL.");
}

}  // namespace

VectorType::VectorType(Oid type, MemoryContext context) : type_(type) {
    const Oid element =
        server([&] { return type_is_array(type) ? getBaseType(get_element_type(type)) : type; });
    if (is_number_type(element)) return;

    type_ = FLOAT4ARRAYOID;
    server([&] {
        MemoryContext outer = MemoryContextSwitchTo(context);
        // The executor's placeholder for a value that its caller supplies.
        CaseTestExpr* value = makeNode(CaseTestExpr);
        value->typeId = type;
        value->typeMod = -1;
        value->collation = get_typcollation(type);
        Node* cast = coerce_to_target_type(nullptr, reinterpret_cast<Node*>(value), type, FLOAT4ARRAYOID, -1,
                                           COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
        if (cast != nullptr) {
            assign_expr_collations(nullptr, cast);
            cast_ = ExecInitExpr(expression_planner(reinterpret_cast<Expr*>(cast)), nullptr);
            cast_context_ = CreateStandaloneExprContext();
        }
        MemoryContextSwitchTo(outer);
    });
    if (cast_ == nullptr) {
        throw Error(sqlstate::datatype_mismatch,
                    concat("values of type ", type_name(type), " have no distance"),
                    "Pass geometry, geography, numbers, arrays of numbers, or a type with a cast to real[].");
    }
}

NullableDatum VectorType::convert(Datum value) const {
    NullableDatum result = not_null(value);
    if (cast_ == nullptr) return result;
    cast_context_->caseValue_datum = value;
    cast_context_->caseValue_isNull = false;
    server([&] { result.value = ExecEvalExpr(cast_, cast_context_, &result.isnull); });
    return result;
}

void VectorInput::begin(std::size_t length, Oid element_type) {
    if (length == 0) {
        throw Error(sqlstate::array_subscript_error, "a vector has no elements",
                    "Leave such rows out, or make their vector NULL.");
    }
    if (length > dbscan::max_dimensions) {
        throw Error(
            sqlstate::program_limit_exceeded,
            concat("a vector of ", length, " elements is past the limit of ", dbscan::max_dimensions));
    }
    dimensions_ = length;
    fits_floats_ = element_type == FLOAT4OID || element_type == INT2OID;
    // Where room for all rows would not fit, enough of them may yet be NULL.
    const std::size_t room = host_budget().available() / (fits_floats_ ? sizeof(float) : sizeof(double));
    if (const std::size_t most = most_rows_ * length; most < room) {
        fits_floats_ ? floats_.reserve(most) : doubles_.reserve(most);
    }
}

void VectorInput::resize(std::size_t rows) {
    rows_ = rows;
    fits_floats_ ? floats_.resize(rows * dimensions_) : doubles_.resize(rows * dimensions_);
}

void VectorInput::store(std::size_t row, Datum value) {
    const NumberArray array(value);
    if (array.size() != dimensions_) {
        throw Error(sqlstate::array_subscript_error,
                    concat("a vector of length ", array.size(), " differs from the earlier rows' length ",
                           dimensions_));
    }
    if (const auto position = array.first_null()) {
        throw Error(sqlstate::null_value_not_allowed,
                    concat("element ", *position + 1, " of a vector is NULL"),
                    "Fill it in, or make the whole vector NULL.");
    }
    const auto copy_to = [&]<class T>(Vector<T>& values) {
        array.copy_to(&values[row * dimensions_]);
        reject_nans<T>({&values[row * dimensions_], dimensions_});
    };
    fits_floats_ ? copy_to(floats_) : copy_to(doubles_);
    // Rounding does not move a direction, which is all that the cosine measures.
    if (!fits_floats_ && metric_ != dbscan::Metric::cosine) {
        require_exact_elements(value, array.element_type(), {&doubles_[row * dimensions_], dimensions_});
    }
}

void VectorInput::add(Datum value) {
    if (is_number_type(type_)) {
        if (rows_++ == 0) begin(1, FLOAT8OID);
        const double& number = doubles_.emplace_back(number_of(value, type_));
        if (metric_ != dbscan::Metric::cosine) require_exact(value, type_, number);
        return reject_nans<double>({&number, 1});
    }
    const ArrayType* elements = array_of(value);
    if (rows_ == 0) {
        const NumberArray array(PointerGetDatum(elements));
        begin(array.size(), array.element_type());
    }
    resize(rows_ + 1);
    store(rows_ - 1, PointerGetDatum(elements));
}

void VectorInput::add_all(const Call& call, const TableValues& values) {
    if (values.size() == 0) return;
    values.read(0, [&](Datum value) { add(value); });
    resize(values.size());
    call.run_on_cpu(parse_seconds_per_element * static_cast<double>(rows_ * dimensions_), [&](Cpu& cpu) {
        cpu.job().enter("reading vectors");
        values.parse_all(cpu, [&](std::size_t i, Datum value) { store(i, value); });
    });
}

dbscan::Points VectorInput::points() const {
    return {std::max<std::size_t>(dimensions_, 1), metric_, doubles_, floats_};
}

Vector<dbscan::Label> VectorInput::cluster(Call& call, const dbscan::Density& density) const {
    const dbscan::ClusterRequest request{points(), density};
    return call.run(estimate(request), [&](auto& device) { return solve(device, request); }).labels;
}

}  // namespace shoal::pg
