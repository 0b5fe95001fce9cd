#include "spatial/vectors/cpu_filter.hpp"

#include "core/portable.hpp"

// The kernel keeps SIMD vectors in arrays, so it cannot use targets whose vector size is unknown at compile
// time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/vectors/cpu_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::spatial::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The sums of six rows by two SIMD vectors of columns fill twelve registers, which every target has.
constexpr std::size_t height = 6;
constexpr std::size_t panel = Filter<Cpu>::column_panel;
constexpr hn::CappedTag<float, panel> floats;
constexpr hn::CappedTag<std::int32_t, panel> ints;
constexpr std::size_t width = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;
using Words = hn::Vec<decltype(ints)>;

// Each of these two adds up the words of one row against a SIMD vector of columns.
struct Products {
    Words sum;
    Words other_sum;

    HWY_INLINE void clear() { sum = other_sum = hn::Zero(ints); }
    HWY_INLINE void add(Words x, Words y) {
#if HWY_TARGET == HWY_SCALAR
        const auto low = [](Words both) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(both)); };
        sum = sum + low(x) * low(y) + hn::ShiftRight<16>(x) * hn::ShiftRight<16>(y);
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
        // Highway 1.0.3, which Debian 12 ships, neither uses this instruction nor enables its intrinsic.
        auto raw = sum.raw;
        asm("vpdpwssd %2, %1, %0" : "+v"(raw) : "v"(x.raw), "v"(y.raw));
        sum = Words{raw};
#else
        const hn::Repartition<std::int16_t, decltype(ints)> halves;
        sum = hn::ReorderWidenMulAccumulate(ints, hn::BitCast(halves, x), hn::BitCast(halves, y), sum,
                                            other_sum);
#endif
    }

    HWY_INLINE Floats score(Floats bias, Floats row_step, Floats column_steps) const {
        return hn::MulAdd(
            hn::Mul(hn::ConvertTo(floats, hn::RearrangeToOddPlusEven(sum, other_sum)), column_steps),
            row_step, bias);
    }
};

template <Norm N>
struct Differences {
    Floats sum;

    HWY_INLINE void clear() { sum = hn::Zero(floats); }
    HWY_INLINE void add(Words x, Words y) {
        const Floats difference = hn::Sub(hn::BitCast(floats, x), hn::BitCast(floats, y));
        sum = N == Norm::l1 ? hn::Add(sum, hn::Abs(difference)) : hn::MulAdd(difference, difference, sum);
    }
    HWY_INLINE Floats score(Floats bias, Floats /*row_step*/, Floats /*column_steps*/) const {
        return hn::Sub(bias, sum);
    }
};

