#include "hmm/model_tables.hpp"

#include <algorithm>
#include <numeric>

#include "core/algorithms.hpp"
#include "hmm/emission.hpp"
#include "hmm/gaussian.hpp"

namespace shoal::hmm {
namespace {

// How many rows of that width are worth a thread's while.
std::size_t grain_for(std::size_t width) {
    return divide_up(std::size_t{1} << 14, width);
}

std::size_t stride_for(std::size_t states) {
    const std::size_t whole = divide_up(states, Transitions::panel_width) * Transitions::panel_width;
    // Rows a large power of two apart would share a few sets of the CPU's cache.
    return whole % 128 == 0 ? whole + Transitions::panel_width : whole;
}

// Calls visit(from, to, probability) for each entry, with all of a column on one thread. It goes a panel at a
// time, which reads whole cache lines in either direction.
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
    if (S::algebra == Algebra::max) tables.columns.resize(k * columns);
    for_entries(cpu, model, direction, columns, [&](unsigned i, unsigned j, double p) {
        const double weight = p > 0 ? S::from_probability(p) : S::zero;
        tables.panels[Transitions::panel_position(k, i, j)] = weight;
        if (S::algebra == Algebra::max) tables.columns[j * k + i] = weight;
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
TransitionTables build_transitions(Cpu& cpu, const ModelTables& prepared, Direction direction) {
    const Model& model = prepared.model();
    TransitionTables tables;
    tables.initial.assign(prepared.stride(), S::zero);
    for (std::size_t j = 0; j < model.states; ++j) {
        tables.initial[j] = direction == Direction::forward ? S::from_probability(model.start[j]) : S::one;
    }
    const bool is_dense = S::algebra != Algebra::log && !prepared.is_sparse();
    (is_dense ? add_entries<S> : add_edges<S>)(cpu, model, direction, tables);
    return tables;
}

template <class S>
SymbolTables build_symbols(Cpu& cpu, const Model& model, std::size_t stride) {
    const std::size_t symbols = model.symbols.size();
    SymbolTables tables{Vector<double>((symbols + 1) * stride), Vector<double>(symbols + 1)};
    const auto fill = [&](std::size_t code) {
        tables.log_peaks[code] = fill_emission_row<S>(
            Solo{}, model.states, stride, &tables.values[code * stride], [&](std::size_t j) {
                return code == missing_code ? 0 : std::log(model.emission[j * symbols + code - 1]);
            });
    };
    cpu.for_each(symbols + 1, fill, grain_for(stride));
    return tables;
}

// One state's column of parameters.
void describe_state(const Job& job, const Model& model, std::size_t state, FunctionRef<void(double)> append) {
    const std::size_t n = model.dimensions;
    if (model.family == Family::full_gaussian) {
        const Whitening whitening = whiten(job, &model.covariances[state * n * n], n);
        append(whitening.log_peak);
        for (std::size_t d = 0; d < n; ++d) append(model.means[state * n + d]);
        for (const double value : whitening.triangle) append(value);
        return;
    }
    for (std::size_t i = state * n; i < (state + 1) * n; ++i) {
        if (model.family == Family::poisson) {
            append(model.rates[i]);
            append(std::log(model.rates[i]));
        } else {
            append(model.means[i]);
            append(1 / std::sqrt(model.covariances[i]));
            append(-(log_two_pi + std::log(model.covariances[i])) / 2);
        }
    }
}

Vector<double> build_parameters(Cpu& cpu, const Model& model) {
    if (model.family == Family::categorical || model.family == Family::scores) return {};
    // With room for reading a whole panel at the last state.
    Vector<double> parameters =
        filled(cpu, emission_rows(model) * model.states + Transitions::panel_width, 0.0);
    const auto fill = [&](std::size_t state) {
        std::size_t row = 0;
        describe_state(cpu.job(), model, state,
                       [&](double value) { parameters[row++ * model.states + state] = value; });
    };
    cpu.for_each(model.states, fill, grain_for(emission_rows(model)));
    return parameters;
}

}  // namespace

std::size_t count_edges(const Model& model) {
    return std::ranges::count_if(model.transition, [](double p) { return p > 0; });
}

ModelTables::ModelTables(const Model& model)
    : model_(model), stride_(stride_for(model_.states)), edges_(count_edges(model_)) {}

const TransitionTables& ModelTables::transitions(Cpu& cpu, Algebra algebra, Direction direction) {
    auto& tables = transitions_.at(static_cast<std::size_t>(algebra)).at(static_cast<std::size_t>(direction));
    if (!tables)
        with_semiring(algebra, [&]<class S>(S) { tables = build_transitions<S>(cpu, *this, direction); });
    return tables.value();
}

const SymbolTables& ModelTables::symbols(Cpu& cpu, Algebra algebra) {
    auto& tables = symbols_.at(static_cast<std::size_t>(algebra));
    if (!tables) with_semiring(algebra, [&]<class S>(S) { tables = build_symbols<S>(cpu, model_, stride_); });
    return tables.value();
}

const Vector<double>& ModelTables::parameters(Cpu& cpu) {
    if (!parameters_) parameters_ = build_parameters(cpu, model_);
    return *parameters_;
}

}  // namespace shoal::hmm
