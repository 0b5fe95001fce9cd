// A block of four warps scores a tile of 128 rows by 128 columns, each warp a quarter in its registers. The
// biases are the accumulators' first values, so all that is left to do at the end is to gather signs.
//
// Vectors are packed as mma.m16n8k16 wants them (PTX ISA, "Matrix Fragments"). A fragment is 16 slots by 16
// dimensions, of which lane 4g + t holds these pairs of float16 values in a uint4:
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

// step() adds 16 dimensions to the scores of a warp's quarter, whose fragments are `rows` and `columns`.
struct DotProduct {
    static constexpr int resident_blocks = 2;

    __device__ static void step(Scores& scores, const uint4* rows, const uint4* columns, unsigned lane) {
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
};

// Tensor cores cannot take absolute values, so each lane reads all 16 dimensions of its own scores.
struct Manhattan {
    static constexpr int resident_blocks = 2;

    __device__ static float4 widen(unsigned low, unsigned high) {
        const auto half_at = [](unsigned bits) {
            return __half2float(__ushort_as_half(static_cast<unsigned short>(bits)));
        };
        return {half_at(low), half_at(low >> 16), half_at(high), half_at(high >> 16)};
    }

    __device__ static void subtract(float& score, float4 a, float4 b) {
        score = score - fabsf(a.x - b.x) - fabsf(a.y - b.y) - fabsf(a.z - b.z) - fabsf(a.w - b.w);
    }

    __device__ static void step(Scores& scores, const uint4* rows, const uint4* columns, unsigned lane) {
#pragma unroll 1
        for (unsigned t = 0; t < 4; ++t) {
            float4 a[warp_fragments][2];
#pragma unroll
            for (unsigned m = 0; m < warp_fragments; ++m) {
                const uint4 pairs = rows[m * warp_size + lane / 4 * 4 + t];
                a[m][0] = widen(pairs.x, pairs.z);
                a[m][1] = widen(pairs.y, pairs.w);
            }
#pragma unroll
            for (unsigned i = 0; i < 2 * warp_fragments; ++i) {
                const unsigned n = i / 2;
                const unsigned c = i % 2;
                const uint4 pairs = columns[n * warp_size + (lane % 4 * 2 + c) * 4 + t];
                const float4 b[2] = {widen(pairs.x, pairs.z), widen(pairs.y, pairs.w)};
#pragma unroll
                for (unsigned r = 0; r < 2 * warp_fragments; ++r) {
                    subtract(scores[r / 2][2 * n][r % 2][c], a[r / 2][r % 2], b[0]);
                    subtract(scores[r / 2][2 * n + 1][r % 2][c], a[r / 2][r % 2], b[1]);
                }
            }
        }
    }
};

template <class Product>
__global__ void __launch_bounds__(threads, Product::resident_blocks)
    score_tiles(const uint4* __restrict__ row_fragments, const uint4* __restrict__ column_fragments,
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
            Product::step(scores, rows + row_half * warp_fragments * warp_size,
                          rows + stage_size + column_half * warp_fragments * warp_size, lane);
        }
    }

    // Each lane shifts the sign bits of its 16 scores in a row into its quarter of that row's word.
#pragma unroll
    for (unsigned r = 0; r < 2 * warp_fragments; ++r) {
        unsigned signs = 0;
#pragma unroll
        for (int bit = 4 * warp_fragments - 1; bit >= 0; --bit) {
            signs = __funnelshift_l(__float_as_uint(scores[r / 2][bit / 2][r % 2][bit % 2]), signs, 1);
        }
        reinterpret_cast<std::uint16_t*>(&block.word(first_row + 8 * r, blockIdx.x, column_half))[lane % 4] =
            static_cast<std::uint16_t>(~signs);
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
            const __half h = __float2half_rn(Filter<Gpu>::round(sketch.element(row, unit, d + i)));
            bits |= unsigned{__half_as_ushort(h)} << 16 * i;
        }
        return bits;
    };
    fragments[(std::size_t{blockIdx.x} * stages + blockIdx.y) * stage_size + threadIdx.x] = {
        pair_at(slot, dimension), pair_at(slot + 8, dimension), pair_at(slot, dimension + 8),
        pair_at(slot + 8, dimension + 8)};
}

}  // namespace

Filter<Gpu>::Filter(Gpu& gpu, const Sketch& sketch)
    : norm_(filter_norm(sketch.metric)),
      stages_(static_cast<Index>(divide_up(sketch.filtered_dimensions, stage_steps * fragment_side))),
      fragments_(std::size_t{PairBlock::tiles_in(sketch.slots)} * stages_ * stage_size) {
    gpu.launch(pack_stages, {dim3(PairBlock::tiles_in(sketch.slots), stages_), stage_size}, sketch, stages_,
               fragments_.data());
}

Index Filter<Gpu>::side() const {
    return stages_ <= 32 ? 16384 : 4096;
}

void Filter<Gpu>::score(Gpu& gpu, const Filter& queries, const PairBlock& block) const {
    assert(queries.norm_ == norm_ && queries.stages_ == stages_);
    gpu.launch(norm_ == Norm::l1 ? score_tiles<Manhattan> : score_tiles<DotProduct>,
               {dim3(block.width, PairBlock::tiles_in(block.rows)), threads, shared_bytes},
               queries.fragments_.data(), fragments_.data(), stages_, block);
}

}  // namespace shoal::spatial
