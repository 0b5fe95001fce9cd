// Finds each vector's distance to its k-th nearest in a VectorIndex.
//
// For a small k, each vector lists its nearest. For a large k, most of them are counted and never measured:
// a few passes of the filter find a *radius* that holds a little fewer than k. The pairs that are surely
// within it are then counted, and only the nearest of the others are listed.
#pragma once

#include "spatial/points/point_tree.hpp"
#include "spatial/rank_bracket.hpp"
#include "spatial/vectors/vector_neighbours.hpp"

namespace shoal::spatial {

// The arguments are the lists, and the range of the queries' slots that they are for.
using UseLists = FunctionRef<void(NeighbourLists, Index, Index)>;

// Makes an empty list for each query, a batch at a time so that they take bounded memory. A list has `most`
// places, or else as many as `sizes` has for its row.
template <class Device>
void for_each_batch_of_lists(Device& device, Sketch queries, Index most, const Index* sizes, UseLists use) {
    constexpr std::size_t most_pairs = std::size_t{1} << 23;
    const Index batch = PairBlock::padded(static_cast<Index>(divide_up(most_pairs, most)));
    for (Index begin = 0; begin < queries.slots; begin += batch) {
        device.job().enter("finding nearest rows", begin, queries.slots);
        const Index count = std::min(batch, queries.slots - begin);
        auto starts = filled(device, queries.points.rows + 1, std::uint64_t{0});
        std::uint64_t* start = starts.data();
        device.for_each(count, [=] SHOAL_HD(std::size_t i) {
            const Index row = queries.rows[begin + i];
            start[row] = sizes == nullptr ? most : sizes[row];
        });
        auto distances = filled(device, device.exclusive_scan(starts), infinity);
        auto rows = filled(device, distances.size(), no_index);
        use({{most, infinity, true, false}, starts.data(), distances.data(), rows.data()}, begin,
            begin + count);
    }
}

// Lists the k nearest other rows of each query. The queries and the index are slots of the same vectors.
template <class Device>
void list_nearest(Device& device, VectorIndex<Device>& queries, VectorIndex<Device>& index, Index k,
                  UseLists use) {
    for_each_batch_of_lists(device, queries.sketch, k, nullptr,
                            [&](NeighbourLists lists, Index begin, Index end) {
                                sweep_vectors(device, queries, index, begin, end,
                                              FillingSearch{queries.sketch, index.sketch, lists, false});
                                use(lists, begin, end);
                            });
}

// This asks for the k-th nearest row. A row's own copies count as at most k - 1 of them.
struct Rank {
    Index k;
    Weights copies;

    SHOAL_HD Index others(Index row) const {
        return k - static_cast<Index>(std::min<std::uint64_t>(copies[row], k - 1));
    }

    // Returns the distance at which a sorted list has reached `wanted` rows, or -1 if it is too short.
    SHOAL_HD double distance_in(NeighbourHeap list, Index wanted) const {
        std::uint64_t count = 0;
        for (Index i = 0; i < list.size && list.rows[i] != no_index; ++i) {
            count += copies[list.rows[i]];
            if (count >= wanted) return list.distances[i];
        }
        return -1;
    }
};

// Returns true if counting is cheaper than listing.
template <class Device>
bool counting_pays(Device& device, const VectorIndex<Device>& index, Index k) {
    constexpr Index longest_list = 128;
    // Listing one neighbour costs about as much as scoring this many pairs in all passes of a count.
    constexpr double pairs_per_neighbour = 64;
    return k > longest_list && index.size() > longest_list &&
           share_of_tiles_within(device, index.sorted(), 0) * index.size() < pairs_per_neighbour * k;
}

// Counts the rows that the passed pairs of a block stand for, but not a query's own.
struct Tally {
    const Index* index_rows;
    const Index* own_slots;  // This is each query's slot in the index.
    Weights copies;
    // This has a word for each group, with the bits of the slots that have copies.
    const std::uint64_t* stacks;
    Index* counts;  // This has one for each row.
};

// Adds the passed pairs of a block to the counts, and clears them in `cleared`, which is the same block or
// has the same shape.
template <class Device>
void count_passed(Device& device, Tally tally, PairBlock block, PairBlock cleared) {
    const auto count_band = [=] SHOAL_HD(Index band) {
        const Index row = band * lanes::count;
        const lanes::Mask rows = lanes::first(block.rows - row);
        lanes::Each<Index> sums;
        for (Index i = 0; i < block.width * PairBlock::tile_groups; ++i) {
            const Index step = i / PairBlock::tile_groups;
            const Index half = i % PairBlock::tile_groups;
            const Index group = block.column_tile(row, step) * PairBlock::tile_groups + half;
            lanes::each(rows & block.scored_rows(band, step), [&](Index lane) {
                const std::uint64_t word = block.word(row + lane, step, half) & block.bits;
                if (word == 0) return;
                cleared.word(row + lane, step, half) &= ~word;
                const Index own = tally.own_slots[block.first_row + row + lane];
                std::uint64_t special = own / PairBlock::group == group ? word : word & tally.stacks[group];
                sums[lane] += bit_count(word & ~special);
                for (; special != 0; special &= special - 1) {
                    const Index other =
                        group * PairBlock::group + Filter<Device>::column_of(lowest_bit(special));
                    if (other != own) sums[lane] += static_cast<Index>(tally.copies[tally.index_rows[other]]);
                }
            });
        }
        lanes::each(rows, [&](Index lane) {
            tally.counts[tally.index_rows[tally.own_slots[block.first_row + row + lane]]] += sums[lane];
        });
    };
    lanes::for_each_group(device, block.bands(), count_band, 4);
}

// This is a Search that measures nothing. Its bounds are the guesses.
struct GuessSearch {
    static constexpr bool bound_shrinks = false;

