// A tiled matrix product in Real or Max. It advances the sweeps of large dense models, and counts their
// transitions.
#pragma once

#include "engines/hmm/sweep/chain.cuh"
#include "engines/hmm/sweep/fragment.cuh"

namespace shoal::hmm {

// An operand has a vector for each row, or each column, of the result. The product sums along their depth.
struct RowsOperand {
    static constexpr bool is_depth_contiguous = true;
    const double* values;
    unsigned stride;
    __device__ const double* start(unsigned vector) const { return values + std::size_t{vector} * stride; }
    __device__ static std::size_t depth_stride() { return 1; }
};

struct ColumnsOperand {
    static constexpr bool is_depth_contiguous = false;
    const double* values;
    std::size_t stride;
    __device__ const double* start(unsigned vector) const { return values + vector; }
    __device__ std::size_t depth_stride() const { return stride; }
};

struct PanelsOperand {
    static constexpr bool is_depth_contiguous = false;
    const double* values;
    unsigned states;
    __device__ const double* start(unsigned vector) const {
        return values + Transitions::panel_position(states, 0, vector);
    }
    __device__ static std::size_t depth_stride() { return Transitions::panel_width; }
};

// A small result has too few tiles to fill the card, so the depth is cut into parts that the caller adds up.
struct ProductShape {
    static constexpr unsigned tile = 64;
    static constexpr unsigned tile_depth = 16;
    static constexpr unsigned threads = 256;
    static constexpr unsigned blocks_per_multiprocessor = 2;

    unsigned rows;
    unsigned columns;
    unsigned depth;
    unsigned part_depth;

    static ProductShape of(const Gpu& gpu, std::size_t rows, std::size_t columns, std::size_t depth,
                           std::size_t most_parts) {
        const std::size_t tiles = divide_up(rows, tile) * divide_up(columns, tile);
        const std::size_t room =
            std::size_t{blocks_per_multiprocessor} * gpu.properties().multiProcessorCount;
        const std::size_t parts = std::clamp<std::size_t>(room / tiles, 1, most_parts);
        return {static_cast<unsigned>(rows), static_cast<unsigned>(columns), static_cast<unsigned>(depth),
                static_cast<unsigned>(divide_up(depth, parts * tile_depth) * tile_depth)};
    }

    SHOAL_HD unsigned parts() const { return (depth + part_depth - 1) / part_depth; }
    SHOAL_HD std::size_t part_size() const { return std::size_t{rows} * columns; }
    LaunchShape launch() const {
        return {dim3(static_cast<unsigned>(divide_up(rows, tile)),
                     static_cast<unsigned>(divide_up(columns, tile)), parts()),
                threads};
    }
};

// A tile of an operand in shared memory, oriented as the operand is. The padding lets a warp read four depths
// of four vectors without a bank conflict.
template <class Operand>
struct alignas(16) Tile {
    static constexpr bool by_vector = Operand::is_depth_contiguous;
    static constexpr unsigned stride = (by_vector ? ProductShape::tile_depth : ProductShape::tile) + 4;

    double values[(by_vector ? ProductShape::tile : ProductShape::tile_depth) * stride];

    __device__ double& at(unsigned vector, unsigned depth) {
        return values[by_vector ? vector * stride + depth : depth * stride + vector];
    }
    // Returns an element together with its neighbour in memory.
    __device__ double2 pair_at(unsigned vector, unsigned depth) {
        return reinterpret_cast<double2&>(at(vector, depth));
    }
};

// Carries an operand's tiles to shared memory by way of registers, so that the next is on its way while the
// block works on this one. A warp reads whole cache lines.
template <class S, class Operand>
class TileLoader {
public:
    __device__ TileLoader(Operand operand, unsigned first_vector, unsigned vectors)
        : operand_(operand),
          start_(operand.start(first_vector + my_vector(0))),
          vectors_left_(vectors - first_vector) {}

    __device__ void fetch(unsigned first_depth, unsigned end_depth) {
        const double* from = start_ + (first_depth + my_depth(0)) * operand_.depth_stride();
#pragma unroll
        for (unsigned i = 0; i < count; ++i) {
            const bool exists = my_vector(i) < vectors_left_ && first_depth + my_depth(i) < end_depth;
            held_[i] = exists ? from[i * element_stride()] : S::zero;
        }
    }

    __device__ void store(Tile<Operand>& tile) const {
#pragma unroll
        for (unsigned i = 0; i < count; ++i) tile.at(my_vector(i), my_depth(i)) = held_[i];
    }

private:
    using Shape = ProductShape;
    static constexpr bool by_vector = Operand::is_depth_contiguous;
    static constexpr unsigned count = Shape::tile * Shape::tile_depth / Shape::threads;
    static constexpr unsigned depths_at_once = by_vector ? Shape::tile_depth : Shape::tile_depth / count;
    static constexpr unsigned vectors_at_once = Shape::threads / depths_at_once;

    __device__ static unsigned my_depth(unsigned i) {
        return threadIdx.x % depths_at_once + (by_vector ? 0 : i * depths_at_once);
    }
    __device__ static unsigned my_vector(unsigned i) {
        return threadIdx.x / depths_at_once + (by_vector ? i * vectors_at_once : 0);
    }
    // Returns the distance in memory from one of a thread's elements to the next.
    __device__ std::size_t element_stride() const {
        return by_vector ? operand_.start(vectors_at_once) - operand_.start(0)
                         : depths_at_once * operand_.depth_stride();
    }

