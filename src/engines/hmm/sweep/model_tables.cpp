#include "engines/hmm/sweep/model_tables.hpp"

#include <algorithm>
#include <numeric>

#include "core/algorithms.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/sweep/scoring.hpp"

namespace shoal::hmm {
namespace {

std::size_t stride_for(std::size_t states) {
    const std::size_t whole = divide_up(states, Transitions::panel_width) * Transitions::panel_width;
    // Rows a large power of two apart would share a few sets of the CPU's cache.
    return whole % 128 == 0 ? whole + Transitions::panel_width : whole;
}

// Calls visit(from, to, probability) for each entry of the matrix. One thread visits all of a column. It goes
// a panel at a time, which reads whole cache lines in either direction.
template <class Visit>
void for_entries(Cpu& cpu, const Model& model, Direction direction, std::size_t columns, const Visit& visit) {
    constexpr std::size_t width = Transitions::panel_width;
    const auto k = static_cast<unsigned>(model.states);
    const auto visit_panel = [&](std::size_t panel) {
        for (unsigned i = 0; i < k; ++i) {
            for (unsigned j = panel * width; j < std::min(columns, (panel + 1) * width); ++j) {
                visit(i, j,
                      j < k ? model.transition[direction == Direction::forward ? i * k + j : j * k + i] : 0);
            }
        }
    };
    cpu.for_each(divide_up(columns, width), visit_panel, grain_for(k * width));
}

template <class S>
void add_entries(Cpu& cpu, const Model& model, Direction direction, TransitionTables& tables) {
    const auto k = static_cast<unsigned>(model.states);
    const std::size_t columns = divide_up(k, Transitions::panel_width) * Transitions::panel_width;
    tables.panels.resize(k * columns);
    if (S::semiring == Semiring::max) tables.columns.resize(k * columns);
    for_entries(cpu, model, direction, columns, [&](unsigned i, unsigned j, double p) {
        const double weight = p > 0 ? S::from_probability(p) : S::zero;
        tables.panels[Transitions::panel_position(k, i, j)] = weight;
        if (S::semiring == Semiring::max) tables.columns[j * k + i] = weight;
    });
}

template <class S>
void add_edges(Cpu& cpu, const Model& model, Direction direction, TransitionTables& tables) {
    tables.column_start.assign(model.states + 1, 0);
    for_entries(cpu, model, direction, model.states, [&](unsigned /*i*/, unsigned j, double p) {
        if (p > 0) ++tables.column_start[j];
    });
    tables.source.resize(cpu.exclusive_scan(tables.column_start));
    tables.weight.resize(tables.source.size());
    Vector<Index> next = tables.column_start;
    for_entries(cpu, model, direction, model.states, [&](unsigned i, unsigned j, double p) {
        if (p == 0) return;
        const Index edge = next[j]++;
        tables.source[edge] = static_cast<std::uint16_t>(i);
        tables.weight[edge] = S::from_probability(p);
    });
}

template <class S>
TransitionTables build_transitions(Cpu& cpu, const ModelTables& owner, Direction direction) {
    const Model& model = owner.model();
    TransitionTables tables;
    tables.initial.assign(owner.stride(), S::zero);
    for (std::size_t j = 0; j < model.states; ++j) {
        tables.initial[j] = direction == Direction::backward ? S::one
                            : S::semiring == Semiring::real  ? S::from_probability(model.start[j])
                                                             : S::from_logs(model.log_of_start(j), 0);
    }
    const bool is_dense = S::semiring != Semiring::log && !owner.is_sparse();
    (is_dense ? add_entries<S> : add_edges<S>)(cpu, model, direction, tables);
    return tables;
}

template <class S>
SymbolTables build_symbols(Cpu& cpu, const Model& model, std::size_t stride) {
    const std::size_t symbols = model.symbols.size();
    SymbolTables tables{Vector<double>((symbols + 1) * stride), Vector<double>(symbols + 1)};
    const auto fill = [&](std::size_t code) {
        tables.log_peaks[code] =
            fill_emission_row<S>(OneThread{}, model.states, stride, &tables.values[code * stride],
                                 [&](std::size_t j) { return Categorical::log_probability(model, j, code); });
    };
    cpu.for_each(symbols + 1, fill, grain_for(stride));
    return tables;
}

template <class F>
Vector<double> build_parameters(Cpu& cpu, const Model& model) {
    const std::size_t rows = F::sizes(model).parameters;
    if (rows == 0 || model.has_symbols()) return {};
    // The padding lets a kernel read a whole panel of states at the last state.
    Vector<double> parameters = filled(cpu, rows * model.states + Transitions::panel_width, 0.0);
    const auto fill = [&](std::size_t state) {
        std::size_t row = 0;
        F::write_parameters(cpu.job(), model, state,
                            [&](double value) { parameters[row++ * model.states + state] = value; });
        assert(row == rows);
    };
    cpu.for_each(model.states, fill, grain_for(rows));
    return parameters;
}

}  // namespace

std::size_t count_edges(const Model& model) {
    return std::ranges::count_if(model.transition, [](double p) { return p > 0; });
}

void add_transition_counts(Cpu& cpu, const Model& model, const TransitionTables& tables,
                           std::span<const double> sums, std::span<double> counts) {
    const std::size_t k = model.states;
    const std::size_t stride = sums.size() / k;
    const auto add_row = [&](std::size_t i) {
        for (std::size_t j = 0; j < k; ++j) {
            counts[i * k + j] += sums[i * stride + j] * Real::from_probability(model.transition[i * k + j]);
        }
    };
    const auto add_column = [&](std::size_t j) {
        for (Index e = tables.column_start[j]; e < tables.column_start[j + 1]; ++e) {
            counts[tables.source[e] * k + j] += sums[e];
        }
    };
    constexpr std::size_t grain = 32;
    tables.is_dense() ? cpu.for_each(k, add_row, grain) : cpu.for_each(k, add_column, grain);
}

ModelTables::ModelTables(const Model& model)
    : model_(model), stride_(stride_for(model_.states)), edges_(count_edges(model_)) {}

const TransitionTables& ModelTables::transitions(Cpu& cpu, Semiring semiring, Direction direction) {
    auto& tables =
        transitions_.at(static_cast<std::size_t>(semiring)).at(static_cast<std::size_t>(direction));
    if (!tables)
        with_semiring(semiring, [&]<class S>(S) { tables = build_transitions<S>(cpu, *this, direction); });
    return tables.value();
}

const SymbolTables& ModelTables::symbols(Cpu& cpu, Semiring semiring) {
    auto& tables = symbols_.at(static_cast<std::size_t>(semiring));
    if (!tables)
        with_semiring(semiring, [&]<class S>(S) { tables = build_symbols<S>(cpu, model_, stride_); });
    return tables.value();
}

const Vector<double>& ModelTables::parameters(Cpu& cpu) {
    if (!parameters_)
        with_family(model_.family, [&]<class F>(F) { parameters_ = build_parameters<F>(cpu, model_); });
    return *parameters_;
}

PreparedModel::PreparedModel(Model model, const Job& job)
    : model_(std::move(model)),
      symbols_(model_.symbols, job),
      tables_(std::allocate_shared<ModelTables>(BudgetAllocator<char>(), model_)) {}

}  // namespace shoal::hmm