// Scores six rows of the block against the slots from `column` on, and adds their bits to the step's words.
template <class Sum>
HWY_INLINE void score_patch(const PairBlock& block, const PackedVectors& rows, const PackedVectors& columns,
                            const Index* row, Index step, Index column) {
    const std::size_t length = rows.length;
    const std::size_t stages = rows.stages();
    const auto offset = [&](std::size_t depth, std::size_t v) {
        return (column + v * width) / panel * depth * panel + (column + v * width) % panel;
    };
    const std::int32_t* const b[2] = {columns.words.data() + offset(length, 0),
                                      columns.words.data() + offset(length, 1)};
    const std::int32_t* a[height];
    Sum sums[height][2];
    SHOAL_UNROLL
    for (std::size_t i = 0; i < height; ++i) {
        a[i] = rows.words.data() + row[i] * length;
        sums[i][0].clear();
        sums[i][1].clear();
    }
    for (std::size_t stage = 0, w = 0; stage < stages; ++stage) {
        for (const std::size_t end = std::min(w + PackedVectors::stage, length); w < end; ++w) {
            const Words y[2] = {hn::LoadU(ints, b[0] + w * panel), hn::LoadU(ints, b[1] + w * panel)};
            SHOAL_UNROLL
            for (std::size_t i = 0; i < height; ++i) {
                const Words x = hn::Set(ints, a[i][w]);
                sums[i][0].add(x, y[0]);
                sums[i][1].add(x, y[1]);
            }
        }
        // After the last stage, the gains are 0.
        Floats scores[height][2];
        Floats best = hn::Set(floats, Biases::never);
        SHOAL_UNROLL
        for (std::size_t v = 0; v < 2; ++v) {
            const Floats steps = hn::LoadU(floats, columns.steps.data() + column + v * width);
            const Floats bias =
                hn::Add(hn::LoadU(floats, block.column_biases + column + v * width),
                        hn::LoadU(floats, columns.max_gains.data() + offset(stages, v) + stage * panel));
            SHOAL_UNROLL
            for (std::size_t i = 0; i < height; ++i) {
                const float own =
                    block.row_biases[block.first_row + row[i]] + rows.max_gains[row[i] * stages + stage];
                scores[i][v] = sums[i][v].score(hn::Add(bias, hn::Set(floats, own)),
                                                hn::Set(floats, rows.steps[row[i]]), steps);
                best = hn::Max(best, scores[i][v]);
            }
        }
        if (hn::AllFalse(floats, hn::Ge(best, hn::Zero(floats)))) return;
        if (stage + 1 < stages) continue;
        SHOAL_UNROLL
        for (std::size_t i = 0; i < height; ++i) {
            std::uint64_t passed = 0;
            SHOAL_UNROLL
            for (std::size_t v = 0; v < 2; ++v) {
                std::uint8_t bytes[8] = {};
                hn::StoreMaskBits(floats, hn::Ge(scores[i][v], hn::Zero(floats)), bytes);
                passed |= (bytes[0] | std::uint64_t{bytes[1]} << 8) << v * width;
            }
            block.word(row[i], step, column % PairBlock::tile / PairBlock::group) |=
                passed << column % PairBlock::group;
        }
    }
}

// Scores the wanted rows of one tile in one step. They stay in the L2 cache, and pass over a few columns in
// L1.
template <class Sum>
void score_rows(const PairBlock& block, const PackedVectors& rows, const PackedVectors& columns, Index first,
                Index step) {
    // NOLINTNEXTLINE(*-member-init): `count` of them are written.
    std::array<Index, PairBlock::tile + height> wanted;
    Index count = 0;
    for (Index row = first; row < std::min(first + PairBlock::tile, block.rows); row += lanes::count)
        lanes::each(block.scored_rows(row / lanes::count, step),
                    [&](Index lane) { wanted[count++] = row + lane; });
    if (count == 0) return;
    count_work(count * PairBlock::tile_groups);
    for (Index i = 0; i < count; ++i) block.word(wanted[i], step, 0) = block.word(wanted[i], step, 1) = 0;
    std::fill_n(&wanted[count], height, wanted[count - 1]);

    const Index first_column = block.column_tile(first, step) * PairBlock::tile;
    for (Index column = first_column; column < first_column + PairBlock::tile; column += 2 * width) {
        constexpr std::uint64_t patch_bits = (std::uint64_t{1} << 2 * width) - 1;
        if ((block.bits & patch_bits << column % PairBlock::group) == 0) continue;
        for (Index i = 0; i < count; i += height)
            score_patch<Sum>(block, rows, columns, &wanted[i], step, column);
    }
}

void score_tile(const PairBlock& block, const PackedVectors& rows, const PackedVectors& columns,
                Scoring scoring, Index first, Index step) {
    switch (scoring) {
        case Scoring::products:
            return score_rows<Products>(block, rows, columns, first, step);
        case Scoring::squares:
            return score_rows<Differences<Norm::l2>>(block, rows, columns, first, step);
        case Scoring::absolutes:
            return score_rows<Differences<Norm::l1>>(block, rows, columns, first, step);
    }
}

}  // namespace shoal::spatial::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::spatial {

