// A block of threads scores a tile of 128 rows by 128 columns in its registers. The biases are the first
// values of the scores, so all that is left to do at the end is to gather signs.
//
// For products, each of four warps takes a quarter. Vectors are packed as mma.m16n8k16 wants them (PTX ISA,
// "Matrix Fragments"). A fragment is 16 slots by 16 dimensions, of which lane 4g + t holds these
// pairs of float16 values in a uint4:
//     x: slot g, dimensions 2t and 2t + 1          z: slot g, dimensions 2t + 8 and 2t + 9
//     y: slot g + 8, the same as x                 w: slot g + 8, the same as z
// That is one A operand or two B operands. So copies are linear and meet no bank conflict, with no swizzle.
#include "spatial/vectors/gpu_filter.cuh"

#include <cuda_pipeline.h>

namespace shoal::spatial {
namespace {

constexpr unsigned threads = 4 * warp_size;
constexpr unsigned fragment_side = 16;
// A warp's quarter has this many fragments along each side.
constexpr unsigned warp_fragments = PairBlock::group / fragment_side;

// The layout in memory is [tile][stage][step][fragment][lane], where a step is 16 dimensions of the tile's
// slots.
constexpr unsigned step_size = PairBlock::tile / fragment_side * warp_size;
constexpr unsigned stage_steps = 2;
constexpr unsigned stage_size = stage_steps * step_size;
constexpr unsigned buffers = 4;  // Shared memory holds this many stages.
constexpr std::size_t shared_bytes = buffers * 2 * stage_size * sizeof(uint4);

// A lane's scores are laid out as
// [fragment of rows][eight columns][row g, then g + 8][column 2t, then 2t + 1].
using Scores = float[warp_fragments][2 * warp_fragments][2][2];

__device__ void multiply_add(float (&c)[2][2], uint4 a, unsigned b_low, unsigned b_high) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0][0]), "+f"(c[0][1]), "+f"(c[1][0]), "+f"(c[1][1])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%6,%7}, {%9}, {%0,%1,%2,%3};"
        : "+f"(c[0][0]), "+f"(c[0][1]), "+f"(c[1][0]), "+f"(c[1][1])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
#endif
}

// Adds 16 dimensions to the scores of a warp's quarter, whose fragments are `rows` and `columns`.
__device__ void multiply_step(Scores& scores, const uint4* rows, const uint4* columns, unsigned lane) {
    uint4 a[warp_fragments];
#pragma unroll
    for (unsigned m = 0; m < warp_fragments; ++m) a[m] = rows[m * warp_size + lane];
#pragma unroll
    for (unsigned n = 0; n < warp_fragments; ++n) {
        const uint4 b = columns[n * warp_size + lane];
#pragma unroll
        for (unsigned m = 0; m < warp_fragments; ++m) {
            multiply_add(scores[m][2 * n], a[m], b.x, b.z);
            multiply_add(scores[m][2 * n + 1], a[m], b.y, b.w);
        }
    }
}

// Sets a quarter of a word from 16 scores, where score(i) stands for its bit i.
template <class Score>
__device__ void store_signs(std::uint64_t& word, unsigned quarter, Score score) {
    unsigned signs = 0;
#pragma unroll
    for (int bit = 15; bit >= 0; --bit) signs = __funnelshift_l(__float_as_uint(score(bit)), signs, 1);
    reinterpret_cast<std::uint16_t*>(&word)[quarter] = static_cast<std::uint16_t>(~signs);
}

