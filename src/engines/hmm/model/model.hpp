// A hidden Markov model as a value: its kinds, the shapes of its arrays, and its limits.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/job.hpp"
#include "core/memory.hpp"
#include "engines/hmm/model/names.hpp"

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
    columns,
};

// In Family::columns, each dimension has one of these. Their numbers are stored too.
enum class ColumnFamily : std::uint8_t { gaussian = 1, student_t, gamma, von_mises, bernoulli, poisson };

// A constraint makes some variances equal. The model's arrays hold every copy, so only training and the count
// of free parameters need to know of it.
enum class Constraint : std::uint8_t {
    none,
    tied,       // All states have one covariance. In a mixture, all components of a state do.
    spherical,  // All dimensions of a Gaussian have one variance.
};

inline constexpr std::array<std::string_view, 2> constraint_names = {"tied", "spherical"};

// There must be a constraint.
inline std::string_view name_of(Constraint constraint) {
    return constraint_names.at(static_cast<std::size_t>(constraint) - 1);
}

// What one step of a sequence consists of.
enum class ObservationKind : std::uint8_t {
    symbol,           // A step is one code.
    numbers,          // A step is finite numbers, any of which may be missing.
    counts,           // A step is whole numbers from 0 to 2^63, any of which may be missing.
    amounts,          // A column has numbers that are not negative.
    flags,            // A column has 0 or 1.
    log_likelihoods,  // A step has one for each state, finite or -infinity. All are missing or none.
};

// How a family stores the variances of each of its Gaussians.
enum class VarianceForm : std::uint8_t { none, diagonal, matrix };

struct FamilyTraits {
    std::string_view kind;  // Users know the family by this name, which several families may share.
    ObservationKind observations;
    VarianceForm variance_form;
};

// The families come in the order of their numbers.
inline constexpr FamilyTraits family_traits[] = {
    {"categorical", ObservationKind::symbol, VarianceForm::none},
    {"gaussian", ObservationKind::numbers, VarianceForm::diagonal},
    {"gaussian", ObservationKind::numbers, VarianceForm::matrix},
    {"poisson", ObservationKind::counts, VarianceForm::none},
    {"scores", ObservationKind::log_likelihoods, VarianceForm::none},
    {"mixture", ObservationKind::numbers, VarianceForm::diagonal},
    {"mixture", ObservationKind::numbers, VarianceForm::matrix},
    {"autoregressive", ObservationKind::numbers, VarianceForm::diagonal},
    {"columns", ObservationKind::numbers, VarianceForm::diagonal},
};

inline const FamilyTraits& traits_of(Family family) {
    return family_traits[static_cast<std::size_t>(family) - 1];
}

inline bool is_mixture(Family family) {
    return family == Family::diagonal_mixture || family == Family::full_mixture;
}

// The parameters of one column in one state. Those that its family lacks are 0.
using ColumnParameters = std::array<double, 3>;

struct ColumnTraits {
    std::string_view name;
    ObservationKind observations;
    std::array<std::string_view, 3> parameters;

    std::size_t parameter_count() const { return parameters.size() - std::ranges::count(parameters, ""); }
};

// These too come in the order of their numbers.
inline constexpr ColumnTraits column_traits[] = {
    {"gaussian", ObservationKind::numbers, {"mean", "variance"}},
    {"student_t", ObservationKind::numbers, {"location", "scale", "degrees"}},
    {"gamma", ObservationKind::amounts, {"mean", "variance", "zero"}},
    {"von_mises", ObservationKind::numbers, {"mean", "concentration"}},
    {"bernoulli", ObservationKind::flags, {"probability"}},
    {"poisson", ObservationKind::counts, {"rate"}},
};

inline const ColumnTraits& traits_of(ColumnFamily family) {
    return column_traits[static_cast<std::size_t>(family) - 1];
}

// Throws an error that calls the name `what`, if no family has it.
ColumnFamily column_family_named(std::string_view what, std::string_view name);

// The parts of a model that training can leave alone.
enum Part : std::uint8_t { start_part, transition_part, emission_part };
inline constexpr std::array<std::string_view, 3> part_names = {"start", "transition", "emission"};
using Parts = std::bitset<part_names.size()>;

// Records how the training that made a model ended.
struct Fit {
    double log_likelihood = 0;
    std::int32_t iterations = 0;
    bool converged = false;
    Parts fixed{};  // Training did not choose these freely. A stationary start is among them.
};

// A start that is positive but smaller is stored as this, and Model::log_start has its true logarithm.
inline constexpr double tiny_start = 1e-300;

// These give the shapes of a model's arrays.
struct Sizes {
    std::size_t states = 1;
    std::size_t width = 1;  // This is the number of symbols or dimensions.
    std::size_t components = 1;
    std::size_t lags = 0;
    std::size_t history = 0;
    bool has_log_start = false;
};

