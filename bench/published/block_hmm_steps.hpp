// The three algorithms, in terms of one operation that block_hmm.cpp and block_hmm.cu each define:
//   reduce_each(device, {rows, columns, terms}, reduction, term, store)
// calls store(row, column, the reduction of term(row, column, k) over all k) for every row and column.
#pragma once

#include <cmath>
#include <utility>

#include "block_hmm.hpp"
#include "core/algorithms.hpp"

namespace shoal::published {

struct Reductions {
    Index rows;
    Index columns;
    Index terms;
};

struct Sum {
    using Value = double;
    SHOAL_HD static Value identity() { return 0; }
    SHOAL_HD static Value combine(Value a, Value b) { return a + b; }
};

// Of equal scores, the lowest state wins.
struct Best {
    struct Value {
        double score;
        Index state;
    };
    SHOAL_HD static Value identity() { return {-infinity, no_index}; }
    SHOAL_HD static Value combine(Value a, Value b) {
        return b.score > a.score || (b.score == a.score && b.state < a.state) ? b : a;
    }
};

inline Vector<double> transposed(const Vector<double>& matrix, std::size_t rows) {
    const std::size_t columns = matrix.size() / rows;
    Vector<double> result(matrix.size());
    for (std::size_t i = 0; i < matrix.size(); ++i) result[i % columns * rows + i / columns] = matrix[i];
    return result;
}

// A model and its sequences as kernels see them. The terms of every reduction lie side by side.
struct Trellis {
    Index states;
    Index count;
    Index steps;
    const double* start;
    const double* out_of;    // These are the transitions, as [from][to].
    const double* into;      // These are the transitions, as [to][from].
    const double* emission;  // It is indexed as [symbol][state].
    const Index* symbols;

