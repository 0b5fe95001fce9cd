// The CPU's inner loops, for cpu_passes.cpp. Highway includes this file once for each instruction set, so it
// has no guard. Rows have the stride of ModelTables. Each loop returns early when the job is stopped.

#include <algorithm>
#include <array>
#include <bit>

#include "engines/hmm/sweep/backtrack.hpp"
#include "engines/hmm/sweep/scoring.hpp"

// Vectors without a fixed size cannot be kept in arrays, so their targets are left out.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engines/hmm/sweep/cpu_simd.hpp"
#include <hwy/foreach_target.h>  // This must come before highway.h.
#include <hwy/highway.h>
// This must come after highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::hmm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t panel_width = Transitions::panel_width;
constexpr hn::CappedTag<double, panel_width> tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
using Vec = hn::Vec<decltype(tag)>;

// A semiring's operations, applied to each lane of a vector.
template <class S>
struct Lanewise;

template <>
struct Lanewise<Real> {
    static HWY_INLINE Vec plus(Vec a, Vec b) { return hn::Add(a, b); }
    static HWY_INLINE Vec times(Vec a, Vec b) { return hn::Mul(a, b); }
    static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) { return hn::MulAdd(a, b, sum); }
    static HWY_INLINE double total(Vec a) { return hn::GetLane(hn::SumOfLanes(tag, a)); }
    static HWY_INLINE Vec floored(Vec a) {
        return hn::IfThenElseZero(hn::Gt(a, hn::Zero(tag)), hn::Max(a, hn::Set(tag, Real::least)));
    }
    static HWY_INLINE Vec from_logs(Vec score, Vec peak) {
        const Vec gap = hn::Max(hn::Sub(score, peak), hn::Set(tag, Real::log_of_least));
        return hn::IfThenZeroElse(hn::Eq(score, hn::Set(tag, -infinity)), hn::Exp(tag, gap));
    }
};

template <>
struct Lanewise<Max> {
    static HWY_INLINE Vec plus(Vec a, Vec b) { return hn::Max(a, b); }
    static HWY_INLINE Vec times(Vec a, Vec b) { return hn::Add(a, b); }
    static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) { return hn::Max(hn::Add(a, b), sum); }
    static HWY_INLINE double total(Vec a) { return hn::GetLane(hn::MaxOfLanes(tag, a)); }
    static HWY_INLINE Vec floored(Vec a) { return a; }
    static HWY_INLINE Vec on_grid(Vec score) {
        const Vec rounded = hn::Mul(hn::Round(hn::Mul(score, hn::Set(tag, 0x1p32))), hn::Set(tag, 0x1p-32));
        return hn::IfThenElse(hn::Lt(hn::Abs(score), hn::Set(tag, 0x1p20)), rounded, score);
    }
    static HWY_INLINE Vec from_logs(Vec score, Vec peak) { return hn::Sub(on_grid(score), on_grid(peak)); }
};

// Does with vectors what fill_emission_row in scoring.hpp does.
template <class S>
HWY_INLINE double fill_emission_row(const Scoring& scoring, std::size_t step, double* row) {
    const std::size_t states = scoring.data.states;
    const Vec none = hn::Set(tag, -infinity);
    Vec peaks = none;
    for (std::size_t j = 0; j < states; j += lanes) {
        double scores[lanes];
        score_states(scoring.data, step, j, scores);
        const Vec existing =
            hn::IfThenElse(hn::FirstN(tag, std::min(lanes, states - j)), hn::LoadU(tag, scores), none);
        hn::StoreU(existing, tag, row + j);
        peaks = hn::Max(peaks, existing);
    }
    double peak = Lanewise<Max>::total(peaks);
    if (peak == -infinity) peak = 0;
    for (std::size_t j = 0; j < scoring.stride; j += lanes) {
        const Vec emissions = j < states ? Lanewise<S>::from_logs(hn::LoadU(tag, row + j), hn::Set(tag, peak))
                                         : hn::Set(tag, S::zero);
        hn::StoreU(emissions, tag, row + j);
    }
    return peak;
}

// Flattening inlines the families' code, so that it is compiled for this instruction set.
HWY_FLATTEN inline void run_score(Semiring semiring, const Scoring scoring, std::span<const Chunk> chunks,
                                  StopToken stop) {
    for (const Chunk& chunk : chunks) {
        for (std::size_t offset = 0; offset < chunk.length && !stop.requested(); ++offset) {
            const std::size_t step = chunk.first + offset;
            double* row = scoring.rows + (chunk.row + offset) * scoring.stride;
            const double peak = semiring == Semiring::real ? fill_emission_row<Real>(scoring, step, row)
                                                           : fill_emission_row<Max>(scoring, step, row);
            scoring.log_peaks[chunk.row + offset] = peak + scoring.data.shared_score(step);
        }
    }
}

