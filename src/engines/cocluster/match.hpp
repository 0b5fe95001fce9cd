// Runs the steps of a match on either device. cocluster.hpp lists them.
#pragma once

#include "core/union_find.hpp"
#include "engines/cocluster/pair_areas.hpp"
#include "engines/cocluster/results.hpp"
#include "engines/cocluster/tiling.hpp"

namespace shoal::cocluster {

SHOAL_HD inline bool is_link(const TileView& tile, const Pair& pair, double min_overlap) {
    return is_link(pair.shared_area, tile.area(tile.smaller(pair.a, pair.b)), min_overlap);
}

SHOAL_HD inline void add_to_shared_sum(const TileView& tile, const Pair& pair, FixedSum* shared_sums) {
    const Index row = tile.smaller(pair.a, pair.b);
    shared_sums[row].add_atomically(FixedSum::of(pair.shared_area * shared_sum_scale(tile.area(row))));
}

// Joins the two rows of each link and adds up the links' areas. It keeps no pairs, so its memory does not
// grow with their number.
template <class Device>
void join_links(Device& device, Slice<Device>& a, Slice<Device>& b, double min_overlap, const Tuning& tuning,
                ClusterBuilder& builder) {
    const TileView tile{a.view(), b.view()};
    auto parents = indices(device, tile.rows());
    auto shared_sums = filled(device, tile.rows(), FixedSum{});
    auto flags = filled(device, tile.rows(), Index{0});
    const UnionFind sets{parents.data()};
    FixedSum* shared_sum = shared_sums.data();
    Index* has_unlinked = flags.data();

    measure_pairs(device, a, b, {min_overlap, has_unlinked, nullptr}, tuning,
                  [&](std::span<const Pair> pairs) {
                      device.for_each(pairs.size(), [=] SHOAL_HD(std::size_t i) {
                          const Pair pair = pairs[i];
                          if (is_link(tile, pair, min_overlap)) {
                              sets.unite(pair.a, pair.b);
                              add_to_shared_sum(tile, pair, shared_sum);
                          } else if (pair.shared_area > 0) {
                              atomic::store(has_unlinked[pair.a], Index{1});
                              atomic::store(has_unlinked[pair.b], Index{1});
                          }
                      });
                  });

    device.job().enter("gathering links");
    builder.add_links(builder.rows_of(a.rows(), b.rows()),
                      {device.download(std::move(parents)), device.download(std::move(flags)),
                       device.download(std::move(shared_sums))});
}

// A cluster's shared area includes its pairs that are not links. These are known only once the clusters are,
// so this second pass measures them again. That costs less than keeping all pairs.
template <class Device>
void add_unlinked_pairs(Device& device, Slice<Device>& a, Slice<Device>& b, double min_overlap,
                        const Tuning& tuning, ClusterBuilder& builder) {
    const TileView tile{a.view(), b.view()};
    const TileRows rows = builder.rows_of(a.rows(), b.rows());
    const Vector<Index> host_clusters = builder.clusters_to_revisit(rows);
    const auto clusters = device.upload(host_clusters);
    auto shared_sums = filled(device, tile.rows(), FixedSum{});
    FixedSum* shared_sum = shared_sums.data();

    measure_pairs(device, a, b, {0, nullptr, clusters.data()}, tuning, [&](std::span<const Pair> pairs) {
        device.for_each(pairs.size(), [=] SHOAL_HD(std::size_t i) {
            if (!is_link(tile, pairs[i], min_overlap)) add_to_shared_sum(tile, pairs[i], shared_sum);
        });
    });
    device.job().enter("gathering links");
    builder.add_shared_sums(rows, device.download(std::move(shared_sums)));
}

template <class Device>
void append_links(Device& device, TileView tile, std::span<const Pair> pairs, double min_overlap,
                  Vector<Link>& links) {
    const auto kept = indices_where(
        device, pairs.size(), [=] SHOAL_HD(std::size_t i) { return is_link(tile, pairs[i], min_overlap); });
    if (links.size() + kept.size() > max_rows) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat("the layers have more than ", max_rows, " links"),
                    "Split the job, or raise min_overlap if the function has it.");
    }
    const Index* which = kept.data();
    const Vector<Link> batch =
        device.download(tabulate<Link>(device, kept.size(), [=] SHOAL_HD(std::size_t i) {
            const Pair pair = pairs[which[i]];
            return Link{tile.a.first_row + pair.a, tile.b.first_row + (pair.b - tile.a.rows),
                        pair.shared_area};
        }));
    links.insert(links.end(), batch.begin(), batch.end());
}

// Returns the links in no particular order.
template <class Device>
Vector<Link> find_links(Device& device, Tiling<Device>& tiling, double min_overlap, const Tuning& tuning) {
    Vector<Link> links;
    tiling.for_each_tile([&](Slice<Device>& a, Slice<Device>& b) {
        measure_pairs(device, a, b, {min_overlap, nullptr, nullptr}, tuning,
                      [&](std::span<const Pair> pairs) {
                          append_links(device, {a.view(), b.view()}, pairs, min_overlap, links);
                      });
    });
    return links;
}

template <class Device>
ClustersResult clusters_on(Device& device, const MatchRequest& request, const Tuning& tuning) {
    Tiling<Device> tiling(device, request, tuning);
    if (Vector<Index> rows = tiling.possibly_invalid_rows(); !rows.empty())
        return {.possibly_invalid = std::move(rows)};
    ClusterBuilder builder(device.host(), request);
    tiling.for_each_tile([&](Slice<Device>& a, Slice<Device>& b) {
        join_links(device, a, b, request.min_overlap, tuning, builder);
    });
    device.job().enter("forming clusters");
    if (builder.form_clusters()) {
        tiling.for_each_tile([&](Slice<Device>& a, Slice<Device>& b) {
            add_unlinked_pairs(device, a, b, request.min_overlap, tuning, builder);
        });
    }
    device.job().enter("summing areas");
    return builder.finish();
}

template <class Device>
OverlapsResult overlaps_on(Device& device, const MatchRequest& request, const Tuning& tuning) {
    Tiling<Device> tiling(device, request, tuning);
    if (Vector<Index> rows = tiling.possibly_invalid_rows(); !rows.empty())
        return {.possibly_invalid = std::move(rows)};
    const Vector<Link> links = find_links(device, tiling, request.min_overlap, tuning);
    device.job().enter("sorting links");
    return order_overlaps(device.host(), request, links);
}

}  // namespace shoal::cocluster
