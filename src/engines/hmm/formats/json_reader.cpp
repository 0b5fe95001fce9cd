// Reads a model's text form. The server's jsonb stops at 256MB, far short of the largest model, so RapidJSON
// parses the text, and its events fill the model's fields without a document tree in between.

// RapidJSON 1.1 adds to a null pointer to find that its stack is not allocated yet, which Clang's sanitizer
// reports.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <algorithm>
#include <charconv>
#include <variant>

#include "engines/hmm/formats/formats.hpp"

namespace shoal::hmm {
namespace {

constexpr std::size_t max_axes = 4;

// An input stream for RapidJSON that ends the parse when the job is stopped.
class Input {
public:
    using Ch = char;

    Input(const Job& job, std::string_view text) : job_(job), text_(text) {}

    char Peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
    char Take() {
        job_.check_stop();
        return at_ < text_.size() ? text_[at_++] : '\0';
    }
    std::size_t Tell() const { return at_; }

    // RapidJSON's reader mentions these, but calls them only to parse in place.
    static char* PutBegin() { return nullptr; }
    static void Put(char /*c*/) {}
    static std::size_t PutEnd(char* /*begin*/) { return 0; }

    // Counts the commas before the next key. In an array of numbers, one number follows each.
    std::size_t commas_ahead() const {
        constexpr std::size_t bytes_between_checks = std::size_t{1} << 16;
        std::size_t commas = 0;
        for (std::size_t first = at_; first < text_.size(); first += bytes_between_checks) {
            job_.check_stop();
            const std::string_view part = text_.substr(first, bytes_between_checks);
            const std::size_t quote = part.find('"');
            commas += std::ranges::count(part.substr(0, quote), ',');
            if (quote != std::string_view::npos) break;
        }
        return commas;
    }

private:
    const Job& job_;
    std::string_view text_;
    std::size_t at_ = 0;
};

template <class Number>
std::optional<Number> parse(std::string_view text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Receives RapidJSON's events. Numbers arrive as their text, so that std::from_chars can round them exactly.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON finds the handlers by their names.
class FieldReader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FieldReader> {
public:
    FieldReader(const Input& input, Fields& fields) : input_(input), fields_(fields) {}

    bool StartObject() {
        if (auto* columns = field<ColumnList>(); columns != nullptr && depth_ == 1) {
            check_limit((*columns)->size() + 1, max_dimensions, "dimensions");
            column_ = &(*columns)->emplace_back();
            depth_ = 0;
        } else if (std::exchange(in_object_, true)) {
            reject_value();
        }
        return true;
    }

    bool EndObject(rapidjson::SizeType /*members*/) {
        if (std::exchange(column_, nullptr) == nullptr) return true;
        key_ = "columns";
        field_ = &fields_.columns;
        depth_ = 1;
        return true;
    }

    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        key_.assign(text, size);
        field_ = field_named(key_);
        return true;
    }

    // A field that is null counts as left out.
    bool Null() {
        if (!in_object_ || depth_ > 0) reject_value();
        return true;
    }

    bool Bool(bool value) {
        if (is_name()) return add_name(value ? "true" : "false");
        scalar<bool>() = value;
        return true;
    }

    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        if (is_name()) return add_name({text, size});
        scalar<std::string>().emplace(text, size);
        return true;
    }

    bool RawNumber(const char* digits, rapidjson::SizeType size, bool /*copy*/) {
        const std::string_view text(digits, size);
        if (is_name()) return add_name(trim_scale(text));
        if (depth_ > 0 && field<Tensor>() != nullptr) {
            Tensor& tensor = **field<Tensor>();
            if (depth_ != tensor.shape.size()) reject_ragged();
            tensor.values.push_back(float8(text));
        } else if (field<std::int32_t>() != nullptr) {
            scalar<std::int32_t>() = parse<std::int32_t>(trim_scale(text));
            if (!scalar<std::int32_t>()) reject_value();
        } else {
            scalar<double>() = float8(text);
        }
        return true;
    }

    bool StartArray() {
        if (auto* names = field<Names>(); names != nullptr && depth_ == 0) {
            names->emplace();
        } else if (auto* columns = field<ColumnList>(); columns != nullptr && depth_ == 0) {
            columns->emplace();
        } else if (auto* tensor = field<Tensor>(); tensor != nullptr && depth_ < max_axes) {
            // A vector that grew by doubling could need three times the memory of the model.
            if (depth_ == 0)
                tensor->emplace().values.reserve(std::min(input_.commas_ahead() + 1, max_numbers));
            open_axis(**tensor);
        } else {
            reject_value();
        }
        ++depth_;
        return true;
    }

    bool EndArray(rapidjson::SizeType elements) {
        --depth_;
        if (auto* tensor = field<Tensor>()) close_axis(**tensor, elements);
        return true;
    }