HWY_FLATTEN inline void run_accumulate(const Accumulator accumulator, std::span<const Chunk> chunks,
                                       StopToken stop, double* HWY_RESTRICT sums) {
    for (const Chunk& chunk : chunks) {
        for (unsigned offset = 0; offset < chunk.length && !stop.requested(); ++offset) {
            accumulator.add(chunk, offset, 0, accumulator.data.states, sums);
        }
    }
}

// The arguments for one panel of a matrix product. Element (row, d) of the left matrix is left[row * left_row
// + d * left_depth].
struct PanelProduct {
    const double* left;
    std::size_t left_row;
    std::size_t left_depth;
    const double* right;
    std::size_t right_depth;
    std::size_t depth;
    double* out;
    std::size_t out_row;
};

// Computes rows [row, rows) of the panel. Height rows are held in registers at a time, and the rows left over
// are done at half that height.
template <class S, bool Accumulate, std::size_t Height = std::max<std::size_t>(lanes, 2)>
HWY_INLINE void multiply_panel(const PanelProduct& p, std::size_t row, std::size_t rows) {
    constexpr std::size_t width = panel_width / lanes;
    for (; row + Height <= rows; row += Height) {
        const auto out = [&](std::size_t i) {
            return p.out + (row + i / width) * p.out_row + i % width * lanes;
        };
        Vec sums[Height * width];
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Height * width; ++i) {
            sums[i] = Accumulate ? hn::LoadU(tag, out(i)) : hn::Set(tag, S::zero);
        }
        for (std::size_t d = 0; d < p.depth; ++d) {
#pragma GCC unroll 16
            for (std::size_t i = 0; i < Height * width; ++i) {
                const Vec left = hn::Set(tag, p.left[(row + i / width) * p.left_row + d * p.left_depth]);
                const Vec right = hn::LoadU(tag, p.right + d * p.right_depth + i % width * lanes);
                sums[i] = Lanewise<S>::multiply_add(left, right, sums[i]);
            }
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Height * width; ++i) hn::StoreU(sums[i], tag, out(i));
    }
    if constexpr (Height > 1) multiply_panel<S, Accumulate, Height / 2>(p, row, rows);
}

template <class S>
HWY_INLINE void predict(const Sweep& sweep, std::size_t chunks, const double* current, double* predicted) {
    const Transitions& matrix = sweep.transitions;
    const std::size_t stride = sweep.stride;
    if (matrix.panels == nullptr) {
        for (std::size_t start = 0; start < chunks * stride; start += stride) {
            for (unsigned j = 0; j < matrix.states; ++j) {
                predicted[start + j] = matrix.column_product<S>(current + start, j);
            }
        }
        return;
    }
    for (std::size_t column = 0; column < matrix.states; column += panel_width) {
        const double* panel = matrix.panels + column * matrix.states;
        multiply_panel<S, false>(
            {current, stride, 1, panel, panel_width, matrix.states, predicted + column, stride}, 0, chunks);
    }
}

HWY_INLINE void smooth(const Sweep& sweep, std::size_t row_start, const double* predicted,
                       const double* current, Normaliser& normaliser) {
    const std::size_t stride = sweep.stride;
    const double* filtered = sweep.trellis + row_start;
    double* posterior = sweep.posterior + row_start;
    Vec overlap = hn::Zero(tag);
    for (std::size_t j = 0; j < stride; j += lanes) {
        overlap = hn::MulAdd(hn::LoadU(tag, filtered + j), hn::LoadU(tag, predicted + j), overlap);
    }
    const Vec factor = hn::Set(tag, normaliser.factor_for<Real>(Lanewise<Real>::total(overlap)));
    for (std::size_t j = 0; j < stride; j += lanes) {
        const Vec joint = hn::Mul(hn::LoadU(tag, filtered + j), hn::LoadU(tag, predicted + j));
        hn::StoreU(hn::Mul(joint, factor), tag, posterior + j);
    }
    if (sweep.onward == nullptr) return;
    double* onward = sweep.onward + row_start;
    for (std::size_t j = 0; j < stride; j += lanes) {
        hn::StoreU(hn::Mul(hn::LoadU(tag, current + j), factor), tag, onward + j);
    }
}

