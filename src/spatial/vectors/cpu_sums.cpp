// The CPU's kernels for PanelVectors and PairQueue.
#include "spatial/vectors/pair_queue.hpp"
#include "spatial/vectors/panel_vectors.hpp"

// The kernel keeps SIMD vectors in arrays, so it cannot use targets whose vector size is unknown at compile
// time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/vectors/cpu_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::spatial::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The sums of a patch stay in registers. AVX-512 has twice as many of those as the other targets.
void multiply_in_patches(const float* own, const float* theirs, Index dimensions, PanelProducts& products) {
    constexpr hn::CappedTag<float, lanes::count / 2> tag;
    constexpr std::size_t width = hn::MaxLanes(tag);
    constexpr std::size_t height = width == 16 ? 8 : 4;
    using Floats = hn::Vec<decltype(tag)>;
    for (std::size_t first = 0; first < products_at_once; first += height) {
        for (Index lane = 0; lane < lanes::count; lane += 2 * width) {
            Floats sums[height][2];
            SHOAL_UNROLL
            for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(tag);
            for (std::size_t at = 0; at < std::size_t{dimensions} * lanes::count; at += lanes::count) {
                const Floats y[2] = {hn::LoadU(tag, own + at + lane),
                                     hn::LoadU(tag, own + at + lane + width)};
                SHOAL_UNROLL
                for (std::size_t i = 0; i < height; ++i) {
                    const Floats x = hn::Set(tag, theirs[at + first + i]);
                    sums[i][0] = hn::MulAdd(x, y[0], sums[i][0]);
                    sums[i][1] = hn::MulAdd(x, y[1], sums[i][1]);
                }
            }
            SHOAL_UNROLL
            for (std::size_t i = 0; i < height; ++i) {
                hn::StoreU(sums[i][0], tag, &products[first + i][lane]);
                hn::StoreU(sums[i][1], tag, &products[first + i][lane + width]);
            }
        }
    }
}

constexpr hn::CappedTag<double, 4> doubles;
constexpr std::size_t side = hn::MaxLanes(doubles);
using Doubles = hn::Vec<decltype(doubles)>;

HWY_INLINE Doubles load(const double* numbers) {
    return hn::LoadU(doubles, numbers);
}
HWY_INLINE Doubles load(const float* numbers) {
    return hn::PromoteTo(doubles, hn::LoadU(hn::Rebind<float, decltype(doubles)>(), numbers));
}

// Adds the elements of terms[i] to lane i of the sums, from the first to the last.
HWY_INLINE void add_transposed(Doubles& sums, const Doubles* terms) {
#if HWY_TARGET == HWY_SCALAR
    sums += terms[0];
#else
    const Doubles even = hn::InterleaveLower(doubles, terms[0], terms[1]);
    const Doubles odd = hn::InterleaveUpper(doubles, terms[0], terms[1]);
    if constexpr (side == 2) {
        sums = sums + even + odd;
    } else {
        const Doubles next_even = hn::InterleaveLower(doubles, terms[side - 2], terms[side - 1]);
        const Doubles next_odd = hn::InterleaveUpper(doubles, terms[side - 2], terms[side - 1]);
        sums = sums + hn::ConcatLowerLower(doubles, next_even, even) +
               hn::ConcatLowerLower(doubles, next_odd, odd) + hn::ConcatUpperUpper(doubles, next_even, even) +
               hn::ConcatUpperUpper(doubles, next_odd, odd);
    }
#endif
}

// These are the terms of with_term().
template <Metric M>
HWY_INLINE Doubles terms_of(Doubles x, Doubles y) {
    switch (M) {
        case Metric::euclidean:
            return (x - y) * (x - y);
        case Metric::manhattan:
            return hn::Abs(x - y);
        case Metric::cosine:
            return x * y;
    }
    __builtin_unreachable();
}

template <Metric M, class T>
void add_up_rows(const T* of_queries, const T* of_index, std::size_t n, QueuedPairs& pairs) {
    constexpr std::size_t count = QueuedPairs::capacity;
    const auto a = [&](std::size_t i) { return of_queries + pairs.query_rows[i] * n; };
    const auto b = [&](std::size_t i) { return of_index + pairs.index_rows[i] * n; };
    Doubles sums[count / side];
    for (Doubles& sum : sums) sum = hn::Zero(doubles);
    std::size_t d = 0;
    for (; d + side <= n; d += side) {
        Doubles terms[count];
        SHOAL_UNROLL
        for (std::size_t i = 0; i < count; ++i) terms[i] = terms_of<M>(load(a(i) + d), load(b(i) + d));
        SHOAL_UNROLL
        for (std::size_t i = 0; i < count; i += side) add_transposed(sums[i / side], terms + i);
    }
    for (std::size_t i = 0; i < count; i += side) hn::StoreU(sums[i / side], doubles, &pairs.sums[i]);
    with_term(M, [&](auto term) {
        for (; d < n; ++d) {
            for (std::size_t i = 0; i < count; ++i) pairs.sums[i] += term(a(i)[d], b(i)[d]);
        }
    });
}

template <std::size_t M = 0>
void add_up_under(Metric metric, const Coordinates& queries, const Coordinates& index, QueuedPairs& pairs) {
    if constexpr (M < metric_count) {
        if (metric != Metric{M}) return add_up_under<M + 1>(metric, queries, index, pairs);
        index.doubles != nullptr
            ? add_up_rows<Metric{M}>(queries.doubles, index.doubles, index.dimensions, pairs)
            : add_up_rows<Metric{M}>(queries.floats, index.floats, index.dimensions, pairs);
    }
}

void add_up_pairs(const Sketch& queries, const Sketch& index, QueuedPairs& pairs) {
    add_up_under(index.metric, queries.points, index.points, pairs);
}

}  // namespace shoal::spatial::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::spatial {

HWY_EXPORT(multiply_in_patches);
HWY_EXPORT(add_up_pairs);

void QueuedPairs::add_up(const Sketch& queries, const Sketch& index) {
    HWY_DYNAMIC_DISPATCH(add_up_pairs)(queries, index, *this);
}

void multiply_on_cpu(const float* own, const float* theirs, Index dimensions, PanelProducts& products) {
    HWY_DYNAMIC_DISPATCH(multiply_in_patches)(own, theirs, dimensions, products);
}

}  // namespace shoal::spatial
#endif
