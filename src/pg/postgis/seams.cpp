#include "pg/postgis/seams.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

#include "geometry/edges.hpp"
#include "pg/server/guard.hpp"

namespace shoal::pg {
namespace {

using geometry::PathRole;
using geometry::PathView;
using geometry::Point;
using geometry::Segment;

// A smaller jump is no seam. PROJ makes jumps of hundreds of metres where it changes between datum shifts.
constexpr double least_jump_metres = 2e3;

// The result is rough, and takes feet for metres. It serves only to compare with generous thresholds.
double metres_along(const Segment& segment, bool is_in_degrees) {
    constexpr double metres_per_degree = 111e3;
    return length(segment.end - segment.start) * (is_in_degrees ? metres_per_degree : 1);
}

// Spares the search for nearly all edges: a short edge that keeps about its length has not been torn.
bool may_be_torn(const Segment& source, const Segment& projected, const PointMapping& projection) {
    constexpr double long_edge_metres = 100e3;
    // In a geometry, such an edge can be meant either way, so it stays as ST_Transform makes it.
    if (projection.is_from_degrees && wraps_around(source.start, source.end)) {
        return projection.is_from_geography;
    }
    const double before = metres_along(source, projection.is_from_degrees);
    const double after = metres_along(projected, projection.is_to_degrees);
    return before > long_edge_metres || after > std::max(2 * before, least_jump_metres);
}

Point midpoint(const Segment& segment, const PointMapping& projection) {
    Point middle = 0.5 * (segment.start + segment.end);
    if (projection.is_from_geography && wraps_around(segment.start, segment.end)) {
        middle.x += middle.x > 0 ? -180 : 180;
    }
    return middle;
}

// A part of an edge that may still hold a crossing.
struct EdgePart {
    std::size_t ring;
    std::size_t edge;
    Segment source;
    Segment projected;
};

// Where a pole is a single point of the map, the seam closes there and shows no jump. So a ring that reaches
// the pole lacks one crossing, which this adds.
void add_crossings_at_poles(std::span<const PathView> source, std::span<const PathView> projected,
                            Vector<SeamCrossing>& crossings) {
    for (std::size_t ring = 0; ring < source.size() && !crossings.empty(); ++ring) {
        const auto of_ring = std::ranges::equal_range(crossings, ring, {}, &SeamCrossing::ring);
        if (of_ring.size() % 2 == 0) continue;
        // Rounding leaves a tiny jump, so the longest edge along the pole is the one that crosses.
        std::optional<SeamCrossing> best;
        for (std::size_t edge = 0; edge + 1 < source[ring].size; ++edge) {
            const double latitude = source[ring][edge].y;
            if (std::abs(latitude) != 90) continue;
            const Point before = projected[ring][edge];
            const Point after = source[ring][edge + 1].y == latitude ? projected[ring][edge + 1] : before;
            if (best && length(after - before) <= length(best->after - best->before)) continue;
            best = {ring, edge, {of_ring.front().source.x, latitude}, before, after, true};
        }
        if (best)
            crossings.insert(std::ranges::lower_bound(of_ring, best->edge, {}, &SeamCrossing::edge), *best);
    }
}

// Cuts one polygon. The crossings divide its rings into chains of edges, each of which stays on one side of
// the seam. Along the seam, the interior lies between the first and second crossing, between the third and
// fourth, and so on. So each piece is found by following a chain to its last crossing, then the seam to that
// crossing's partner, and then the chain that starts there.
class PolygonCutter {
public:
    explicit PolygonCutter(std::span<const SeamCrossing> crossings)
        : crossings_(crossings), chain_from_(crossings.size()), arrival_at_(crossings.size()) {}

