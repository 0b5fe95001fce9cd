// Places samples along the parts of a, and finds the edges of b that are near them. Consecutive samples are
// near the same edges, so a block of them shares one search.
#pragma once

#include "engines/lines/model.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::lines {

// On a GPU, this is one warp.
inline constexpr Index block_samples = 32;

// The samples and the blocks of all parts are numbered through. Each array ends with the total.
struct SamplePlan {
    // Throws if max_distance would need too many samples.
    static SamplePlan of(Cpu& cpu, const LineMatchRequest& request, const MatchLimits& limits);

    Vector<std::uint64_t> first_samples;
    Vector<std::uint64_t> first_blocks;
    double piece_length;  // An edge of b is indexed in pieces that are no longer than this.
    double max_tests;     // This many tests of a sample against an edge are in proportion to the input.
};

[[noreturn]] void reject_crowding(const LineMatchRequest& request);

// The samples of a part lie in the middles of `count` equal steps.
struct PartSamples {
    SHOAL_HD double along(Index sample) const { return (sample + 0.5) * step; }

    LinePart part;
    std::uint64_t first;
    Index count;
    double step;
};

// These are the samples from `begin` up to `end` of one part.
struct SampleBlock {
    PartSamples samples;
    Index begin;
    Index end;

    SHOAL_HD Index size() const { return end - begin; }
};

// A loop body captures this to use a SamplePlan.
struct SamplesView {
    LinesView a;
    const std::uint64_t* first_samples;
    const std::uint64_t* first_blocks;
    const Index* part_of_block;

    SHOAL_HD PartSamples of_part(std::size_t part) const {
        const auto count = static_cast<Index>(first_samples[part + 1] - first_samples[part]);
        return {a.parts[part], first_samples[part], count, count > 0 ? a.parts[part].length / count : 0};
    }

    SHOAL_HD SampleBlock block(std::size_t block) const {
        const Index part = part_of_block[block];
        const PartSamples samples = of_part(part);
        const Index begin = static_cast<Index>(block - first_blocks[part]) * block_samples;
        return {samples, begin, std::min(begin + block_samples, samples.count)};
    }

    SHOAL_HD geometry::Box<3> box_around(const SampleBlock& block, double margin) const {
        const LinePart& part = block.samples.part;
        const double from = block.samples.along(block.begin);
        const double to = block.samples.along(block.end - 1);
        geometry::Box<3> box = box_of(a.place(part, from));
        box.include(box_of(a.place(part, to)));
        for (const LineVertex* vertex = a.edge_at(part, from) + 1; vertex->along < to; ++vertex)
            box.include(box_of(vertex->position));
        // The second term covers rounding, so that no edge at exactly D is missed.
        return box.widened(margin +
                           0x1p-44 * (margin + part.length + length(a.vertices[part.first].position)));
    }
};

template <class Device>
ArrayOn<Device, Index> parts_of_blocks(Device& device, const std::uint64_t* first_blocks, std::size_t parts,
                                       std::size_t blocks) {
    ArrayOn<Device, Index> result(blocks);
    Index* part = result.data();
    device.for_each(parts, [=] SHOAL_HD(std::size_t i) {
        for (std::uint64_t block = first_blocks[i]; block < first_blocks[i + 1]; ++block)
            part[block] = static_cast<Index>(i);
    });
    return result;
}

// An edge is known by its first vertex. A long one has several leaves, since one box would bound it badly.
template <class Device>
struct EdgeTree {
    spatial::BoxTree<Device, 3> tree;
    ArrayOn<Device, Index> edge_of_leaf;
};

template <class Device>
EdgeTree<Device> index_pieces(Device& device, std::span<const LineVertex> vertices, double piece_length) {
    device.job().enter("indexing lines");
    auto starts = tabulate<Index>(device, vertices.size() + 1, [=] SHOAL_HD(std::size_t i) {
        if (i + 1 >= vertices.size() || vertices[i].part != vertices[i + 1].part) return Index{0};
        return static_cast<Index>(std::ceil((vertices[i + 1].along - vertices[i].along) / piece_length));
    });
    const std::size_t pieces = device.exclusive_scan(starts);
    const Index* start = starts.data();

    ArrayOn<Device, geometry::Box<3>> boxes(pieces);
    ArrayOn<Device, Index> edges(pieces);
    geometry::Box<3>* box = boxes.data();
    Index* edge = edges.data();
    device.for_each(vertices.size(), [=] SHOAL_HD(std::size_t i) {
        const Index count = start[i + 1] - start[i];
        const auto end_of = [&](Index piece) {
            const double share = static_cast<double>(piece) / count;
            return box_of((1 - share) * vertices[i].position + share * vertices[i + 1].position);
        };
        for (Index piece = 0; piece < count; ++piece) {
            box[start[i] + piece] = end_of(piece);
            box[start[i] + piece].include(end_of(piece + 1));
            edge[start[i] + piece] = static_cast<Index>(i);
        }
    });
    spatial::BoxTree<Device, 3> tree(device, {box, pieces});
    auto edge_of_leaf = gather(device, edge, tree.order());
    return {std::move(tree), std::move(edge_of_leaf)};
}