    const Index* rows;
    const RankBracket* brackets;

    SHOAL_HD double bound(Index slot) const { return brackets[rows[slot]].guess; }
    SHOAL_HD static bool wants(Index /*slot*/, Index /*other*/) { return false; }
    SHOAL_HD static void take(Index /*slot*/, Index /*other*/, double /*distance*/) {}
};

// This fills the lists, and always reaches as far as the radius.
struct RimSearch {
    static constexpr bool bound_shrinks = true;

    FillingSearch filling;
    const double* radii;

    SHOAL_HD double bound(Index slot) const {
        return std::max(filling.bound(slot), radii[filling.queries.rows[slot]]);
    }
    SHOAL_HD bool wants(Index slot, Index other) const {
        return !filling.lists.is_empty(filling.queries.rows[slot]) && filling.wants(slot, other);
    }
    SHOAL_HD void take(Index slot, Index other, double distance) const {
        filling.take(slot, other, distance);
    }
};

// The arrays have an element for each row. The steps are public because nvcc asks that of a function with a
// loop body.
template <class Device>
class KDistanceCounter {
public:
    KDistanceCounter(Device& device, VectorIndex<Device>& index, Rank rank)
        : device_(device),
          index_(index),
          rank_(rank),
          radii_(filled(device, index.sketch.points.rows, search_is_over)),
          ceilings_(filled(device, radii_.size(), infinity)),
          sizes_(filled(device, radii_.size(), Index{0})),
          counts_(radii_.size()),
          stacks_(mark_stacks(device, index.sketch, rank.copies)) {}

    static ArrayOn<Device, std::uint64_t> mark_stacks(Device& device, Sketch sketch, Weights copies) {
        const std::size_t groups = PairBlock::padded(sketch.slots) / PairBlock::group;
        return tabulate<std::uint64_t>(device, groups, [=] SHOAL_HD(std::size_t group) {
            std::uint64_t word = 0;
            for (Index bit = 0; bit < PairBlock::group; ++bit) {
                const std::size_t slot = group * PairBlock::group + Filter<Device>::column_of(bit);
                if (slot < sketch.slots && copies[sketch.rows[slot]] > 1) word |= std::uint64_t{1} << bit;
            }
            return word;
        });
    }

