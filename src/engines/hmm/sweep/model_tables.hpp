// A model's parameters in the layouts that kernels read. Each table is built when it is first needed, and
// kept.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/cpu.hpp"
#include "engines/hmm/model/model.hpp"
#include "engines/hmm/sweep/sweep.hpp"

namespace shoal::hmm {

// Up to this size a vector of states fits in a warp, and skipping zero transitions does not pay.
inline constexpr std::size_t small_model_states = 32;

// Returns what one step's matrix product costs, in entries of a dense matrix. An edge is a transition whose
// probability is not zero.
inline std::size_t product_cost(std::size_t states, std::size_t edges) {
    constexpr std::size_t entries_per_edge = 8;
    return states <= small_model_states ? states * states
                                        : std::min(states * states, edges * entries_per_edge);
}

// Counts the transitions whose probability is not zero.
std::size_t count_edges(const Model& model);

// Owns the arrays that Transitions points to, on the host or on a device.
template <template <class> class Array>
struct TransitionArrays {
    Array<double> initial;
    Array<double> panels;
    Array<double> columns;
    Array<Index> column_start;
    Array<std::uint16_t> source;
    Array<double> weight;

    bool is_dense() const { return !panels.empty(); }
};
using TransitionTables = TransitionArrays<Vector>;

// Adds to a K x K matrix of counts what the kernels summed with these forward tables. Sparse tables give one
// count for each edge. Dense ones give a padded row for each state, which still lacks the factor of the
// transition's own probability.
void add_transition_counts(Cpu& cpu, const Model& model, const TransitionTables& tables,
                           std::span<const double> sums, std::span<double> counts);

// Owns the arrays that EmissionRows points to, for a model with symbols.
template <template <class> class Array>
struct SymbolArrays {
    Array<double> values;
    Array<double> log_peaks;
};
using SymbolTables = SymbolArrays<Vector>;

class ModelTables {
public:
    // The model must outlive its tables, and stay as it is.
    explicit ModelTables(const Model& model);

    const Model& model() const { return model_; }
    // Returns the length of a row of the tables: the states, padded with zeros to a whole number of panels.
    std::size_t stride() const { return stride_; }
    std::size_t edges() const { return edges_; }
    bool is_sparse() const { return product_cost(model_.states, edges_) < model_.transition.size(); }

    const TransitionTables& transitions(Cpu& cpu, Semiring semiring, Direction direction);
    const SymbolTables& symbols(Cpu& cpu, Semiring semiring);
    // Returns EmissionData::parameters, which a model with symbols does not need.
    const Vector<double>& parameters(Cpu& cpu);

private:
    const Model& model_;
    std::size_t stride_;
    std::size_t edges_;
    std::array<std::array<std::optional<TransitionTables>, 2>, 3> transitions_;
    std::array<std::optional<SymbolTables>, 3> symbols_;
    std::optional<Vector<double>> parameters_;
};

}  // namespace shoal::hmm
