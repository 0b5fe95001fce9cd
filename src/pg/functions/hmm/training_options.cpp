// Reads the options of training.
#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "pg/functions/hmm/training_data.hpp"

extern "C" {
#include "utils/jsonb.h"
#include "utils/numeric.h"
}

namespace shoal::pg {
namespace {

using hmm::Covariance;
using hmm::Family;
using hmm::TrainingOptions;

template <std::size_t N>
using Words = std::array<std::string_view, N>;

constexpr std::int32_t most_restarts = 100'000;
constexpr double largest_amount = 1e100;
constexpr double largest_variance = 1e280;

std::string_view string_of(const JsonbValue& value) {
    return {value.val.string.val, static_cast<std::size_t>(value.val.string.len)};
}

// Calls visit(token, value) for each key, value or element at the top level of a container.
void for_items(JsonbContainer* container, FunctionRef<void(JsonbIteratorToken, const JsonbValue&)> visit) {
    JsonbIterator* iterator = server([&] { return JsonbIteratorInit(container); });
    JsonbValue value{};
    const auto next = [&] { return JsonbIteratorNext(&iterator, &value, true); };
    for (JsonbIteratorToken token = server(next); token != WJB_DONE; token = server(next)) {
        if (token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM) visit(token, value);
    }
}

// The value of one option, which can be read as the type that the option needs.
struct OptionValue {
    std::string_view name;
    JsonbValue value;

    [[noreturn]] void reject(std::string_view expected, std::string hint = {}) const {
        JsonbValue copy = value;
        const Datum jsonb = server([&] { return JsonbPGetDatum(JsonbValueToJsonb(&copy)); });
        throw Error(sqlstate::invalid_parameter_value,
                    concat("option \"", name, "\" is ", value_text(not_null(jsonb), JSONBOID),
                           ", but must be ", expected),
                    std::move(hint));
    }

    template <class Number>
    Number number(Number lowest, Number highest) const {
        const std::string_view text = value.type == jbvNumeric
                                          ? server([&] { return numeric_normalize(value.val.numeric); })
                                      : value.type == jbvString ? string_of(value)
                                                                : "";
        Number result{};
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), result);
        const bool is_read = error == std::errc() && end == text.data() + text.size();
        if (!is_read || !(result >= lowest && result <= highest))
            reject(
                concat(std::integral<Number> ? "an integer" : "a number", " from ", lowest, " to ", highest));
        if (value.type == jbvString)
            reject("a number, not a string in quotes",
                   concat("Leave out the quotes: \"", name, "\": ", text, "."));
        return result;
    }

    std::string_view word() const {
        if (value.type != jbvString) reject("a string");
        return string_of(value);
    }

    // Returns the position of the value among the choices.
    std::size_t choice(std::span<const std::string_view> choices) const {
        return choose(concat("value for ", name), word(), choices);
    }

    bool is_array() const { return value.type == jbvBinary && JsonContainerIsArray(value.val.binary.data); }

    // Visits the elements of an array, or else the value itself.
    void for_elements(FunctionRef<void(const OptionValue&)> visit) const {
        if (!is_array()) return visit(*this);
        for_items(value.val.binary.data,
                  [&](JsonbIteratorToken /*token*/, const JsonbValue& element) { visit({name, element}); });
    }
};

void read_fixed(const OptionValue& given, TrainingOptions& options) {
    given.for_elements(
        [&](const OptionValue& element) { options.fixed.set(element.choice(hmm::part_names)); });
}

// A single name of a kind gives that kind. Any other name, and any array, gives columns.
void read_emission(const OptionValue& given, TrainingOptions& options) {
    constexpr std::array kinds = {Family::categorical, Family::diagonal_gaussian, Family::poisson,
                                  Family::diagonal_mixture, Family::autoregressive};
    options.lists_columns = given.is_array();
    if (!options.lists_columns) {
        std::vector<std::string_view> names(kinds.size());
        std::ranges::transform(kinds, names.begin(), [](Family kind) { return hmm::traits_of(kind).kind; });
        for (const hmm::ColumnTraits& column : hmm::column_traits) {
            if (std::ranges::count(names, column.name) == 0) names.push_back(column.name);
        }
        if (const std::size_t chosen = given.choice(names); chosen < kinds.size()) {
            options.emission = kinds.at(chosen);
            return;
        }
    }
    options.emission = Family::columns;
    given.for_elements([&](const OptionValue& element) {
        options.columns.push_back(hmm::column_family_named("family of a column", element.word()));
        hmm::check_limit(options.columns.size(), hmm::max_dimensions, "dimensions");
    });
    if (options.columns.empty()) given.reject("a name, or an array with one for each column");
}