    SHOAL_HD Index symbol(Index step, Index sequence) const { return symbols[sequence * steps + step]; }
    SHOAL_HD double emits(Index step, Index sequence, Index state) const {
        return emission[symbol(step, sequence) * states + state];
    }
    // In an array of [step][sequence][state].
    SHOAL_HD std::size_t at(Index step, Index sequence, Index state) const {
        return (std::size_t{step} * count + sequence) * states + state;
    }
    SHOAL_HD std::size_t cells_per_step() const { return std::size_t{count} * states; }
};

template <class Device, class Use>
auto with_trellis(Device& device, const Hmm& model, const Sequences& sequences, const Use& use) {
    const Vector<double> host_into = transposed(model.transition, model.states);
    const Vector<double> host_emission = transposed(model.emission, model.states);
    const auto start = device.upload(model.start);
    const auto out_of = device.upload(model.transition);
    const auto into = device.upload(host_into);
    const auto emission = device.upload(host_emission);
    const auto symbols = device.upload(sequences.symbols);
    return use(Trellis{model.states, sequences.count, sequences.steps, start.data(), out_of.data(),
                       into.data(), emission.data(), symbols.data()});
}

// Leaves the last `kept` steps in `alpha`, a ring, and returns each step's sum over the states, as
// [step][sequence]. A step is divided by the sum of the one before, lest it underflow.
template <class Device>
ArrayOn<Device, double> forward_pass(Device& device, Trellis in, double* alpha, Index kept) {
    ArrayOn<Device, double> sums(std::size_t{in.steps} * in.count);
    device.for_each(in.cells_per_step(), [=] SHOAL_HD(std::size_t cell) {
        const auto state = static_cast<Index>(cell % in.states);
        alpha[cell] = in.start[state] * in.emits(0, static_cast<Index>(cell / in.states), state);
    });
    for (Index t = 0; t < in.steps; ++t) {
        double* now = alpha + in.at(t % kept, 0, 0);
        double* sum = sums.data() + std::size_t{t} * in.count;
        if (t > 0) {
            const double* before = alpha + in.at((t - 1) % kept, 0, 0);
            const double* sum_before = sum - in.count;
            reduce_each(
                device, Reductions{in.count, in.states, in.states}, Sum{},
                [=] SHOAL_HD(Index s, Index to, Index from) {
                    return before[in.at(0, s, from)] * in.into[to * in.states + from];
                },
                [=] SHOAL_HD(Index s, Index to, double arriving) {
                    now[in.at(0, s, to)] = arriving * in.emits(t, s, to) / sum_before[s];
                });
        }
        reduce_each(
            device, Reductions{in.count, 1, in.states}, Sum{},
            [=] SHOAL_HD(Index s, Index, Index state) { return now[in.at(0, s, state)]; },
            [=] SHOAL_HD(Index s, Index, double total) { sum[s] = total; });
    }
    return sums;
}

// Scaled by the sums of the forward pass.
template <class Device>
ArrayOn<Device, double> backward_pass(Device& device, Trellis in, const double* sums) {
    ArrayOn<Device, double> betas = filled(device, in.steps * in.cells_per_step(), 1.0);
    double* beta = betas.data();
    for (Index t = in.steps - 1; t > 0; --t) {
        reduce_each(
            device, Reductions{in.count, in.states, in.states}, Sum{},
            [=] SHOAL_HD(Index s, Index from, Index to) {
                return in.out_of[from * in.states + to] * in.emits(t, s, to) * beta[in.at(t, s, to)];
            },
            [=] SHOAL_HD(Index s, Index from, double leaving) {
                beta[in.at(t - 1, s, from)] = leaving / sums[t * in.count + s];
            });
    }
    return betas;
}

// Takes the model as logarithms.
template <class Device>
Vector<Index> best_paths(Device& device, Trellis in) {
    ArrayOn<Device, double> scores(2 * in.cells_per_step());
    ArrayOn<Device, Index> predecessors(in.steps * in.cells_per_step());
    ArrayOn<Device, Index> paths(std::size_t{in.count} * in.steps);
    double* score = scores.data();
    Index* predecessor = predecessors.data();
    Index* path = paths.data();
    device.for_each(in.cells_per_step(), [=] SHOAL_HD(std::size_t cell) {
        const auto state = static_cast<Index>(cell % in.states);
        score[cell] = in.start[state] + in.emits(0, static_cast<Index>(cell / in.states), state);
    });
    for (Index t = 1; t < in.steps; ++t) {
        reduce_each(
            device, Reductions{in.count, in.states, in.states}, Best{},
            [=] SHOAL_HD(Index s, Index to, Index from) {
                return Best::Value{score[in.at((t - 1) % 2, s, from)] + in.into[to * in.states + from], from};
            },
            [=] SHOAL_HD(Index s, Index to, Best::Value best) {
                score[in.at(t % 2, s, to)] = best.score + in.emits(t, s, to);
                predecessor[in.at(t, s, to)] = best.state;
            });
    }
    reduce_each(
        device, Reductions{in.count, 1, in.states}, Best{},
        [=] SHOAL_HD(Index s, Index, Index state) {
            return Best::Value{score[in.at((in.steps - 1) % 2, s, state)], state};
        },
        [=] SHOAL_HD(Index s, Index, Best::Value best) {
            Index* own = path + std::size_t{s} * in.steps;
            own[in.steps - 1] = best.state;
            for (Index t = in.steps - 1; t > 0; --t) own[t - 1] = predecessor[in.at(t, s, own[t])];
        });
    return device.download(std::move(paths));
}

// All of alpha and beta first. Then, step by step, a reduction over the sequences for each count.
template <class Device>
Hmm expected_counts(Device& device, Trellis in, Index symbols) {
    ArrayOn<Device, double> alphas(in.steps * in.cells_per_step());
    const ArrayOn<Device, double> sums = forward_pass(device, in, alphas.data(), in.steps);
    const ArrayOn<Device, double> betas = backward_pass(device, in, sums.data());
    const double* alpha = alphas.data();
    const double* beta = betas.data();
    const double* sum = sums.data();

    ArrayOn<Device, double> starts(in.states);
    ArrayOn<Device, double> moves = filled(device, std::size_t{in.states} * in.states, 0.0);
    ArrayOn<Device, double> emissions = filled(device, std::size_t{in.states} * symbols, 0.0);
    double* started = starts.data();
    double* moved = moves.data();
    double* emitted = emissions.data();

    // One step's factors, as [state][sequence].
    ArrayOn<Device, double> factors(3 * in.cells_per_step());
    double* posterior = factors.data();
    double* leaving = posterior + in.cells_per_step();
    double* arriving = leaving + in.cells_per_step();
    for (Index t = 0; t < in.steps; ++t) {
        device.for_each(in.cells_per_step(), [=] SHOAL_HD(std::size_t cell) {
            const auto state = static_cast<Index>(cell / in.count);
            const auto s = static_cast<Index>(cell % in.count);
            const double scaled_beta = beta[in.at(t, s, state)] / sum[t * in.count + s];
            posterior[cell] = alpha[in.at(t, s, state)] * scaled_beta;
            arriving[cell] = in.emits(t, s, state) * scaled_beta;
            if (t > 0) leaving[cell] = alpha[in.at(t - 1, s, state)] / sum[(t - 1) * in.count + s];
        });
        reduce_each(
            device, Reductions{in.states, symbols, in.count}, Sum{},
            [=] SHOAL_HD(Index state, Index symbol, Index s) {
                return in.symbol(t, s) == symbol ? posterior[state * in.count + s] : 0.0;
            },
            [=] SHOAL_HD(Index state, Index symbol, double n) { emitted[state * symbols + symbol] += n; });
        if (t == 0) {
            reduce_each(
                device, Reductions{in.states, 1, in.count}, Sum{},
                [=] SHOAL_HD(Index state, Index, Index s) { return posterior[state * in.count + s]; },
                [=] SHOAL_HD(Index state, Index, double n) { started[state] = n; });
        } else {
            reduce_each(
                device, Reductions{in.states, in.states, in.count}, Sum{},
                [=] SHOAL_HD(Index from, Index to, Index s) {
                    return leaving[from * in.count + s] * arriving[to * in.count + s];
                },
                [=] SHOAL_HD(Index from, Index to, double n) {
                    moved[from * in.states + to] += n * in.out_of[from * in.states + to];
                });
        }
    }
    return {in.states, symbols, device.download(std::move(starts)), device.download(std::move(moves)),
            device.download(std::move(emissions))};
}

template <class Device>
Vector<double> BlockHmm<Device>::forward(Device& device, const Hmm& model, const Sequences& sequences) {
    const Vector<double> sums = with_trellis(device, model, sequences, [&](Trellis in) {
        ArrayOn<Device, double> alpha(2 * in.cells_per_step());
        return device.download(forward_pass(device, in, alpha.data(), 2));
    });
    Vector<double> log_likelihoods(sequences.count, 0.0);
    for (std::size_t i = 0; i < sums.size(); ++i) log_likelihoods[i % sequences.count] += std::log(sums[i]);
    return log_likelihoods;
}

template <class Device>
Vector<Index> BlockHmm<Device>::viterbi(Device& device, const Hmm& model, const Sequences& sequences) {
    // On the grid that hmm_viterbi judges ties on, where sums are exact.
    Hmm logs = model;
    for (Vector<double>* part : {&logs.start, &logs.transition, &logs.emission}) {
        for (double& p : *part) p = std::rint(std::log(p) * 0x1p32) * 0x1p-32;
    }
    return with_trellis(device, logs, sequences, [&](Trellis in) { return best_paths(device, in); });
}

template <class Device>
Hmm BlockHmm<Device>::baum_welch(Device& device, const Hmm& model, const Sequences& sequences) {
    Hmm counts = with_trellis(device, model, sequences,
                              [&](Trellis in) { return expected_counts(device, in, model.symbols); });
    counts.normalise();
    return counts;
}

}  // namespace shoal::published