__global__ void __launch_bounds__(threads, 2)
    multiply_tiles(const uint4* __restrict__ row_fragments, const uint4* __restrict__ column_fragments,
                   Index stages, PairBlock block) {
    // The layout is [buffer][rows, then columns][stage_size].
    extern __shared__ uint4 staged[];
    const Index column_tile = block.column_tile(blockIdx.y * PairBlock::tile, blockIdx.x);
    if (column_tile == no_index) return;

    const auto tile_at = [&](const uint4* fragments, Index tile) {
        return fragments + std::size_t{tile} * stages * stage_size + threadIdx.x;
    };
    const uint4* const tiles[2] = {tile_at(row_fragments, block.first_row / PairBlock::tile + blockIdx.y),
                                   tile_at(column_fragments, column_tile)};
    // Asynchronous copies run up to three stages ahead of the arithmetic.
    const auto fetch = [&](Index stage) {
        if (stage < stages) {
            uint4* buffer = staged + stage % buffers * 2 * stage_size + threadIdx.x;
#pragma unroll
            for (unsigned i = 0; i < 2 * stage_size; i += threads) {
                __pipeline_memcpy_async(
                    buffer + i, tiles[i / stage_size] + stage * stage_size + i % stage_size, sizeof(uint4));
            }
        }
        __pipeline_commit();
    };
#pragma unroll
    for (Index stage = 0; stage < buffers - 1; ++stage) fetch(stage);

    const unsigned lane = threadIdx.x % warp_size;
    const unsigned row_half = threadIdx.x / warp_size / 2;
    const unsigned column_half = threadIdx.x / warp_size % 2;
    const Index first_row = blockIdx.y * PairBlock::tile + row_half * PairBlock::group + lane / 4;
    const float* row_biases = block.row_biases + block.first_row + first_row;
    const float* column_biases =
        block.column_biases + column_tile * PairBlock::tile + column_half * PairBlock::group + lane % 4 * 2;
    Scores scores;
#pragma unroll
    for (unsigned n = 0; n < 2 * warp_fragments; ++n) {
        const float2 of_columns = *reinterpret_cast<const float2*>(column_biases + 8 * n);
#pragma unroll
        for (unsigned r = 0; r < 2 * warp_fragments; ++r) {
            scores[r / 2][n][r % 2][0] = row_biases[8 * r] + of_columns.x;
            scores[r / 2][n][r % 2][1] = row_biases[8 * r] + of_columns.y;
        }
    }

    for (Index stage = 0; stage < stages; ++stage) {
        __pipeline_wait_prior(buffers - 2);
        // Now this stage has arrived for all, and all are done with the buffer that the fetch reuses.
        __syncthreads();
        fetch(stage + buffers - 1);
        const uint4* buffer = staged + stage % buffers * 2 * stage_size;
#pragma unroll
        for (unsigned step = 0; step < stage_steps; ++step) {
            const uint4* rows = buffer + step * step_size;
            multiply_step(scores, rows + row_half * warp_fragments * warp_size,
                          rows + stage_size + column_half * warp_fragments * warp_size, lane);
        }
    }

#pragma unroll
    for (unsigned r = 0; r < 2 * warp_fragments; ++r) {
        store_signs(block.word(first_row + 8 * r, blockIdx.x, column_half), lane % 4,
                    [&](int bit) { return scores[r / 2][bit / 2][r % 2][bit % 2]; });
    }
}

// Each thread packs one uint4. Padding is zero.
__global__ void __launch_bounds__(stage_size) pack_stages(Sketch sketch, Index stages, uint4* fragments) {
    const unsigned lane = threadIdx.x % warp_size;
    const Index slot =
        blockIdx.x * PairBlock::tile + threadIdx.x % step_size / warp_size * fragment_side + lane / 4;
    const std::size_t dimension =
        (blockIdx.y * stage_steps + threadIdx.x / step_size) * fragment_side + lane % 4 * 2;
    const auto pair_at = [&](Index s, std::size_t d) {
        unsigned bits = 0;
        if (s >= sketch.slots) return bits;
        const Index row = sketch.rows[s];
        const double unit = sketch.unit(row);
        for (unsigned i = 0; i < 2 && d + i < sketch.filtered_dimensions; ++i) {
            const __half h = __float2half_rn(static_cast<float>(sketch.element(row, unit, d + i)));
            bits |= unsigned{__half_as_ushort(h)} << 16 * i;
        }
        return bits;
    };
    fragments[(std::size_t{blockIdx.x} * stages + blockIdx.y) * stage_size + threadIdx.x] = {
        pair_at(slot, dimension), pair_at(slot + 8, dimension), pair_at(slot, dimension + 8),
        pair_at(slot + 8, dimension + 8)};
}

constexpr unsigned subtracting_threads = 4 * PairBlock::tile_groups * warp_size;

