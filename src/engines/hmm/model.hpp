// A hidden Markov model as a value, and the one way to make a checked one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/job.hpp"
#include "core/memory.hpp"
#include "engines/hmm/names.hpp"

namespace shoal::hmm {

inline constexpr std::size_t max_states = 4096;
inline constexpr std::size_t max_dimensions = 16000;
inline constexpr std::size_t max_components = 1024;
inline constexpr std::size_t max_lags = 256;
inline constexpr std::size_t max_numbers = std::size_t{1} << 25;

// The families of emissions, each of which has a file in emissions/. Their numbers are part of the stored
// form.
enum class Family : std::uint8_t {
    categorical = 1,
    diagonal_gaussian,
    full_gaussian,
    poisson,
    scores,
    diagonal_mixture,
    full_mixture,
    autoregressive,
};

// A constraint makes some variances equal. The model's arrays hold every copy, so only training and the count
// of free parameters need to know of it.
enum class Constraint : std::uint8_t {
    none,
    tied,       // All states have one covariance. In a mixture, all components of a state do.
    spherical,  // All dimensions of a Gaussian have one variance.
};

// What one step of a sequence consists of.
enum class ObservationKind : std::uint8_t {
    symbol,           // A step is one code.
    numbers,          // A step is finite numbers, any of which may be missing.
    counts,           // A step is whole numbers from 0 to 2^63, any of which may be missing.
    log_likelihoods,  // A step has one for each state, finite or -infinity. All are missing or none.
};

ObservationKind observation_kind(Family family);

inline bool is_mixture(Family family) {
    return family == Family::diagonal_mixture || family == Family::full_mixture;
}

// Records how the training that made a model ended.
struct Fit {
    double log_likelihood = 0;
    std::int32_t iterations = 0;
    bool converged = false;
};

// These give the shapes of a model's arrays.
struct Sizes {
    std::size_t states = 1;
    std::size_t width = 1;  // This is the number of symbols or dimensions.
    std::size_t components = 1;
    std::size_t lags = 0;
    std::size_t history = 0;
};

// Matrices are row-major, with one row for each state. The arrays that belong to other families are empty.
struct Model {
    Family family = Family::categorical;
    std::size_t states = 0;
    std::size_t dimensions = 0;  // A step has this many numbers: 0 if categorical, and `states` for scores.
    std::size_t components = 1;  // Each state of a mixture has this many Gaussians.
    std::size_t lags = 0;        // A step of an autoregression depends on this many earlier values.
    Constraint constraint = Constraint::none;
    Names state_names;  // There may be none.
    Names symbols;
    bool unknown_is_missing = false;
    Vector<double> start;
    Vector<double> transition;
    Vector<double> emission;
    Vector<double> weights;
    Vector<double> means;
    Vector<double> covariances;
    Vector<double> rates;
    Vector<double> intercepts;
    Vector<double> coefficients;
    Vector<double> variances;
    Vector<double> history;  // Up to `lags` values precede every sequence. The oldest comes first.
    std::optional<Fit> fit;

    bool has_symbols() const { return observation_kind(family) == ObservationKind::symbol; }
    // Returns the number of symbols or of dimensions, whichever the model has.
    std::size_t width() const { return has_symbols() ? symbols.size() : dimensions; }
    Sizes sizes() const { return {states, width(), components, lags, history.size()}; }
    // Gaussian g is component g % components of state g / components.
    std::size_t gaussians() const { return states * components; }
    // Counts the numbers in all the arrays.
    std::size_t numbers() const;
};

using Shape = std::vector<std::size_t>;

std::size_t element_count(const Shape& shape);

// An array of any number of dimensions, in row-major order.
struct Tensor {
    Shape shape;
    Vector<double> values;
};

// A model as users write and read it: the keys of the text form, unchecked.
struct Fields {
    std::optional<std::string> kind;
    std::optional<Names> states;
    std::optional<Names> symbols;
    std::optional<std::string> unknown;
    std::optional<std::string> covariance;
    std::optional<Tensor> start;
    std::optional<Tensor> transition;
    std::optional<Tensor> emission;
    std::optional<Tensor> weights;
    std::optional<Tensor> means;
    std::optional<Tensor> covariances;
    std::optional<Tensor> rates;
    std::optional<Tensor> intercepts;
    std::optional<Tensor> coefficients;
    std::optional<Tensor> variances;
    std::optional<Tensor> history;
    std::optional<double> log_likelihood;
    std::optional<std::int32_t> iterations;
    std::optional<bool> converged;
};

// Says where an array of numbers is kept, in Fields and in Model.
struct TensorField {
    std::string_view name;
    decltype(&Fields::start) member;
    decltype(&Model::start) values;
};

// The text form has the arrays in this order.
inline constexpr TensorField tensor_fields[] = {
    {"start", &Fields::start, &Model::start},
    {"transition", &Fields::transition, &Model::transition},
    {"emission", &Fields::emission, &Model::emission},
    {"weights", &Fields::weights, &Model::weights},
    {"means", &Fields::means, &Model::means},
    {"covariances", &Fields::covariances, &Model::covariances},
    {"rates", &Fields::rates, &Model::rates},
    {"intercepts", &Fields::intercepts, &Model::intercepts},
    {"coefficients", &Fields::coefficients, &Model::coefficients},
    {"variances", &Fields::variances, &Model::variances},
    {"history", &Fields::history, &Model::history},
};

// Returns null if no array has this name.
const TensorField* tensor_field(std::string_view name);

struct ModelArray {
    const TensorField* field;
    Shape shape;
};

// Lists the arrays of a model of this family and size, in the order of the binary form.
std::vector<ModelArray> arrays_of(Family family, const Sizes& sizes);

// Checks all the fields, and throws Error for a bad one. Equal models get equal bits, however they were
// written.
Model make_model(Fields fields, const Job& job = Job());

// Unlike the copy constructor, this can be stopped while it copies the arrays. It leaves out the fit.
Model copy_parameters(const Job& job, const Model& model);

// Undoes make_model.
Fields fields_of(Model model);

// Returns the name by which users know the family, such as "gaussian".
std::string_view kind_of(Family family);
// Returns words such as "a gaussian model", for messages.
std::string a_model_of(Family family);

// Returns "tied" or "spherical". There must be a constraint.
std::string_view name_of(Constraint constraint);

// Counts the parameters that training can choose freely.
std::size_t free_parameters(const Model& model);

// Throws the error for a model past the limits.
void check_size(Family family, const Sizes& sizes);

// Throws the error for a list of names whose text would take too many bytes.
void check_name_bytes(std::string_view field, std::size_t bytes);

// Returns true if the value of the setting `unknown` is "missing".
bool parse_unknown(std::string_view word);

// A model has a binary and a text form, which docs/hmm.md describes. Both restore every bit. The readers
// check all that they read, and throw Error.

// The binary form is what tables store. Equal models have equal bytes, on every platform.
Vector<char> to_binary(const Model& model, const Job& job = Job());
Model from_binary(std::string_view bytes, const Job& job = Job());

// With `ascii`, the JSON text has an escape for every other character.
enum class Charset : std::uint8_t { utf8, ascii };

// The text does not count against the memory limit, so that a model that could be stored can be dumped.
std::string to_json(Model model, const Job& job = Job(), Charset charset = Charset::utf8);
Model from_json(std::string_view text, const Job& job = Job());

}  // namespace shoal::hmm
