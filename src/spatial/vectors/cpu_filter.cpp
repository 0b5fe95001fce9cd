#include "spatial/vectors/cpu_filter.hpp"

#include "core/work_count.hpp"

// The kernel keeps SIMD vectors in arrays, so it cannot use targets whose vector size is unknown at compile
// time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/vectors/cpu_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::spatial::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The scores of six rows by two SIMD vectors of columns fill twelve registers, which every target has.
constexpr std::size_t height = Filter<Cpu>::row_panel;
constexpr std::size_t panel = Filter<Cpu>::column_panel;
constexpr hn::CappedTag<float, panel> tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
using Floats = hn::Vec<decltype(tag)>;

// Scores one such patch. `row` and `column` count from the start of the block.
template <Norm N>
HWY_INLINE void score_patch(const PairBlock& block, const Panels& rows, const Panels& columns,
                            std::size_t dimensions, Index row, Index column) {
    const std::size_t stages = divide_up(dimensions, Panels::stage);
    const auto columns_in = [&](const Vector<float>& values, std::size_t depth, std::size_t v) {
        const std::size_t at = block.first_column - columns.first + column + v * lanes;
        return values.data() + at / panel * depth * panel + at % panel;
    };
    const float* a = rows.elements.data() + row * dimensions;
    const float* const b[2] = {columns_in(columns.elements, dimensions, 0),
                               columns_in(columns.elements, dimensions, 1)};
    const float* column_biases = block.column_biases + block.first_column + column;

    Floats scores[height][2];
    SHOAL_UNROLL
    for (std::size_t i = 0; i < height; ++i) {
        const std::size_t slot = block.first_row + std::min<std::size_t>(row + i, block.rows - 1);
        const Floats bias = hn::Set(tag, block.row_biases[slot]);
        scores[i][0] = hn::Add(bias, hn::LoadU(tag, column_biases));
        scores[i][1] = hn::Add(bias, hn::LoadU(tag, column_biases + lanes));
    }
    for (std::size_t stage = 0, d = 0; stage < stages; ++stage) {
        for (const std::size_t end = std::min(d + Panels::stage, dimensions); d < end; ++d) {
            const Floats y[2] = {hn::LoadU(tag, b[0] + d * panel), hn::LoadU(tag, b[1] + d * panel)};
            SHOAL_UNROLL
            for (std::size_t i = 0; i < height; ++i) {
                const Floats x = hn::Set(tag, a[d * height + i]);
                SHOAL_UNROLL
                for (std::size_t v = 0; v < 2; ++v) {
                    scores[i][v] = N == Norm::l1 ? hn::Sub(scores[i][v], hn::AbsDiff(x, y[v]))
                                                 : hn::MulAdd(x, y[v], scores[i][v]);
                }
            }
        }
        Floats best = hn::Set(tag, Biases::never);
        SHOAL_UNROLL
        for (std::size_t v = 0; v < 2; ++v) {
            Floats of_column = hn::Set(tag, Biases::never);
            SHOAL_UNROLL
            for (std::size_t i = 0; i < height; ++i) {
                const Floats max_gain = hn::Set(tag, rows.max_gains[row * stages + stage * height + i]);
                of_column = hn::Max(of_column, hn::Add(scores[i][v], max_gain));
            }
            const Floats max_gain = hn::LoadU(tag, columns_in(columns.max_gains, stages, v) + stage * panel);
            best = hn::Max(best, hn::Add(of_column, max_gain));
        }
        if (hn::AllFalse(tag, hn::Ge(best, hn::Zero(tag)))) return;
    }
    SHOAL_UNROLL
    for (Index i = 0; i < height; ++i) {
        std::uint64_t passed = 0;
        SHOAL_UNROLL
        for (std::size_t v = 0; v < 2; ++v) {
            std::uint8_t bytes[8] = {};
            hn::StoreMaskBits(tag, hn::Ge(scores[i][v], hn::Zero(tag)), bytes);
            passed |= (bytes[0] | std::uint64_t{bytes[1]} << 8) << v * lanes;
        }
        if (row + i < block.rows)
            block.word(row + i, column / PairBlock::group) |= passed << column % PairBlock::group;
    }
}

