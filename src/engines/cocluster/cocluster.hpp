// The public header of polygon matching. The engine finds which polygons of two layers overlap enough to be
// linked, and the clusters that those links form. Every result has the same bits on either device.
//
// Where one number identifies a row of either layer, a's rows come first and b's rows follow them.
//
// A match has these steps. match.hpp runs them, and each has a file of its own:
//   1. Copy each layer to the device, in slices if it is too large (tiling.hpp).
//   2. Build a tree over each polygon's edges (slice.hpp).
//   3. Prove the polygons valid, or return those that might not be (validity.hpp).
//   4. Find the pairs of polygons whose boxes overlap (pair_search.hpp, nesting.hpp).
//   5. Measure the area that each pair shares (pair_areas.hpp, shared_area.hpp).
//   6. Join the linked pairs into clusters, or sort them (results.hpp).
//
// An Overlay lets another engine run steps 1 to 5 several times over the same layers (overlay.hpp).
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/dispatch.hpp"
#include "engines/cocluster/layer.hpp"

namespace shoal::cocluster {

// How the work is divided. It changes speed and memory, but never a result.
struct Tuning {
    std::size_t slice_bytes;   // The device holds this much of each layer at once.
    std::size_t batch_size;    // The device holds this many pairs at once.
    Index max_unsplit_chunks;  // One thread measures an outline that has no more chunks than this.
    Index task_chunks;         // A thread takes this many chunks of a longer outline: 1, 2, 4, 8 or 16.
    Index min_nest_size = 32;  // Fewer concentric polygons than this are simply measured pair by pair.
};

// What all requests about two layers have in common.
struct MatchRequest {
    const Layer& a;
    const Layer& b;
    // Two polygons are linked if they share this fraction of the smaller one's area.
    double min_overlap;
    // Set this once every row in a result's `possibly_invalid` has been checked or replaced.
    bool assume_valid = false;
    // Tests set this. Otherwise the engine chooses for the device.
    std::optional<Tuning> tuning = std::nullopt;

    double area(std::size_t row) const { return row < a.rows() ? a.area(row) : b.area(row - a.rows()); }
};

// The totals of both layers. They allow an estimate before the layers have been read.
struct LayerTotals {
    double rows;
    double vertices;
};

Cost estimate(const LayerTotals& size);
Cost estimate(const MatchRequest& request);

// The tolerance keeps rounding from linking polygons that only touch, or from failing an exact threshold.
SHOAL_HD inline bool is_link(double shared_area, double smaller_area, double min_overlap) {
    constexpr double tolerance = 1e-9;
    const double share = shared_area / smaller_area;
    return share > tolerance && share >= min_overlap - tolerance;
}

// Returns the intersection over union.
inline double iou(double a_area, double b_area, double shared_area) {
    return shared_area > 0 ? std::min(shared_area / (a_area + b_area - shared_area), 1.0) : 0;
}

struct ClustersRequest : MatchRequest {};

// A group's rows of a are members[a_begin, b_begin), and its rows of b are members[b_begin, end).
struct MemberRange {
    Index a_begin;
    Index b_begin;
    Index end;
};

struct Cluster : MemberRange {
    double a_area;
    double b_area;
    double shared_area;
};

struct ClustersResult {
    // The rows that the engine could not prove valid, in ascending order. If there are any, the rest of the
    // result is empty.
    Vector<Index> possibly_invalid{};
    Vector<Cluster> clusters{};  // They are in the order of their first rows.
    Vector<Index> members{};     // They ascend within each cluster.
};

ClustersResult solve(Cpu& cpu, const ClustersRequest& request);
ClustersResult solve(Gpu& gpu, const ClustersRequest& request);

struct OverlapsRequest : MatchRequest {};

struct Link {
    Index a;
    Index b;  // Unlike elsewhere, this counts from b's first row.
    double shared_area;
};

struct OverlapsResult {
    Vector<Index> possibly_invalid{};  // See ClustersResult.
    Vector<Link> links{};              // They are sorted by a, and then by b.
    Vector<double> linked_area{};      // For each row, this is the sum of its links' areas.
};

OverlapsResult solve(Cpu& cpu, const OverlapsRequest& request);
OverlapsResult solve(Gpu& gpu, const OverlapsRequest& request);

// Keeps two layers on a device, where they can be measured several times, with b's rows moved in between.
class Overlay {
public:
    virtual ~Overlay() = default;

    // See ClustersResult. There are none if the request assumes so.
    virtual Vector<Index> possibly_invalid_rows() = 0;
    // From now on, each row of b lies at its place in the layer minus its offset. Keep the offsets alive.
    virtual void move_b_back(std::span<const Point> offsets) = 0;
    // Returns all pairs that share area, in no particular order.
    virtual Vector<Link> overlaps() = 0;
    // Returns the area that each row of b shares with its partner, which is a row of a or no_index.
    virtual Vector<double> shared_areas(std::span<const Index> partners) = 0;
};

std::unique_ptr<Overlay> make_overlay(Cpu& cpu, const MatchRequest& request);
std::unique_ptr<Overlay> make_overlay(Gpu& gpu, const MatchRequest& request);

// Says that link links[i] ends at the node ids[i]. A link may be listed any number of times.
struct Endpoints {
    Vector<std::uint64_t> ids;
    Vector<Index> links;

    void reserve(std::size_t ends) {
        ids.reserve(ends);
        links.reserve(ends);
    }
};

// Asks for the connected components of a graph that is given by its links. Equal ids are the same node only
// within one id set. So a bipartite graph has a set for each side, and any other graph has a single set.
struct ComponentsRequest {
    std::size_t links = 0;
    std::vector<Endpoints> id_sets;
};

struct ComponentsResult {
    // Components are numbered in the order of their first links. A link without any end has no_index.
    Vector<Index> component_of_link;
};

// This reads only `links`, so it can be called before the id sets are filled.
Cost estimate(const ComponentsRequest& request);
ComponentsResult solve(Cpu& cpu, const ComponentsRequest& request);
ComponentsResult solve(Gpu& gpu, const ComponentsRequest& request);

}  // namespace shoal::cocluster