    // Takes the first guesses from a sample, of which each row has about 16 within its k-distance.
    ArrayOn<Device, RankBracket> guess_from_sample() {
        constexpr Index listed = 16;
        const Index stride = std::min(rank_.k / listed, index_.size() / (listed + 1));
        const auto slots = tabulate<Index>(device_, index_.size() / stride, [=] SHOAL_HD(std::size_t i) {
            // Equal steps could fall in with a period of the rows.
            return static_cast<Index>(i * stride + hash_with(i, 0) % stride);
        });
        auto sample = select_slots(device_, index_.sorted(), {slots.data(), slots.size()});
        ArrayOn<Device, RankBracket> brackets(radii_.size());
        RankBracket* bracket = brackets.data();
        const Index* rows = index_.sketch.rows;
        list_nearest(device_, index_, sample, listed, [&](NeighbourLists lists, Index begin, Index end) {
            const auto guess = [=] SHOAL_HD(std::size_t i) {
                const NeighbourHeap list = lists.heap(rows[begin + i]);
                list.sort();
                const double far = list.distances[list.size - 1];
                const double near = list.distances[list.size / 4 - 1];
                const double exponent = near > 0 && near < far ? std::log(4.0) / std::log(far / near) : 1;
                bracket[rows[begin + i]] = {.high = infinity, .guess = far, .exponent = exponent};
            };
            device_.for_each(end - begin, guess, 64);
        });
        return brackets;
    }

    // Gives each row a radius that holds too few rows, unless it finds none.
    void find_radii() {
        // Where distances tie, no radius comes close.
        constexpr int most_rounds = 10;
        auto brackets = guess_from_sample();
        RankBracket* bracket = brackets.data();
        const Rank rank = rank_;
        const Index slack = 24 + rank.k / 128;
        double* radius = radii_.data();
        double* ceiling = ceilings_.data();
        const Index* count = counts_.data();
        const Index* rows = index_.sketch.rows;
        for (int round = 1; round <= most_rounds; ++round) {
            const auto open = indices_where(device_, index_.size(), [=] SHOAL_HD(std::size_t slot) {
                const Index row = rows[slot];
                return rank.others(row) > slack && (round == 1 || bracket[row].low < bracket[row].high);
            });
            if (open.empty()) return;
            device_.job().enter("counting nearest rows", index_.size() - open.size(), index_.size());
            auto queries = select_slots(device_, index_.sorted(), {open.data(), open.size()});
            const Index* query_rows = queries.sketch.rows;
            const Tally tally = begin_tally({open.data(), open.size()});
            const auto sift = [&](const PairBlock& block) { count_passed(device_, tally, block, block); };
            sweep_vectors(device_, queries, index_, 0, queries.size(), GuessSearch{query_rows, bracket},
                          nullptr, Sift(sift));
            device_.for_each(open.size(), [=] SHOAL_HD(std::size_t query) {
                const Index row = query_rows[query];
                const Index wanted = rank.others(row);
                RankBracket& own = bracket[row];
                const double guess = own.guess;
                (count[row] < wanted ? own.low : own.high) = guess;
                // Between two groups the count stands still, and only longer steps get across.
                if (round > 1 && 4 * std::abs(count[row] + 1 - own.count) < std::abs(wanted - own.count))
                    own.exponent /= 4;
                own.guess_again(count[row] + 1.0, wanted - slack / 2.0, round);
                if (count[row] >= wanted) return;
                radius[row] = guess;
                if (wanted - count[row] > slack) return;
                own.high = own.low;
                const double beyond = guess * std::pow(1.2 * wanted / (count[row] + 1), 1 / own.exponent);
                if (beyond > guess) ceiling[row] = beyond;
            });
        }
    }

