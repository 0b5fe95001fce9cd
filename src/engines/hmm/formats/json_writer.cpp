// Prints a model's text form. Numbers are printed as the server prints a float8, which restores every bit.

#include "engines/hmm/formats/formats.hpp"

namespace shoal::hmm {
namespace {

// The longest number has 24 characters. A comma, a space and brackets may come with it.
constexpr std::size_t most_bytes_per_number = 28;

// Writes the nested arrays of this shape that begin at `values`, and returns the first value after them.
const double* write_tensor(const Job& job, std::string& out, std::span<const std::size_t> shape,
                           const double* values) {
    if (shape.empty()) {
        out += to_text(*values);
        return values + 1;
    }
    out += '[';
    for (std::size_t i = 0; i < shape[0]; ++i) {
        job.check_stop();
        if (i > 0) out += ", ";
        values = write_tensor(job, out, shape.subspan(1), values);
    }
    out += ']';
    return values;
}

std::string json_names(const Job& job, const Names& names, Charset charset) {
    std::string out = "[";
    for (std::size_t i = 0; i < names.size(); ++i) {
        job.check_stop();
        out += concat(i > 0 ? ", " : "", json_string(names[i], charset));
    }
    return out += ']';
}

void write_columns(const Job& job, std::string& out, std::span<const ColumnFields> columns) {
    for (const ColumnFields& column : columns) {
        out += concat(&column == columns.data() ? "[" : ", ", "{\"family\": ", json_string(*column.family));
        for (const auto& [name, tensor] : column.parameters) {
            out += concat(", \"", name, "\": ");
            write_tensor(job, out, tensor->shape, tensor->values.data());
        }
        out += '}';
    }
    out += ']';
}

}  // namespace

std::string to_json(Model model, const Job& job, Charset charset) {
    const std::size_t numbers = model.numbers();
    const Fields fields = fields_of(std::move(model));
    std::string out = concat("{\"kind\": ", json_string(fields.kind.value()));
    const auto add = [&](std::string_view key, std::string_view value) {
        out += concat(", \"", key, "\": ", value);
    };
    if (fields.states) add("states", json_names(job, *fields.states, charset));
    if (fields.symbols) add("symbols", json_names(job, *fields.symbols, charset));
    if (fields.unknown) add("unknown", json_string(*fields.unknown));
    if (fields.covariance) add("covariance", json_string(*fields.covariance));
    out.reserve(out.size() + numbers * most_bytes_per_number);
    const auto add_tensor = [&](std::string_view key, const std::optional<Tensor>& tensor) {
        if (!tensor) return;
        add(key, "");
        write_tensor(job, out, tensor->shape, tensor->values.data());
    };
    for (const TensorField& field : tensor_fields) add_tensor(field.name, fields.*field.member);
    if (fields.columns) {
        add("columns", "");
        write_columns(job, out, *fields.columns);
    }
    add_tensor("floored_states", fields.floored_states);
    if (fields.converged) {
        add("log_likelihood", to_text(*fields.log_likelihood));
        add("iterations", to_text(*fields.iterations));
        add("converged", *fields.converged ? "true" : "false");
    }
    if (fields.fixed) add("fixed", json_names(job, *fields.fixed, charset));
    out += '}';
    return out;
}

}  // namespace shoal::hmm