    // RapidJSON calls this for the events that its flags rule out.
    [[noreturn]] bool Default() const { reject_value(); }

private:
    template <class... T>
    using OneOf = std::variant<std::optional<T>*...>;
    using ColumnList = Vector<ColumnFields>;
    // An unknown key has a null pointer.
    using FieldPointer = OneOf<Tensor, Names, ColumnList, std::string, double, std::int32_t, bool>;

    FieldPointer field_named(std::string_view key) const {
        if (column_ != nullptr) {
            if (key == "family") return &column_->family;
            const auto has_it = [&](const ColumnTraits& family) {
                return std::ranges::count(family.parameters, key) > 0;
            };
            if (key.empty() || std::ranges::none_of(column_traits, has_it))
                reject("is no parameter of any family of columns");
            return &column_->parameters[std::string(key)];
        }
        if (const TensorField* tensor = tensor_field(key)) return &(fields_.*tensor->member);
        if (key == "kind") return &fields_.kind;
        if (key == "states") return &fields_.states;
        if (key == "symbols") return &fields_.symbols;
        if (key == "unknown") return &fields_.unknown;
        if (key == "covariance") return &fields_.covariance;
        if (key == "columns") return &fields_.columns;
        if (key == "floored_states") return &fields_.floored_states;
        if (key == "fixed") return &fields_.fixed;
        if (key == "log_likelihood") return &fields_.log_likelihood;
        if (key == "iterations") return &fields_.iterations;
        if (key == "converged") return &fields_.converged;
        return {};
    }

    // Returns the current field if it has this type, and otherwise null.
    template <class T>
    std::optional<T>* field() const {
        const auto* held = std::get_if<std::optional<T>*>(&field_);
        return held != nullptr ? *held : nullptr;
    }

    template <class T>
    std::optional<T>& scalar() const {
        if (field<T>() == nullptr) reject_value();
        return *field<T>();
    }

    bool is_name() const { return depth_ > 0 && field<Names>() != nullptr; }

    bool add_name(std::string_view name) const {
        Names& names = **field<Names>();
        check_name_bytes(key_, names.text_bytes() + name.size());
        names.push_back(name);
        return true;
    }

    double float8(std::string_view text) const {
        if (const std::optional<double> value = parse<double>(text)) return *value;
        reject("holds a number that does not fit in float8");
    }

    // The arrays that open before the first number give the tensor its axes.
    void open_axis(Tensor& tensor) const {
        if (depth_ < tensor.shape.size()) return;
        if (!tensor.values.empty()) reject_ragged();
        tensor.shape.push_back(0);
    }

    // The first array that closes at each depth gives that axis its length.
    void close_axis(Tensor& tensor, std::size_t length) const {
        if (length == 0) reject("holds an empty array");
        if (tensor.shape[depth_] == 0) tensor.shape[depth_] = length;
        if (tensor.shape[depth_] != length) reject_ragged();
    }

    [[noreturn]] void reject(std::string_view why) const {
        throw Error(sqlstate::invalid_text_representation, concat("\"", key_, "\" in hmm_model ", why));
    }

    [[noreturn]] void reject_ragged() const { reject("holds arrays of different sizes"); }

    [[noreturn]] void reject_value() const {
        if (!in_object_)
            throw Error(sqlstate::invalid_text_representation, "hmm_model must be a JSON object");
        if (field<Tensor>() != nullptr)
            reject(concat("must be an array of numbers with at most ", max_axes, " dimensions"));
        if (field<Names>() != nullptr) reject("must be an array of names");
        if (field<ColumnList>() != nullptr) reject("must be an array with an object for each column");
        if (field<std::string>() != nullptr) reject("must be a string");
        if (field<double>() != nullptr) reject("must be a number");
        if (field<std::int32_t>() != nullptr) reject("must be an integer");
        if (field<bool>() != nullptr) reject("must be true or false");
        throw Error(sqlstate::invalid_text_representation, concat("hmm_model has no field \"", key_, "\""),
                    "The fields are the columns of hmm_parameters and the arguments of the constructors.");
    }

    const Input& input_;
    Fields& fields_;
    bool in_object_ = false;
    ColumnFields* column_ = nullptr;  // This column's object is open.
    std::string key_;
    FieldPointer field_;
    std::size_t depth_ = 0;  // This many arrays are open in the innermost object.
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

Fields read_fields(std::string_view text, const Job& job) {
    Fields fields;
    Input input(job, text);
    FieldReader reader(input, fields);
    // The parser recurses, but FieldReader refuses any nesting deeper than a model's.
    const rapidjson::ParseResult result =
        rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(input, reader);
    if (result.IsError()) {
        throw Error(sqlstate::invalid_text_representation,
                    concat("invalid JSON for hmm_model at byte ", result.Offset() + 1), "",
                    rapidjson::GetParseError_En(result.Code()));
    }
    return fields;
}

}  // namespace

Model from_json(std::string_view text, const Job& job) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    return make_model(read_fields(text, job), job);
}

std::optional<Vector<ColumnFields>> columns_from_json(std::string_view text, const Job& job) {
    return read_fields(concat("{\"columns\": ", text, "}"), job).columns;
}

}  // namespace shoal::hmm