    // The ring has the crossings [begin, end).
    void add_ring(const PathView& source, const PathView& projected, std::size_t begin, std::size_t end) {
        if (begin == end) {
            if (projected.size > 0) whole_rings_.push_back(points_of(projected));
            return;
        }
        // All chains must have the interior on the same side.
        const bool is_backward = (signed_area(points_of(source)) < 0) != (source.role == PathRole::hole);
        for (std::size_t from = begin; from < end; ++from) {
            const std::size_t to = from + 1 < end ? from + 1 : begin;
            const std::size_t last_vertex = crossings_[to].edge + (to == begin ? projected.size - 1 : 0);
            RingPoints points{crossings_[from].after};
            for (std::size_t vertex = crossings_[from].edge + 1; vertex <= last_vertex; ++vertex) {
                points.push_back(projected[vertex % (projected.size - 1)]);
            }
            points.push_back(crossings_[to].before);
            if (is_backward) std::ranges::reverse(points);
            arrival_at_[is_backward ? from : to] = points.back();
            chain_from_[is_backward ? to : from] = {std::move(points), is_backward ? from : to};
        }
    }

    // Appends the pieces, or returns false.
    bool cut(Vector<PolygonPoints>& result) {
        if (crossings_.empty()) {
            result.push_back(std::move(whole_rings_));
            return true;
        }
        if (crossings_.size() % 2 != 0) return false;
        Vector<RingPoints> shells;
        if (!join_chains(shells)) return false;
        drop_slivers(shells);
        const std::size_t first = result.size();
        for (RingPoints& shell : shells) result.emplace_back().push_back(std::move(shell));
        const std::span pieces = std::span(result).subspan(first);
        for (RingPoints& hole : whole_rings_) piece_around(hole, pieces).push_back(std::move(hole));
        return true;
    }

private:
    struct Chain {
        RingPoints points;
        std::size_t last_crossing = 0;
    };

    Vector<std::size_t> partners() const {
        auto box = geometry::Rectangle::empty();
        for (const SeamCrossing& crossing : crossings_) box.include(box_of(crossing.source));
        const bool runs_along_x = box.high[0] - box.low[0] > box.high[1] - box.low[1];
        Vector<std::size_t> order(crossings_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::size_t i) {
            return runs_along_x ? crossings_[i].source.x : crossings_[i].source.y;
        });
        Vector<std::size_t> partner(order.size());
        for (std::size_t i = 0; i < order.size(); ++i) partner[order[i]] = order[i ^ 1];
        return partner;
    }

    bool join_chains(Vector<RingPoints>& shells) {
        const Vector<std::size_t> partner = partners();
        for (std::size_t first = 0; first < chain_from_.size(); ++first) {
            if (chain_from_[first].points.empty()) continue;
            RingPoints shell;
            for (std::size_t at = first; !chain_from_[at].points.empty();) {
                const RingPoints points = std::exchange(chain_from_[at].points, {});
                shell.insert(shell.end(), points.begin(), points.end());
                const std::size_t last = chain_from_[at].last_crossing;
                at = partner[last];
                if (crossings_[last].is_at_pole || crossings_[at].is_at_pole) continue;
                // The next chain must start on this side of the seam, and not on the other.
                const Point next = chain_from_[at].points.empty() ? shell.front() : chain_from_[at].points[0];
                if (length(next - shell.back()) >= length(arrival_at_[at] - shell.back())) return false;
            }
            shell.push_back(shell.front());
            shells.push_back(std::move(shell));
        }
        return true;
    }

    // A polygon that only touches the seam can have vertices on the other side, which enclose no area there.
    static void drop_slivers(Vector<RingPoints>& shells) {
        double largest = 0;
        for (const RingPoints& shell : shells) largest = std::max(largest, std::abs(signed_area(shell)));
        std::erase_if(shells,
                      [&](const RingPoints& shell) { return std::abs(signed_area(shell)) < 1e-9 * largest; });
    }

    // A ring that lies in no piece goes to the first, which makes that piece invalid and leads to a repair.
    static PolygonPoints& piece_around(const RingPoints& hole, std::span<PolygonPoints> pieces) {
        assert(!pieces.empty());
        check_for_interrupts();
        // A vertex of a valid hole may touch the shell, but the middle of an edge may not.
        const Point inside = 0.5 * (hole[0] + hole[1 % hole.size()]);
        const auto encloses = [&](const PolygonPoints& piece) {
            const RingPoints& shell = piece.front();
            bool is_inside = false;
            for (std::size_t i = 1; i < shell.size(); ++i) {
                is_inside ^= Segment{shell[i - 1], shell[i]}.crosses_ray(inside);
            }
            return is_inside;
        };
        const auto found = std::ranges::find_if(pieces, encloses);
        return found != pieces.end() ? *found : pieces.front();
    }