// Does with vectors what advance in sweep.hpp does.
template <class S>
HWY_INLINE void advance(const Sweep& sweep, const Chunk& chunk, unsigned done, const double* predicted,
                        double* current, Normaliser& normaliser) {
    using V = Lanewise<S>;
    const std::size_t stride = sweep.stride;
    const Sweep::Step at = sweep.step_after(chunk, done);
    if (done == 0 && chunk.is_first(sweep.direction)) predicted = sweep.transitions.initial;
    if (S::semiring == Semiring::real && sweep.smooths())
        smooth(sweep, at.row_start, predicted, current, normaliser);

    Vec sum = hn::Set(tag, S::zero);
    Vec tiny = hn::Zero(tag);
    for (std::size_t j = 0; j < stride; j += lanes) {
        const Vec prediction = hn::LoadU(tag, predicted + j);
        tiny = hn::Or(tiny,
                      hn::IfThenElseZero(hn::Lt(prediction, hn::Set(tag, Real::underflow_risk)), prediction));
        sum = V::multiply_add(prediction, hn::LoadU(tag, at.emission + j), sum);
    }
    if (S::semiring == Semiring::real && !hn::AllTrue(tag, hn::Eq(tiny, hn::Zero(tag)))) {
        normaliser.flags |= state_near_underflow;
    }
    const double total = V::total(sum);
    normaliser.record<S>(total, at.log_peak);
    sweep.write_step_score<S>(chunk, done, total, at.log_peak);
    const Vec factor = hn::Set(tag, normaliser.factor_for<S>(total));
    double* kept = sweep.trellis != nullptr && !sweep.smooths() ? sweep.trellis + at.row_start : current;
    for (std::size_t j = 0; j < stride; j += lanes) {
        const Vec joint = V::times(hn::LoadU(tag, predicted + j), hn::LoadU(tag, at.emission + j));
        const Vec scaled = V::floored(V::times(joint, factor));
        hn::StoreU(scaled, tag, current + j);
        hn::StoreU(scaled, tag, kept + j);
    }
    if (at.exit != nullptr) std::copy_n(current, sweep.transitions.states, at.exit);
}

// All chunks advance together, and share each load of the matrix. `sweep` is passed by value, so that the
// compiler knows that no store changes it.
template <class S>
void sweep_in(const Sweep sweep) {
    const std::size_t stride = sweep.stride;
    std::size_t active = sweep.chunks.size();
    Vector<double> vectors(2 * active * stride, S::zero);
    double* current = vectors.data();
    double* predicted = current + active * stride;
    std::array<Normaliser, most_simd_chunks> normaliser;
    for (std::size_t i = 0; i < active; ++i) {
        for (unsigned j = 0; j < sweep.transitions.states; ++j) {
            current[i * stride + j] = sweep.entry<S>(sweep.chunks[i], j);
        }
    }
    for (unsigned done = 0; active > 0 && !sweep.stop.requested();) {
        predict<S>(sweep, active, current, predicted);
        for (std::size_t i = 0; i < active; ++i) {
            advance<S>(sweep, sweep.chunks[i], done, predicted + i * stride, current + i * stride,
                       normaliser[i]);
        }
        for (++done; active > 0 && sweep.chunks[active - 1].length == done; --active) {
            normaliser[active - 1].report(sweep, sweep.chunks[active - 1]);
        }
    }
}

inline void run_sweep(Semiring semiring, const Sweep& sweep) {
    (semiring == Semiring::real ? sweep_in<Real> : sweep_in<Max>)(sweep);
}

// Does with vectors what Backtrack::predecessor does for a dense matrix. It may read past the column's end,
// but the padding of `scores` is -infinity, so those sums never win.
HWY_INLINE unsigned predecessor(const double* scores, const double* column, std::size_t states) {
    const auto candidates = [&](std::size_t i) {
        return hn::Add(hn::LoadU(tag, scores + i), hn::LoadU(tag, column + i));
    };
    constexpr std::size_t word_bits = 64;
    Vec best = candidates(0);
    for (std::size_t i = lanes; i < states; i += lanes) best = hn::Max(best, candidates(i));
    best = hn::MaxOfLanes(tag, best);
    // The position of the best is unpredictable, so this gathers 64 comparisons into a word and branches
    // once.
    for (std::size_t first = 0; first < states; first += word_bits) {
        std::uint64_t found = 0;
        for (std::size_t i = first; i < std::min(states, first + word_bits); i += lanes) {
            std::array<std::uint8_t, 8> bits{};
            hn::StoreMaskBits(tag, hn::Eq(candidates(i), best), bits.data());
            found |= std::uint64_t{bits[0]} << (i - first);
        }
        if (found != 0) return first + std::countr_zero(found);
    }
    return 0;
}

inline void run_trace(const Backtrack& trace) {
    const Transitions& matrix = trace.sweep.transitions;
    const auto before = [&](const double* scores, unsigned state) {
        return matrix.panels != nullptr
                   ? predecessor(scores, matrix.columns + std::size_t{state} * matrix.states, matrix.states)
                   : trace.predecessor(OneThread{}, scores, state);
    };
    for (const Chunk& chunk : trace.sweep.chunks) {
        if (!trace.sweep.stop.requested()) trace.follow(OneThread{}, chunk, before);
    }
}

inline void run_pair_products(const Sweep& smoothed, std::size_t rows, double* products) {
    constexpr std::size_t rows_in_cache = 64;
    const std::size_t k = smoothed.transitions.states;
    const std::size_t stride = smoothed.stride;
    for (std::size_t row = 0; row < rows && !smoothed.stop.requested(); row += rows_in_cache) {
        const std::size_t depth = std::min(rows_in_cache, rows - row);
        for (std::size_t column = 0; column < k; column += panel_width) {
            const double* left = smoothed.trellis + row * stride;
            const double* right = smoothed.onward + row * stride + column;
            multiply_panel<Real, true>({left, 1, stride, right, stride, depth, products + column, stride}, 0,
                                       k);
        }
    }
}

}  // namespace shoal::hmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
