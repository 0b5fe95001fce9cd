// Runs the steps of line matching on either device. lines.hpp lists them.
#pragma once

#include "engines/lines/stretches.hpp"
#include "engines/lines/viterbi.hpp"

namespace shoal::lines {

static_assert(LineCandidate::kept < max_states);

// This bounds the device memory that each sample or near edge of a batch needs.
inline constexpr std::size_t batch_item_bytes =
    LineCandidate::kept * sizeof(LineCandidate) + sizeof(LineStretch);

// Makes the result from the stretches of all batches: it joins unmatched neighbours, and covers every row.
Vector<LineStretch> cover_rows(Cpu& cpu, std::size_t rows, std::vector<Vector<LineStretch>> batches);

// What the loop bodies of a batch capture. A batch is a range of a's parts.
struct LineBatch {
    SamplesView samples;
    LinesView b;
    MatchLimits limits;
    CandidateTable table;
    Index* paths;
    std::size_t first_part;
    std::size_t parts;

    // Calls visit(samples, trellis, path) for part i of the batch, unless it has no length.
    template <class Visit>
    SHOAL_HD void with_part(std::size_t i, Visit visit) const {
        const PartSamples own = samples.of_part(first_part + i);
        if (own.count > 0)
            visit(own, PartTrellis(own, table, b, limits.distance), paths + (own.first - table.first_sample));
    }

    template <class Emit>
    SHOAL_HD void for_each_stretch(std::size_t i, Emit emit) const {
        with_part(i, [&](const PartSamples& own, const PartTrellis& trellis, const Index* path) {
            StretchMaker(own, trellis, path, samples.a, b, limits.distance)(emit);
        });
    }
};

// `edges` are those of the batch's blocks, and `starts` is the result of count_near_edges().
template <class Device>
void find_candidates(Device& device, LineBatch batch, std::size_t first_block, std::size_t blocks,
                     const std::uint64_t* starts, const Index* edges) {
    const StopToken stop = device.stop_token();
    const auto search_sample = [=] SHOAL_HD(std::size_t i) {
        const std::size_t number = first_block + i / block_samples;
        const SampleBlock block = batch.samples.block(number);
        const Index sample = block.begin + i % block_samples;
        if (sample >= block.end) return;
        const std::span<const Index> near(edges + (starts[number] - starts[first_block]),
                                          starts[number + 1] - starts[number]);
        batch.table.count(block.samples.first + sample) = 0;
        if (near.empty()) return;
        CandidateSearch search(batch.samples.a, batch.b, batch.limits, block.samples.part,
                               block.samples.along(sample));
        search.search(near, stop);
        search.write(batch.table, block.samples.first + sample);
    };
    device.for_each(blocks * block_samples, search_sample, 256);
}

template <class Device>
Vector<LineStretch> find_stretches(Device& device, LineBatch batch) {
    auto starts = filled(device, batch.parts + 1, Index{0});
    Index* start = starts.data();
    const StopToken stop = device.stop_token();
    const auto choose = [=] SHOAL_HD(std::size_t i) {
        batch.with_part(i, [&](const PartSamples& /*own*/, const PartTrellis& trellis, Index* path) {
            viterbi(trellis, stop, path);
        });
        if (!stop.requested()) batch.for_each_stretch(i, [&](const LineStretch& /*stretch*/) { ++start[i]; });
    };
    const std::size_t grain = divide_up(Cpu::default_grain * batch.parts, batch.table.size + 1);
    device.for_each(batch.parts, choose, grain);

    ArrayOn<Device, LineStretch> found(device.exclusive_scan(starts));
    LineStretch* out = found.data();
    const auto write = [=] SHOAL_HD(std::size_t i) {
        batch.for_each_stretch(i, [&](const LineStretch& stretch) { out[start[i]++] = stretch; });
    };
    device.for_each(batch.parts, write, grain);
    return device.download(std::move(found));
}

// A batch has at most `most_items` samples and near edges, if its first part does not have more.
template <class Device>
Vector<LineStretch> match_on(Device& device, const LineMatchRequest& request, std::size_t most_items) {
    Cpu& cpu = device.host();
    const MatchLimits limits = MatchLimits::of(request);
    const SamplePlan plan = SamplePlan::of(cpu, request, limits);
    const std::size_t parts = request.a.parts.size();

    device.job().enter("loading lines");
    const auto a_vertices = device.upload(request.a.vertices);
    const auto a_parts = device.upload(request.a.parts);
    const auto b_vertices = device.upload(request.b.vertices);
    const auto b_parts = device.upload(request.b.parts);
    const auto first_samples = device.upload(plan.first_samples);
    const auto first_blocks = device.upload(plan.first_blocks);
    const auto part_of_block = parts_of_blocks(device, first_blocks.data(), parts, plan.first_blocks.back());
    const SamplesView samples{
        {a_vertices.data(), a_parts.data()}, first_samples.data(), first_blocks.data(), part_of_block.data()};
    const EdgeTree<Device> index =
        index_pieces(device, {b_vertices.data(), b_vertices.size()}, plan.piece_length);
    const EdgeSearch search{samples, index.tree.view(), index.edge_of_leaf.data(), limits.distance};
    const auto edge_starts = count_near_edges(device, request, plan, search);
    const Vector<std::uint64_t> first_edges = device.download(edge_starts);

    const auto edges_in = [&](std::size_t begin, std::size_t end) {
        return first_edges[plan.first_blocks[end]] - first_edges[plan.first_blocks[begin]];
    };
    const auto samples_in = [&](std::size_t begin, std::size_t end) {
        return plan.first_samples[end] - plan.first_samples[begin];
    };
    most_items =
        request.batch_size.value_or(std::min(most_items, device.available_bytes() / (2 * batch_item_bytes)));
    std::vector<Vector<LineStretch>> stretches;
    ArrayOn<Device, LineCandidate> entries;
    for (std::size_t begin = 0, end = 0; begin < parts; begin = end) {
        device.job().enter("matching lines", begin, parts);
        end = partition_point(begin + 1, parts, [&](std::size_t last) {
            return samples_in(begin, last + 1) + edges_in(begin, last + 1) <= most_items;
        });
        if (edges_in(begin, end) > max_rows) reject_crowding(request);
        const std::size_t size = samples_in(begin, end);
        // The largest array is kept, since the CPU would pay for each of its pages again.
        make_room(entries, LineCandidate::kept * size);
        ArrayOn<Device, std::uint8_t> counts(size);
        ArrayOn<Device, Index> paths(size);
        const LineBatch batch{samples,      {b_vertices.data(), b_parts.data()},
                              limits,       {entries.data(), counts.data(), plan.first_samples[begin], size},
                              paths.data(), begin,
                              end - begin};

        const std::size_t first_block = plan.first_blocks[begin];
        const std::size_t end_block = plan.first_blocks[end];
        const auto edges =
            list_near_edges(device, search, edge_starts.data(), first_block, end_block, edges_in(begin, end),
                            static_cast<int>(std::bit_width(b_vertices.size())));
        find_candidates(device, batch, first_block, end_block - first_block, edge_starts.data(),
                        edges.data());
        stretches.push_back(find_stretches(device, batch));
    }
    return cover_rows(cpu, request.a.rows, std::move(stretches));
}

}  // namespace shoal::lines
