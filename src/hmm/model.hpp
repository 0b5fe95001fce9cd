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
#include "hmm/names.hpp"

namespace shoal::hmm {

inline constexpr std::size_t max_states = 4096;
inline constexpr std::size_t max_dimensions = 16000;
inline constexpr std::size_t max_numbers = std::size_t{1} << 25;

// The values are part of the stored form.
enum class Family : std::uint8_t { categorical = 1, diagonal_gaussian, full_gaussian, poisson, scores };

// What one step of a sequence consists of.
enum class ObservationKind : std::uint8_t {
    symbol,           // one code
    numbers,          // finite numbers, any of which may be missing
    counts,           // whole numbers from 0 to 2^63, any of which may be missing
    log_likelihoods,  // one for each state, finite or -infinity, and all missing or none
};

ObservationKind observation_kind(Family family);

// How the training that made a model ended.
struct Fit {
    double log_likelihood = 0;
    std::int32_t iterations = 0;
    bool converged = false;
};

// Matrices are row-major, with a row per state. Those of other families are empty.
struct Model {
    Family family = Family::categorical;
    std::size_t states = 0;
    std::size_t dimensions = 0;  // the numbers in one step: 0 if categorical, `states` for scores
    Names state_names;           // may be empty
    Names symbols;
    bool unknown_is_missing = false;
    Vector<double> start;
    Vector<double> transition;
    Vector<double> emission;
    Vector<double> means;
    Vector<double> covariances;
    Vector<double> rates;
    std::optional<Fit> fit;

    std::size_t numbers() const {
        return start.size() + transition.size() + emission.size() + means.size() + covariances.size() +
               rates.size();
    }
};

struct Tensor {
    std::vector<std::size_t> shape;
    Vector<double> values;
};

// A model as users write and read it: the columns of hmm_parameters, unchecked.
struct Fields {
    std::optional<std::string> kind;
    std::optional<Names> states;
    std::optional<Names> symbols;
    std::optional<std::string> unknown;
    std::optional<Tensor> start;
    std::optional<Tensor> transition;
    std::optional<Tensor> emission;
    std::optional<Tensor> means;
    std::optional<Tensor> covariances;
    std::optional<Tensor> rates;
    std::optional<double> log_likelihood;
    std::optional<std::int32_t> iterations;
    std::optional<bool> converged;
};

struct TensorField {
    using Member = decltype(&Fields::start);
    std::string_view name;
    Member member;
};

inline constexpr TensorField tensor_fields[] = {
    {"start", &Fields::start}, {"transition", &Fields::transition},   {"emission", &Fields::emission},
    {"means", &Fields::means}, {"covariances", &Fields::covariances}, {"rates", &Fields::rates}};

// Checks everything, and gives equal models equal bits. Throws Error.
Model make_model(Fields fields, const Job& job = Job());

// The inverse of make_model.
Fields fields_of(Model model);

std::string_view kind_of(Family family);

// Throws the error for a model past the limits. `width` is the number of symbols or dimensions.
void check_size(Family family, std::size_t states, std::size_t width);

// Throws the error for a list of names whose text would take too many bytes.
void check_name_bytes(std::string_view field, std::size_t bytes);

// Whether the value of the setting `unknown` is "missing".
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