// All of a model but its parameters and its fit.
struct ModelHeader {
    Family family = Family::categorical;
    std::size_t states = 0;
    std::size_t dimensions = 0;  // A step has this many numbers: 0 if categorical, and `states` for scores.
    std::size_t components = 1;  // Each state of a mixture has this many Gaussians.
    std::size_t lags = 0;        // A step of an autoregression depends on this many earlier values.
    Constraint constraint = Constraint::none;
    Names state_names;  // There may be none.
    Names symbols;
    bool unknown_is_missing = false;
    std::vector<ColumnFamily> column_families;
    // In these states, training stopped a variance from shrinking further. They ascend, and count from 0.
    std::vector<std::uint32_t> floored_states;
};

// Matrices are row-major, with one row for each state. The arrays that belong to other families are empty.
struct Model : ModelHeader {
    Vector<double> start;
    Vector<double> log_start;  // It is 0 where the start is not tiny_start, and empty if none is.
    Vector<double> transition;
    Vector<double> emission;
    Vector<double> weights;
    Vector<double> means;
    Vector<double> covariances;
    Vector<double> rates;
    Vector<double> intercepts;
    Vector<double> coefficients;
    Vector<double> variances;
    Vector<double> history;            // Up to `lags` values precede every sequence. The oldest comes first.
    Vector<ColumnParameters> columns;  // Each state has a row of all dimensions.
    std::optional<Fit> fit;

    bool has_symbols() const { return traits_of(family).observations == ObservationKind::symbol; }
    bool has_variances() const { return traits_of(family).variance_form != VarianceForm::none; }
    bool has_matrices() const { return traits_of(family).variance_form == VarianceForm::matrix; }
    bool emits_numbers() const { return !has_symbols() && family != Family::scores; }
    // Returns the number of symbols or of dimensions, whichever the model has.
    std::size_t width() const { return has_symbols() ? symbols.size() : dimensions; }
    Sizes sizes() const { return {states, width(), components, lags, history.size(), !log_start.empty()}; }
    // Returns the log of a state's start, however small that is.
    double log_of_start(std::size_t state) const;
    // Gaussian g is component g % components of state g / components.
    std::size_t gaussians() const { return states * components; }
    // Returns a Gaussian's probability within its state.
    double weight_of(std::size_t gaussian) const { return weights.empty() ? 1 : weights[gaussian]; }
    // Returns the family of one dimension of a model that emits numbers. Before training, a single column
    // family may stand for all.
    ColumnFamily family_of(std::size_t dimension) const {
        if (family == Family::columns) return column_families[column_families.size() == 1 ? 0 : dimension];
        return family == Family::poisson ? ColumnFamily::poisson : ColumnFamily::gaussian;
    }
    // Counts the numbers in all the arrays.
    std::size_t numbers() const;
};

using Shape = std::vector<std::size_t>;

std::size_t element_count(const Shape& shape);
Shape extended(Shape shape, std::size_t extent);

// An array of any number of dimensions, in row-major order.
struct Tensor {
    Shape shape;
    Vector<double> values;
};

struct ColumnFields {
    std::optional<std::string> family;
    std::map<std::string, std::optional<Tensor>, std::less<>> parameters;
};

// A model as users write and read it: the keys of the text form, unchecked.
struct Fields {
    std::optional<std::string> kind;
    std::optional<Names> states;
    std::optional<Names> symbols;
    std::optional<std::string> unknown;
    std::optional<std::string> covariance;
    std::optional<Tensor> start;
    std::optional<Tensor> log_start;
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
    std::optional<Vector<ColumnFields>> columns;
    std::optional<Tensor> floored_states;
    std::optional<double> log_likelihood;
    std::optional<std::int32_t> iterations;
    std::optional<bool> converged;
    std::optional<Names> fixed;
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
    {"log_start", &Fields::log_start, &Model::log_start},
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

// Lists the arrays of a model of this family and size, in the order of the binary form. Columns are not among
// them.
std::vector<ModelArray> arrays_of(Family family, const Sizes& sizes);

// Unlike the copy constructor, this can be stopped while it copies the arrays. It leaves out the fit.
Model copy_parameters(const Job& job, const Model& model);

// Returns words such as "a gaussian model", for messages.
std::string a_model_of(Family family);

Names names_of(Parts parts);

// Throws if a model has more than `most` of `what`.
void check_limit(std::size_t count, std::size_t most, std::string_view what);

// Throws the error for a model past the limits. Otherwise it returns how many numbers the model has.
std::size_t check_size(Family family, const Sizes& sizes);

// Throws the error for a list of names whose text would take too many bytes.
void check_name_bytes(std::string_view field, std::size_t bytes);

// Returns true if the value of the setting `unknown` is "missing".
bool parse_unknown(std::string_view word);

}  // namespace shoal::hmm
