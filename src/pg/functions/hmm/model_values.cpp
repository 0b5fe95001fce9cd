#include "pg/functions/hmm/model_values.hpp"

#include "pg/functions/hmm/observations.hpp"
#include "pg/server/array.hpp"
#include "pg/server/engine_thread.hpp"

namespace shoal::pg {

void handle_model(std::size_t bytes, FunctionRef<void(const Job&)> body) {
    constexpr std::size_t quick_bytes = std::size_t{4} << 20;
    quoting_utf8([&] { bytes <= quick_bytes ? body(Job()) : run_on_engine_thread("hmm_model", body); });
}

hmm::Tensor read_tensor(Datum array, std::string_view name) {
    ArrayType* stored = array_of(array);
    const NumberArray numbers(PointerGetDatum(stored));
    if (const auto position = numbers.first_null()) {
        throw Error(sqlstate::null_value_not_allowed,
                    concat(place_text(name, stored, *position, {}), " must not be NULL"));
    }
    hmm::Tensor tensor{{numbers.dimensions().begin(), numbers.dimensions().end()},
                       Vector<double>(numbers.size())};
    numbers.copy_to(tensor.values.data());
    return tensor;
}

std::string_view json_of(Datum jsonb) {
    return server([&] { return DatumGetCString(DirectFunctionCall1(jsonb_out, jsonb)); });
}

hmm::Model checked_model(hmm::Fields fields) {
    std::size_t numbers = 0;
    for (const hmm::TensorField& field : hmm::tensor_fields) {
        if (const std::optional<hmm::Tensor>& tensor = fields.*field.member) numbers += tensor->values.size();
    }
    if (fields.columns && fields.start) numbers += fields.columns->size() * fields.start->values.size();
    hmm::Model model;
    handle_model(numbers * sizeof(double),
                 [&](const Job& job) { model = hmm::make_model(std::move(fields), job); });
    return model;
}

Vector<char> model_bytes(const hmm::Model& model) {
    Vector<char> bytes;
    handle_model(model.numbers() * sizeof(double),
                 [&](const Job& job) { bytes = hmm::to_binary(model, job); });
    return bytes;
}

Datum model_datum(const hmm::Model& model) {
    const Vector<char> bytes = model_bytes(model);
    return text_datum({bytes.data(), bytes.size()});
}

hmm::Model read_model(std::string_view bytes) {
    hmm::Model model;
    handle_model(bytes.size(), [&](const Job& job) { model = hmm::from_binary(bytes, job); });
    return model;
}

SharedPreparedModel prepare_model(hmm::Model model) {
    SharedPreparedModel prepared;
    handle_model(model.symbols.text_bytes(), [&](const Job& job) {
        prepared = std::allocate_shared<hmm::PreparedModel>(BudgetAllocator<char>(), std::move(model), job);
    });
    return prepared;
}

std::string_view identity_of(Datum value) {
    varlena* stored = as_varlena(value);
    if (is_in_other_memory(stored)) stored = server([&] { return pg_detoast_datum_packed(stored); });
    return {reinterpret_cast<const char*>(stored), VARSIZE_ANY(stored)};
}

}  // namespace shoal::pg