// The layout of the elements is [tile][dimension][slot]. A lane takes four rows, and a warp takes the columns
// of a quarter of a word. So a warp's loads are either coalesced or one broadcast.
template <Norm N>
__global__ void __launch_bounds__(subtracting_threads, 2)
    subtract_tiles(const float* __restrict__ rows, const float* __restrict__ columns, Index dimensions,
                   PairBlock block) {
    constexpr Index tile = PairBlock::tile;
    const Index column_tile = block.column_tile(blockIdx.y * tile, blockIdx.x);
    if (column_tile == no_index) return;
    const unsigned row = threadIdx.x % warp_size * 4;
    const unsigned quarter = threadIdx.x / warp_size % 4;
    const unsigned group = threadIdx.x / warp_size / 4;
    const Index column = group * PairBlock::group + Filter<Gpu>::column_of(16 * quarter);

    const float* row_biases = block.row_biases + block.first_row + blockIdx.y * tile + row;
    const float* column_biases = block.column_biases + column_tile * tile + column;
    float scores[4][16];
#pragma unroll
    for (unsigned i = 0; i < 4 * 16; ++i)
        scores[i / 16][i % 16] = row_biases[i / 16] + column_biases[Filter<Gpu>::column_of(i % 16)];

    rows += (std::size_t{block.first_row} + blockIdx.y * tile) * dimensions + row;
    columns += std::size_t{column_tile} * tile * dimensions + column;
#pragma unroll 2
    for (Index d = 0; d < dimensions; ++d, rows += tile, columns += tile) {
        const float4 four = *reinterpret_cast<const float4*>(rows);
        const float x[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (unsigned bit = 0; bit < 16; bit += 2) {
            const float2 y = *reinterpret_cast<const float2*>(columns + Filter<Gpu>::column_of(bit));
#pragma unroll
            for (unsigned i = 0; i < 4 * 2; ++i) {
                const float difference = x[i / 2] - (i % 2 == 0 ? y.x : y.y);
                float& score = scores[i / 2][bit + i % 2];
                score = N == Norm::l1 ? score - fabsf(difference) : fmaf(-difference, difference, score);
            }
        }
    }
#pragma unroll
    for (unsigned r = 0; r < 4; ++r) {
        store_signs(block.word(blockIdx.y * tile + row + r, blockIdx.x, group), quarter,
                    [&](int bit) { return scores[r][bit]; });
    }
}

// Each thread packs one slot. Padding repeats the last.
__global__ void __launch_bounds__(PairBlock::tile) pack_elements(Sketch sketch, float* elements) {
    const Index row = sketch.rows[min(blockIdx.x * PairBlock::tile + threadIdx.x, sketch.slots - 1)];
    const double unit = sketch.unit(row);
    elements += blockIdx.x * sketch.filtered_dimensions * PairBlock::tile + threadIdx.x;
    for (std::size_t d = 0; d < sketch.filtered_dimensions; ++d)
        elements[d * PairBlock::tile] = static_cast<float>(sketch.element(row, unit, d));
}

Index stages_for(Index dimensions) {
    return static_cast<Index>(divide_up(dimensions, stage_steps * fragment_side));
}

}  // namespace

Filter<Gpu>::Filter(Gpu& gpu, const Sketch& sketch)
    : scoring_(sketch.scoring), dimensions_(static_cast<Index>(sketch.filtered_dimensions)) {
    const Index tiles = PairBlock::tiles_in(sketch.slots);
    if (scoring_ == Scoring::products) {
        const Index stages = stages_for(dimensions_);
        fragments_ = GpuArray<uint4>(std::size_t{tiles} * stages * stage_size);
        gpu.launch(pack_stages, {dim3(tiles, stages), stage_size}, sketch, stages, fragments_.data());
    } else {
        elements_ = GpuArray<float>(std::size_t{tiles} * PairBlock::tile * dimensions_);
        gpu.launch(pack_elements, {tiles, PairBlock::tile}, sketch, elements_.data());
    }
}

Index Filter<Gpu>::side() const {
    return dimensions_ <= 1024 ? 16384 : 4096;
}

void Filter<Gpu>::score(Gpu& gpu, const Filter& queries, const PairBlock& block) const {
    assert(queries.scoring_ == scoring_ && queries.dimensions_ == dimensions_);
    const dim3 grid(block.width, PairBlock::tiles_in(block.rows));
    if (scoring_ == Scoring::products) {
        gpu.launch(multiply_tiles, {grid, threads, shared_bytes}, queries.fragments_.data(),
                   fragments_.data(), stages_for(dimensions_), block);
    } else {
        gpu.launch(scoring_ == Scoring::absolutes ? subtract_tiles<Norm::l1> : subtract_tiles<Norm::l2>,
                   {grid, subtracting_threads}, queries.elements_.data(), elements_.data(), dimensions_,
                   block);
    }
}

}  // namespace shoal::spatial