// A loop body captures this to find the leaves near a block.
struct EdgeSearch {
    SamplesView samples;
    spatial::BoxTreeView<3> tree;
    const Index* edge_of_leaf;
    double max_distance;

    // Calls visit(begin, end) for ranges of leaves. A node that is wholly in reach is not entered.
    template <class Visit>
    SHOAL_HD void operator()(std::size_t block, Visit visit) const {
        const geometry::Box<3> reach = samples.box_around(samples.block(block), max_distance);
        const auto enter = [&](const geometry::Box<3>& node, spatial::BoxTreeView<3>::Range leaves) {
            if (!node.meets(reach)) return false;
            if (!reach.covers(node) && leaves.end - leaves.begin > 1) return true;
            visit(leaves.begin, leaves.end);
            return false;
        };
        tree.search(enter, [](Index /*leaf*/) { return true; });
    }

    SHOAL_HD std::uint64_t count(std::size_t block) const {
        std::uint64_t leaves = 0;
        (*this)(block, [&](Index begin, Index end) { leaves += end - begin; });
        return leaves;
    }
};

// Refuses a job that is far too crowded, judging by evenly spread blocks. No few of them can decide that.
template <class Device>
void check_crowding(Device& device, const LineMatchRequest& request, const SamplePlan& plan,
                    EdgeSearch search) {
    constexpr std::size_t trials = 256;
    constexpr std::size_t decisive = 32;
    const std::size_t stride = plan.first_blocks.back() / trials;
    if (stride < 2) return;
    const auto share =
        static_cast<std::uint64_t>(2 * plan.max_tests / static_cast<double>(stride * decisive));
    const auto run_trial = [=] SHOAL_HD(std::size_t i) {
        return std::min(search.count(i * stride) * search.samples.block(i * stride).size(), share);
    };
    auto results = tabulate<std::uint64_t>(device, trials, run_trial, 1);
    if (device.exclusive_scan(results) >= decisive * share) reject_crowding(request);
}

// Returns where the edges of each block begin if all are listed in order, and then their total.
template <class Device>
ArrayOn<Device, std::uint64_t> count_near_edges(Device& device, const LineMatchRequest& request,
                                                const SamplePlan& plan, EdgeSearch search) {
    device.job().enter("finding near lines");
    check_crowding(device, request, plan, search);
    const std::size_t blocks = plan.first_blocks.back();
    auto counts = filled(device, blocks + 1, std::uint64_t{0});
    std::uint64_t* count = counts.data();
    device.for_each(blocks, [=] SHOAL_HD(std::size_t i) { count[i] = search.count(i); }, 16);
    const std::uint64_t tests = sum_over(
        device, blocks, [=] SHOAL_HD(std::size_t i) { return count[i] * search.samples.block(i).size(); });
    if (static_cast<double>(tests) > plan.max_tests) reject_crowding(request);
    device.exclusive_scan(counts);
    return counts;
}

// Lists the `size` edges of the blocks from `begin` up to `end`, in ascending order within each block.
template <class Device>
ArrayOn<Device, Index> list_near_edges(Device& device, EdgeSearch search, const std::uint64_t* starts,
                                       std::size_t begin, std::size_t end, std::size_t size, int edge_bits) {
    ArrayOn<Device, std::uint64_t> keys(size);
    ArrayOn<Device, Index> edges(size);
    std::uint64_t* key = keys.data();
    Index* edge = edges.data();
    const auto list = [=] SHOAL_HD(std::size_t i) {
        std::size_t next = starts[begin + i] - starts[begin];
        search(begin + i, [&](Index first, Index last) {
            for (Index leaf = first; leaf < last; ++leaf, ++next) {
                edge[next] = search.edge_of_leaf[leaf];
                key[next] = std::uint64_t{i} << edge_bits | edge[next];
            }
        });
    };
    device.for_each(end - begin, list, 64);
    device.sort_pairs(keys, edges, edge_bits + static_cast<int>(std::bit_width(end - begin)));
    return edges;
}

}  // namespace shoal::lines