// Scores the rows in [begin, end) against one group of columns.
void score_group(const PairBlock& block, const Panels& rows, const Panels& columns, const Sketch& sketch,
                 Index begin, Index end, Index group) {
    for (Index row = begin; row < end; ++row) block.word(row, group) = 0;
    const Index last = std::min((group + 1) * PairBlock::group, block.columns);
    for (Index column = group * PairBlock::group; column < last; column += 2 * lanes) {
        for (Index row = begin; row < end; row += height) {
            if (filter_norm(sketch.metric) == Norm::l1) {
                score_patch<Norm::l1>(block, rows, columns, sketch.filtered_dimensions, row, column);
            } else {
                score_patch<Norm::l2>(block, rows, columns, sketch.filtered_dimensions, row, column);
            }
        }
    }
}

}  // namespace shoal::spatial::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::spatial {

HWY_EXPORT(score_group);

Index Filter<Cpu>::side() const {
    constexpr std::size_t packed_floats = std::size_t{1} << 21;
    return PairBlock::padded(std::clamp<Index>(packed_floats / sketch_.filtered_dimensions, 1024, 8192));
}

void Filter<Cpu>::pack(Cpu& cpu, Panels& panels, Index first, Index slots, Index padding) const {
    if (panels.first == first && panels.slots == slots) return;
    panels.first = first;
    panels.slots = slots;
    const std::size_t width = panels.width;
    const std::size_t dimensions = sketch_.filtered_dimensions;
    const std::size_t stages = divide_up(dimensions, Panels::stage);
    const std::size_t padded = divide_up(slots, padding) * padding;
    panels.elements.resize(padded * dimensions);
    panels.max_gains.resize(padded * stages);
    const auto pack_slot = [&](std::size_t i) {
        float* elements = &panels.elements[i / width * dimensions * width + i % width];
        float* max_gains = &panels.max_gains[i / width * stages * width + i % width];
        // Padding repeats the last slot.
        const Index row = sketch_.rows[first + std::min<std::size_t>(i, slots - 1)];
        const double unit = sketch_.unit(row);
        double square = 0;
        for (std::size_t stage = stages; stage-- > 0;) {
            // h . h' is at most the mean of the squares, and an L1 score only falls.
            max_gains[stage * width] =
                filter_norm(sketch_.metric) == Norm::l1 ? 0 : static_cast<float>(square / 2);
            for (std::size_t d = stage * Panels::stage; d < std::min((stage + 1) * Panels::stage, dimensions);
                 ++d) {
                const float h = round(sketch_.element(row, unit, d));
                elements[d * width] = h;
                square += double{h} * h;
            }
        }
    };
    cpu.for_each(padded, pack_slot, width * divide_up(1024, dimensions));
}

void Filter<Cpu>::score(Cpu& cpu, Filter& queries, const PairBlock& block) {
    queries.pack(cpu, queries.rows_, block.first_row, block.rows, row_panel);
    pack(cpu, columns_, keeps_all_columns_ ? 0 : block.first_column,
         keeps_all_columns_ ? sketch_.slots : block.columns, 2 * column_panel);
    // A strip of rows stays in the L2 cache, and passes over columns that stay in the L1 cache.
    const Index strip = row_panel * std::clamp<Index>(4096 / sketch_.filtered_dimensions, 4, 32);
    const auto score_pair = [&](std::size_t pair) {
        auto begin = static_cast<Index>(pair / block.groups() * strip);
        Index end = std::min(begin + strip, block.rows);
        const auto group = static_cast<Index>(pair % block.groups());
        if (block.is_upper_triangle && group < begin / PairBlock::group) return;
        // The strip is trimmed to the tiles that are wanted.
        constexpr Index tile = PairBlock::tile;
        while (begin < end && !block.is_wanted(begin, group)) begin = (begin / tile + 1) * tile;
        while (begin < end && !block.is_wanted(end - 1, group)) end = (end - 1) / tile * tile;
        if (begin >= end) return;
        count_work(end - begin);
        HWY_DYNAMIC_DISPATCH(score_group)
        (block, queries.rows_, columns_, sketch_, begin / row_panel * row_panel, end, group);
    };
    cpu.for_each(divide_up(block.rows, strip) * block.groups(), score_pair, 16);
}

}  // namespace shoal::spatial
#endif