    std::span<const SeamCrossing> crossings_;
    // For each crossing, these are the chain that starts there and the last point of the one that ends there.
    Vector<Chain> chain_from_;
    Vector<Point> arrival_at_;
    Vector<RingPoints> whole_rings_;
};

}  // namespace

bool wraps_around(Point from, Point to) {
    const double span = std::abs(to.x - from.x);
    return span > 180 && span < 360 && std::abs(from.x) <= 180 && std::abs(to.x) <= 180;
}

std::optional<Vector<SeamCrossing>> find_seam_crossings(std::span<const PathView> source,
                                                        std::span<const PathView> projected,
                                                        const PointMapping& projection) {
    assert(source.size() == projected.size());
    Vector<EdgePart> parts;
    for (std::size_t ring = 0; ring < source.size(); ++ring) {
        for (std::size_t edge = 0; edge + 1 < source[ring].size; ++edge) {
            const Segment before{source[ring][edge], source[ring][edge + 1]};
            const Segment after{projected[ring][edge], projected[ring][edge + 1]};
            if (may_be_torn(before, after, projection)) parts.push_back({ring, edge, before, after});
        }
    }

    constexpr int halvings = 40;
    const std::size_t most_parts = 4 * parts.size() + 1024;
    Vector<SeamCrossing> crossings;
    for (int round = 1; round <= halvings && !parts.empty(); ++round) {
        if (parts.size() > most_parts) return std::nullopt;
        Vector<Point> middles;
        for (const EdgePart& part : parts) middles.push_back(midpoint(part.source, projection));
        Vector<Point> images = middles;
        projection.project(images);

        Vector<EdgePart> halves;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const auto& [ring, edge, before, after] = parts[i];
            const Segment first{after.start, images[i]};
            const Segment second{images[i], after.end};
            const double first_metres = metres_along(first, projection.is_to_degrees);
            const double second_metres = metres_along(second, projection.is_to_degrees);
            const double longer = std::max(first_metres, second_metres);
            // A part is not torn if its middle is projected to about the middle of its image.
            const double deviation = length(images[i] - 0.5 * (after.start + after.end));
            if (longer < least_jump_metres || deviation <= 0.1 * length(after.end - after.start)) continue;
            if (round < halvings) {
                halves.push_back({ring, edge, {before.start, middles[i]}, first});
                halves.push_back({ring, edge, {middles[i], before.end}, second});
            } else if (std::min(first_metres, second_metres) < 1e-3 * longer) {
                // If both halves were still long, the scale would be infinite here, as at Mercator's poles.
                crossings.push_back({ring, edge, middles[i], after.start, after.end});
            }
        }
        parts = std::move(halves);
    }
    if (projection.is_from_degrees) add_crossings_at_poles(source, projected, crossings);
    return crossings;
}

std::optional<Vector<PolygonPoints>> cut_at_seam(std::span<const PathView> source,
                                                 std::span<const PathView> projected,
                                                 std::span<const SeamCrossing> crossings) {
    const auto before_ring = [&](std::size_t ring) -> std::size_t {
        return std::ranges::lower_bound(crossings, ring, {}, &SeamCrossing::ring) - crossings.begin();
    };
    Vector<PolygonPoints> pieces;
    for (std::size_t shell = 0, end = 0; shell < source.size(); shell = end) {
        for (end = shell + 1; end < source.size() && source[end].role == PathRole::hole;) ++end;
        const std::size_t first = before_ring(shell);
        PolygonCutter cutter(crossings.subspan(first, before_ring(end) - first));
        for (std::size_t ring = shell; ring < end; ++ring) {
            cutter.add_ring(source[ring], projected[ring], before_ring(ring) - first,
                            before_ring(ring + 1) - first);
        }
        if (!cutter.cut(pieces)) return std::nullopt;
    }
    return pieces;
}

}  // namespace shoal::pg
