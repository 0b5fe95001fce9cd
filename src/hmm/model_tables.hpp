// A model with the tables that sweeps read, each built when first needed and then kept.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/cpu.hpp"
#include "hmm/model.hpp"
#include "hmm/sweep.hpp"

namespace shoal::hmm {

// Up to here a vector of states fits a warp, and zeros are not worth skipping.
inline constexpr std::size_t small_model_states = 32;
// An edge costs about as much as this many entries of a dense product.
inline constexpr std::size_t entries_per_edge = 8;

std::size_t count_edges(const Model& model);

// What a step's product costs, in entries of a dense matrix.
inline std::size_t product_cost(std::size_t states, std::size_t edges) {
    return states <= small_model_states ? states * states
                                        : std::min(states * states, edges * entries_per_edge);
}

// What Transitions points to.
struct TransitionTables {
    Vector<double> initial;
    Vector<double> panels;
    Vector<double> columns;
    Vector<Index> column_start;
    Vector<std::uint16_t> source;
    Vector<double> weight;
};

// What EmissionRows points to, for a categorical model.
struct SymbolTables {
    Vector<double> values;
    Vector<double> log_peaks;
};

class ModelTables {
public:
    // The model must outlive its tables, and stay as it is.
    explicit ModelTables(const Model& model);

    const Model& model() const { return model_; }
    // The length of a row of the tables: the states, and zeros up to a whole number of panels.
    std::size_t stride() const { return stride_; }
    std::size_t edges() const { return edges_; }
    bool is_sparse() const { return product_cost(model_.states, edges_) < model_.transition.size(); }

    const TransitionTables& transitions(Cpu& cpu, Algebra algebra, Direction direction);
    const SymbolTables& symbols(Cpu& cpu, Algebra algebra);
    // As Emitter reads them.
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