void read_min_variance(const OptionValue& given, TrainingOptions& options) {
    given.for_elements([&](const OptionValue& element) {
        options.min_variance.push_back(element.number(0.0, largest_variance));
        hmm::check_limit(options.min_variance.size(), hmm::max_dimensions, "dimensions");
    });
    if (options.min_variance.empty()) given.reject("a number, or an array with one for each dimension");
}

// Numbers and booleans get the text that they have as observations.
hmm::Names read_symbols(const OptionValue& given) {
    constexpr std::string_view expected = "an array of strings, numbers or booleans";
    if (!given.is_array() || JsonContainerSize(given.value.val.binary.data) == 0) given.reject(expected);
    hmm::Names symbols;
    given.for_elements([&](const OptionValue& element) {
        check_for_interrupts();
        const JsonbValue& value = element.value;
        if (value.type == jbvString) return symbols.push_back(to_utf8(string_of(value)));
        if (value.type == jbvBool) return symbols.push_back(value.val.boolean ? "true" : "false");
        if (value.type != jbvNumeric) given.reject(expected);
        symbols.push_back(server([&] { return numeric_normalize(value.val.numeric); }));
    });
    return symbols;
}

void read_option(std::string_view key, const JsonbValue& value, TrainingOptions& options) {
    using Seed = std::numeric_limits<std::int64_t>;
    constexpr Words<15> names = {"max_iter", "tol",          "restarts",    "seed",    "fixed",
                                 "emission", "covariance",   "pseudocount", "unknown", "components",
                                 "lags",     "min_variance", "symbols",     "start",   "order_by"};
    constexpr std::array covariances = {Covariance::diagonal, Covariance::diagonal, Covariance::full,
                                        Covariance::tied, Covariance::spherical};
    constexpr std::array orders = {hmm::StateOrder::mean, hmm::StateOrder::variance};
    const OptionValue given{names.at(choose("option", key, names)), value};
    if (given.name == "max_iter") {
        options.max_iter = given.number(0, std::numeric_limits<std::int32_t>::max());
    } else if (given.name == "tol") {
        options.tol = given.number(0.0, largest_amount);
    } else if (given.name == "restarts") {
        options.restarts = given.number(1, most_restarts);
    } else if (given.name == "seed") {
        options.seed = given.number(Seed::min(), Seed::max());
    } else if (given.name == "fixed") {
        read_fixed(given, options);
    } else if (given.name == "emission") {
        read_emission(given, options);
    } else if (given.name == "covariance") {
        options.covariance =
            covariances.at(given.choice(Words<5>{"diagonal", "diag", "full", "tied", "spherical"}));
    } else if (given.name == "components") {
        options.components = given.number(std::size_t{1}, hmm::max_components);
    } else if (given.name == "lags") {
        options.lags = given.number(std::size_t{1}, hmm::max_lags);
    } else if (given.name == "min_variance") {
        read_min_variance(given, options);
    } else if (given.name == "symbols") {
        options.symbols = read_symbols(given);
    } else if (given.name == "start") {
        options.stationary_start = given.choice(Words<2>{"fitted", "stationary"}) == 1;
    } else if (given.name == "order_by") {
        options.order_by = orders.at(given.choice(Words<2>{"mean", "variance"}));
    } else if (given.name == "pseudocount") {
        options.pseudocount = given.number(0.0, largest_amount);
    } else {
        options.unknown_is_missing = hmm::parse_unknown(given.word());
    }
}

}  // namespace

TrainingOptions read_training_options(NullableDatum jsonb) {
    TrainingOptions options;
    if (jsonb.isnull) return options;
    Jsonb* object = server([&] { return DatumGetJsonbP(jsonb.value); });
    if (!JB_ROOT_IS_OBJECT(object)) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("options must be a JSON object, not ", value_text(jsonb, JSONBOID)));
    }
    std::string_view key;
    for_items(&object->root, [&](JsonbIteratorToken token, const JsonbValue& item) {
        if (token == WJB_KEY) {
            key = string_of(item);
        } else if (item.type != jbvNull) {
            read_option(key, item, options);
        }
    });
    return options;
}

}  // namespace shoal::pg
