#include "pg/functions/hmm/model_values.hpp"

#include "pg/functions/hmm/observations.hpp"
#include "pg/server/array.hpp"

namespace shoal::pg {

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
    return handle_model(numbers * sizeof(double),
                        [&](const Job& job) { return hmm::make_model(std::move(fields), job); });
}

Vector<char> model_bytes(const hmm::Model& model) {
    return handle_model(model.numbers() * sizeof(double),
                        [&](const Job& job) { return hmm::to_binary(model, job); });
}

Datum model_datum(const hmm::Model& model) {
    const Vector<char> bytes = model_bytes(model);
    return text_datum({bytes.data(), bytes.size()});
}

hmm::Model read_model(std::string_view bytes) {
    return handle_model(bytes.size(), [&](const Job& job) { return hmm::from_binary(bytes, job); });
}

SharedPreparedModel prepare_model(hmm::Model model) {
    return handle_model(model.symbols.text_bytes(), [&](const Job& job) {
        return std::allocate_shared<hmm::PreparedModel>(BudgetAllocator<char>(), std::move(model), job);
    });
}

std::string_view identity_of(Datum value) {
    varlena* stored = as_varlena(value);
    if (is_in_other_memory(stored)) stored = server([&] { return pg_detoast_datum_packed(stored); });
    return {reinterpret_cast<const char*>(stored), VARSIZE_ANY(stored)};
}

}  // namespace shoal::pg