    Operand operand_;
    const double* start_;
    unsigned vectors_left_;
    double held_[count];
};

// Accumulates one thread's share of a tile of results.
template <class S>
struct TileSums;

// A warp has 2 x 2 fragments.
template <>
struct TileSums<Real> {
    Fragment fragments[4];

    __device__ static unsigned row(unsigned i) {
        return (threadIdx.x / warp_size % 2 * 2 + i / 2) * Fragment::rows;
    }
    __device__ static unsigned column(unsigned i) {
        return (threadIdx.x / warp_size / 2 * 2 + i % 2) * Fragment::columns;
    }

    template <class Left, class Right>
    __device__ void add(Tile<Left>& left, Tile<Right>& right) {
#pragma unroll
        for (unsigned depth = 0; depth < ProductShape::tile_depth; depth += Fragment::depth) {
            const auto mine = [&](auto& tile, unsigned first) {
                return tile.at(first + Fragment::group(), depth + Fragment::member());
            };
            const double uppers[] = {mine(left, row(0)), mine(left, row(2))};
            const double lowers[] = {mine(left, row(0) + Fragment::rows / 2),
                                     mine(left, row(2) + Fragment::rows / 2)};
            const double rights[] = {mine(right, column(0)), mine(right, column(1))};
#pragma unroll
            for (unsigned i = 0; i < 4; ++i) fragments[i].add(uppers[i / 2], lowers[i / 2], rights[i % 2]);
        }
    }

    __device__ void write(unsigned first_row, unsigned first_column, PairWriter to) const {
#pragma unroll
        for (unsigned i = 0; i < 4; ++i)
            fragments[i].for_pairs(first_row + row(i), first_column + column(i), to);
    }
};

// A thread has 4 rows of 2 pairs, and a warp 4 x 8 threads, so that each 16-byte load from shared memory
// serves many lanes and meets no bank conflict.
template <>
struct TileSums<Max> {
    double2 best[4][2];

    __device__ TileSums() {
#pragma unroll
        for (unsigned i = 0; i < 8; ++i) best[i / 2][i % 2] = {Max::zero, Max::zero};
    }

    __device__ static unsigned row(unsigned i) {
        return i * (ProductShape::tile / 4) + threadIdx.x / warp_size / 2 * 4 + threadIdx.x % warp_size / 8;
    }
    __device__ static unsigned column(unsigned i) {
        return i * (ProductShape::tile / 2) + 2 * (threadIdx.x / warp_size % 2 * 8 + threadIdx.x % 8);
    }

    __device__ void add(Tile<RowsOperand>& left, Tile<PanelsOperand>& right) {
#pragma unroll
        for (unsigned d = 0; d < ProductShape::tile_depth; d += 2) {
            const double2 nearer[] = {right.pair_at(column(0), d), right.pair_at(column(1), d)};
            const double2 deeper[] = {right.pair_at(column(0), d + 1), right.pair_at(column(1), d + 1)};
#pragma unroll
            for (unsigned i = 0; i < 4; ++i) {
                const double2 scores = left.pair_at(row(i), d);
#pragma unroll
                for (unsigned j = 0; j < 2; ++j) {
                    keep_better(scores.x, nearer[j], best[i][j]);
                    keep_better(scores.y, deeper[j], best[i][j]);
                }
            }
        }
    }

    __device__ static void keep_better(double score, double2 weights, double2& pair) {
        pair = {Max::multiply_add(score, weights.x, pair.x), Max::multiply_add(score, weights.y, pair.y)};
    }

    __device__ void write(unsigned first_row, unsigned first_column, PairWriter to) const {
#pragma unroll
        for (unsigned i = 0; i < 8; ++i)
            to(first_row + row(i / 2), first_column + column(i % 2), best[i / 2][i % 2]);
    }
};

// Writes parts[part][row][column].
template <class S, class Left, class Right>
__global__ void __launch_bounds__(ProductShape::threads, ProductShape::blocks_per_multiprocessor)
    multiply(ProductShape shape, Left left, Right right, double* parts) {
    constexpr unsigned tile_depth = ProductShape::tile_depth;
    __shared__ Tile<Left> left_tiles[2];
    __shared__ Tile<Right> right_tiles[2];
    const unsigned first_row = blockIdx.x * ProductShape::tile;
    const unsigned first_column = blockIdx.y * ProductShape::tile;
    const unsigned begin = blockIdx.z * shape.part_depth;
    const unsigned end = min(shape.depth, begin + shape.part_depth);
    TileLoader<S, Left> left_loader(left, first_row, shape.rows);
    TileLoader<S, Right> right_loader(right, first_column, shape.columns);
    TileSums<S> sums;

    await_previous_kernel();
    left_loader.fetch(begin, end);
    right_loader.fetch(begin, end);
    for (unsigned depth = begin, turn = 0; depth < end; depth += tile_depth, turn ^= 1) {
        // These tiles were last read two turns ago, and a barrier lies between.
        left_loader.store(left_tiles[turn]);
        right_loader.store(right_tiles[turn]);
        __syncthreads();
        left_loader.fetch(depth + tile_depth, end);
        right_loader.fetch(depth + tile_depth, end);
        sums.add(left_tiles[turn], right_tiles[turn]);
    }
    sums.write(first_row, first_column, {parts + blockIdx.z * shape.part_size(), shape.rows, shape.columns});
}

}  // namespace shoal::hmm
