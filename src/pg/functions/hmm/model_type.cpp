// The type hmm_model: its text and binary forms, its constructors and hmm_parameters. These functions make no
// Call, so reading or printing a model leaves shoal_last_run() as it was.
#include <algorithm>
#include <numeric>

#include "engines/hmm/hmm.hpp"
#include "pg/functions/hmm/model_cache.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
}

namespace shoal::pg {
namespace {

std::optional<hmm::Names> read_names(NullableDatum argument, const char* name) {
    if (argument.isnull) return std::nullopt;
    ArrayType* array = array_of(argument.value);
    require_list(array, name);
    ValueText text_of(ARR_ELEMTYPE(array), name);
    hmm::Names names;
    for_elements(array, [&](std::size_t position, NullableDatum element) {
        if (element.isnull) required(element, place_text(name, array, position, {}));
        names.push_back(text_of(element.value));
    });
    return names;
}

// Every constructor takes start, transition, the arrays that are named here, and `states`. A categorical one
// also takes `symbols` before that, and `unknown` after it. Columns take their JSON in place of arrays.
Datum construct(FunctionCallInfo fcinfo, std::string_view kind,
                std::initializer_list<std::string_view> arrays) {
    apply_memory_limit();
    hmm::Fields fields;
    fields.kind = kind;
    const NullableDatum* argument = fcinfo->args;
    const auto read_array = [&](std::string_view name) {
        fields.*hmm::tensor_field(name)->member = read_tensor(required(*argument++, name), name);
    };
    read_array("start");
    read_array("transition");
    std::ranges::for_each(arrays, read_array);
    if (kind == "columns") {
        const std::string_view json = to_utf8(json_of(required(*argument++, "columns")));
        handle_model(json.size() * sizeof(double) / 2,
                     [&](const Job& job) { fields.columns = hmm::columns_from_json(json, job); });
    }
    if (fields.emission) fields.symbols = read_names(*argument++, "symbols");
    fields.states = read_names(*argument++, "states");
    if (fields.emission) fields.unknown = to_utf8(text_view(required(*argument, "unknown")));
    return model_datum(checked_model(std::move(fields)));
}

NullableDatum column(const std::optional<hmm::Tensor>& tensor) {
    if (!tensor) return null_datum;
    ArrayType* array = allocate_array(FLOAT8OID, sizeof(double), tensor->shape);
    std::ranges::copy(tensor->values, elements_of<double>(array));
    return not_null(PointerGetDatum(array));
}

NullableDatum column(const std::optional<hmm::Names>& names) {
    if (!names) return null_datum;
    Vector<std::int32_t> codes(names->size());
    std::iota(codes.begin(), codes.end(), 1);
    return not_null(PointerGetDatum(name_array(*names, codes)));
}

NullableDatum column(const std::optional<std::string>& word) {
    return word ? not_null(text_datum(*word)) : null_datum;
}

}  // namespace

SHOAL_FUNCTION(hmm_model_in) {
    apply_memory_limit();
    const std::string_view text = to_utf8(PG_GETARG_CSTRING(0));
    // A number, which takes eight bytes in a model, may take as few as two in the text.
    return model_datum(handle_model(text.size() * sizeof(double) / 2,
                                    [&](const Job& job) { return hmm::from_json(text, job); }));
}

SHOAL_FUNCTION(hmm_model_out) {
    apply_memory_limit();
    const std::string_view bytes = text_view(PG_GETARG_DATUM(0));
    // A name may hold characters that the database's encoding lacks. SQL_ASCII passes any bytes on.
    const bool holds_utf8 = GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
    const hmm::Charset charset = holds_utf8 ? hmm::Charset::utf8 : hmm::Charset::ascii;
    const std::string json = handle_model(bytes.size(), [&](const Job& job) {
        return hmm::to_json(hmm::from_binary(bytes, job), job, charset);
    });
    check_result_bytes(json.size());
    return server([&] { return CStringGetDatum(pnstrdup(json.data(), json.size())); });
}

SHOAL_FUNCTION(hmm_model_recv) {
    apply_memory_limit();
    auto* message = reinterpret_cast<StringInfo>(PG_GETARG_POINTER(0));
    const int size = message->len - message->cursor;
    const std::string_view bytes(server([&] { return pq_getmsgbytes(message, size); }), size);
    return model_datum(read_model(bytes));
}

SHOAL_FUNCTION(hmm_categorical) {
    return construct(fcinfo, "categorical", {"emission"});
}

SHOAL_FUNCTION(hmm_gaussian) {
    return construct(fcinfo, "gaussian", {"means", "covariances"});
}

SHOAL_FUNCTION(hmm_mixture) {
    return construct(fcinfo, "mixture", {"weights", "means", "covariances"});
}

SHOAL_FUNCTION(hmm_autoregressive) {
    return construct(fcinfo, "autoregressive", {"intercepts", "coefficients", "variances"});
}

SHOAL_FUNCTION(hmm_poisson) {
    return construct(fcinfo, "poisson", {"rates"});
}

SHOAL_FUNCTION(hmm_columns) {
    return construct(fcinfo, "columns", {});
}

SHOAL_FUNCTION(hmm_scores) {
    return construct(fcinfo, "scores", {});
}

SHOAL_FUNCTION(hmm_bic) {
    apply_memory_limit();
    const hmm::Model& model = model_argument(fcinfo, 0).model();
    const std::int64_t steps = PG_GETARG_INT64(1);
    if (steps < 1)
        throw Error(sqlstate::invalid_parameter_value, concat("steps is ", steps, ", but must be 1 or more"));
    if (!model.fit) {
        throw Error(
            sqlstate::invalid_parameter_value,
            "the model is not marked as trained, so it has no log-likelihood",
            "To score a model as it is, pass it to hmm_baum_welch with the option max_iter set to 0.");
    }
    PG_RETURN_FLOAT8(static_cast<double>(hmm::free_parameters(model)) * std::log(static_cast<double>(steps)) -
                     2 * model.fit->log_likelihood);
}

SHOAL_FUNCTION(hmm_parameters) {
    apply_memory_limit();
    const hmm::Fields f = hmm::fields_of(read_model(text_view(PG_GETARG_DATUM(0))));
    return result_record(
        fcinfo, {column(f.kind), column(f.states), column(f.symbols), column(f.unknown), column(f.start),
                 column(f.transition), column(f.emission), column(f.means), column(f.covariances),
                 column(f.rates), f.log_likelihood ? not_null(Float8GetDatum(*f.log_likelihood)) : null_datum,
                 f.iterations ? not_null(Int32GetDatum(*f.iterations)) : null_datum,
                 f.converged ? not_null(BoolGetDatum(*f.converged)) : null_datum});
}

}  // namespace shoal::pg