    // Sets the distance of those of the slots whose lists turn out long enough, and lengthens the others. All
    // lists start with no places, so the first call only counts.
    void list_rims(std::span<const Index> slots, double* distance) {
        auto queries = select_slots(device_, index_.sorted(), slots);
        const Sketch sketch = queries.sketch;
        const Rounded* rounded = queries.rounded.data();
        const double* radius = radii_.data();
        double* ceiling = ceilings_.data();
        Index* size = sizes_.data();
        const Index longest = index_.size() - 1;
        auto row_biases = filled(device_, PairBlock::padded(sketch.slots), Biases::never);
        float* row_bias = row_biases.data();
        device_.for_each(sketch.slots, [=] SHOAL_HD(std::size_t slot) {
            const Index row = sketch.rows[slot];
            if (radius[row] >= 0)
                row_bias[slot] = Biases::of_row(sketch, rounded[slot], radius[row], Bound::inner);
        });
        const Index most = device_.reduce(
            sketch.slots, Index{1}, [=] SHOAL_HD(std::size_t slot) { return size[sketch.rows[slot]]; },
            [] SHOAL_HD(Index a, Index b) { return a > b ? a : b; });
        const Rounded* columns = index_.rounded.data();
        const Index indexed = index_.size();
        const auto column_biases =
            tabulate<float>(device_, PairBlock::padded(indexed), [=] SHOAL_HD(std::size_t slot) {
                return slot < indexed ? Biases::of_column(sketch, columns[slot], Bound::inner)
                                      : float{Biases::never};
            });

        const Tally tally = begin_tally(slots);
        ArrayOn<Device, std::uint64_t> words;
        const auto sift = [&](const PairBlock& block) {
            PairBlock inner = block;
            inner.row_biases = row_bias;
            inner.column_biases = column_biases.data();
            inner.words = make_room(
                words, std::size_t{PairBlock::padded(block.rows)} * block.width * PairBlock::tile_groups);
            index_.filter.score(device_, queries.filter, inner);
            count_passed(device_, tally, inner, block);
        };
        const Rank rank = rank_;
        for_each_batch_of_lists(
            device_, sketch, most, size, [&](NeighbourLists lists, Index begin, Index end) {
                device_.for_each(end - begin, [=] SHOAL_HD(std::size_t i) {
                    lists.heap(sketch.rows[begin + i]).clear(ceiling[sketch.rows[begin + i]]);
                });
                const RimSearch search{{sketch, index_.sketch, lists, false}, radius};
                sweep_vectors(device_, queries, index_, begin, end, search, nullptr, Sift(sift));
                const auto settle = [=] SHOAL_HD(std::size_t i) {
                    const Index row = sketch.rows[begin + i];
                    const NeighbourHeap list = lists.heap(row);
                    if (list.size > 0) {
                        list.sort();
                        ceiling[row] = infinity;
                    }
                    const Index lacking = rank.others(row) - tally.counts[row];
                    size[row] = std::max(size[row], std::min(lacking, longest));
                    distance[row] = rank.distance_in(list, lacking);
                };
                device_.for_each(end - begin, settle, 16);
            });
    }

    Tally begin_tally(std::span<const Index> slots) {
        const Tally tally{index_.sketch.rows, slots.data(), rank_.copies, stacks_.data(), counts_.data()};
        device_.for_each(slots.size(),
                         [=] SHOAL_HD(std::size_t i) { tally.counts[tally.index_rows[slots[i]]] = 0; });
        return tally;
    }

private:
    Device& device_;
    VectorIndex<Device>& index_;
    Rank rank_;
    ArrayOn<Device, double> radii_;     // A negative radius holds nothing.
    ArrayOn<Device, double> ceilings_;  // Each is probably beyond the k-distance.
    ArrayOn<Device, Index> sizes_;      // These are the lengths of the lists.
    ArrayOn<Device, Index> counts_;
    ArrayOn<Device, std::uint64_t> stacks_;
};

// Sets distance[row] to the reduced k-distance of each indexed row. There must be k rows, and over 16 slots.
template <class Device>
void count_k_distances(Device& device, VectorIndex<Device>& index, Rank rank, double* distance) {
    // The inner bound holds only if the filter sees whole vectors.
    assert(index.sketch.filtered_dimensions == index.sketch.points.dimensions);
    KDistanceCounter<Device> counter(device, index, rank);
    counter.find_radii();
    const Index* rows = index.sketch.rows;
    for (auto open = indices(device, index.size()); !open.empty();) {
        counter.list_rims({open.data(), open.size()}, distance);
        open = indices_where(device, index.size(),
                             [=] SHOAL_HD(std::size_t slot) { return distance[rows[slot]] < 0; });
    }
}

template <class Device>
void measure_k_distances(Device& device, VectorIndex<Device>& index, Index k, double* distance) {
    assert(k >= 2);
    if (k > index.size()) return;
    if (counting_pays(device, index, k)) return count_k_distances(device, index, {k, {}}, distance);
    const Index* rows = index.sketch.rows;
    list_nearest(device, index, index, k - 1, [&](NeighbourLists lists, Index begin, Index end) {
        device.for_each(end - begin, [=] SHOAL_HD(std::size_t i) {
            distance[rows[begin + i]] = lists.heap(rows[begin + i]).farthest().reduced;
        });
    });
}

}  // namespace shoal::spatial