HWY_EXPORT(score_tile);

// A vector is 32,000 steps long, so neither an element nor a dot product can overflow. Products of tinier
// steps would be subnormal, which is slow.
Filter<Cpu>::Rounding::Rounding(const Sketch& sketch, Index row) {
    if (sketch.scoring != Scoring::products) return;
    const double unit = sketch.unit(row);
    double square = 0;
    for (std::size_t d = 0; d < sketch.filtered_dimensions; ++d) {
        const double x = sketch.element(row, unit, d);
        square += x * x;
    }
    step = static_cast<float>(std::max(std::sqrt(square) / 32000, 1e-15));
    per_step = 1 / double{step};
}

Index Filter<Cpu>::side() const {
    constexpr std::size_t packed_elements = std::size_t{1} << 21;
    return PairBlock::padded(
        std::clamp<std::size_t>(packed_elements / sketch_.filtered_dimensions, 1024, 8192));
}

void Filter<Cpu>::pack(Cpu& cpu, PackedVectors& packed, Index first, Index slots) const {
    if (packed.first == first && packed.slots == slots) return;
    const std::size_t width = packed.width;
    const std::size_t dimensions = sketch_.filtered_dimensions;
    const bool holds_floats = sketch_.scoring != Scoring::products;
    const std::size_t padded = PairBlock::padded(slots);
    packed.length = holds_floats ? dimensions : divide_up(dimensions, 2);
    packed.words.resize(padded * packed.length);
    packed.steps.resize(padded);
    packed.max_gains.resize(padded * packed.stages());
    const auto pack_slot = [&](std::size_t i) {
        std::int32_t* words = &packed.words[i / width * packed.length * width + i % width];
        float* max_gains = &packed.max_gains[i / width * packed.stages() * width + i % width];
        // Padding repeats the last slot.
        const Index row = sketch_.rows[first + std::min<std::size_t>(i, slots - 1)];
        const double unit = sketch_.unit(row);
        const Rounding rounding(sketch_, row);
        const auto whole = [&](std::size_t d) {
            return d < dimensions ? rounding.whole_steps(sketch_.element(row, unit, d)) : 0;
        };
        packed.steps[i] = rounding.step;
        std::int32_t square = 0;
        for (std::size_t w = packed.length; w-- > 0;) {
            // h . h' is at most the mean of the squares, and the other scores only fall.
            if (w + 1 == packed.length || (w + 1) % PackedVectors::stage == 0)
                max_gains[w / PackedVectors::stage * width] =
                    static_cast<float>(0.5 * square * rounding.step * rounding.step);
            if (holds_floats) {
                words[w * width] =
                    std::bit_cast<std::int32_t>(static_cast<float>(sketch_.element(row, unit, w)));
                continue;
            }
            const std::int32_t low = whole(2 * w);
            const std::int32_t high = whole(2 * w + 1);
            words[w * width] = high * 0x10000 + (low & 0xFFFF);
            square += low * low + high * high;
        }
    };
    cpu.for_each(padded, pack_slot, column_panel * divide_up(1024, dimensions));
    packed.first = first;
    packed.slots = slots;
}

void Filter<Cpu>::score(Cpu& cpu, Filter& queries, const PairBlock& block) {
    queries.pack(cpu, queries.rows_, block.first_row, block.rows);
    pack(cpu, columns_, 0, sketch_.slots);
    const auto score_one = [&](std::size_t i) {
        HWY_DYNAMIC_DISPATCH(score_tile)
        (block, queries.rows_, columns_, sketch_.scoring,
         static_cast<Index>(i / block.width * PairBlock::tile), static_cast<Index>(i % block.width));
    };
    cpu.for_each(std::size_t{PairBlock::tiles_in(block.rows)} * block.width, score_one,
                 std::min<std::size_t>(block.width, divide_up(512, columns_.length)));
}

}  // namespace shoal::spatial
#endif
