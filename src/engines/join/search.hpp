// The searches of one streamed row. Each calls emit(indexed row, is_proven) for the pairs from the probe's
// leaf on, in the order of the leaves. If that returns false, the search returns the leaf. Otherwise it
// returns no_index.
#pragma once

#include "engines/join/index.hpp"

namespace shoal::join {

using spatial::StripTree;

// Returns true if a search that has come to `from` needs these leaves. Large nodes poll the stop flag.
template <class Range>
SHOAL_HD bool is_ahead(Range leaves, Index from, StopToken stop) {
    return leaves.end > from && (leaves.end - leaves.begin != 256 || !stop.requested());
}

struct PlaneSearch {
    Condition condition;
    SideView streamed;
    SideView indexed;
    const Index* rows;
    StripTree tree;
    const Index* copies;
    CellGrid grid;
    const Shortlist* shortlists;
    Owners owners;

    SHOAL_HD Owners::Owner owner_of(Index row) const {
        const bool is_plain_point = streamed.boxes == nullptr && streamed.distances == nullptr &&
                                    streamed.kinds[row] == RowKind::point;
        return is_plain_point ? owners.at(streamed.edges.points[row]) : Owners::unknown;
    }

    template <class Emit>
    SHOAL_HD Index operator()(Probe probe, Emit emit) const {
        const Owners::Owner owner = owner_of(probe.row);
        if (owner == Owners::unknown) return search(probe, emit);
        if (owner != Owners::none) emit(owner, true);
        return no_index;
    }

    template <class Emit>
    SHOAL_HD Index search(Probe probe, Emit emit) const {
        const Figure own = streamed.figure(probe.row);
        if (own.kind == RowKind::absent) return no_index;
        const double distance = condition.distance + streamed.distance(probe.row);
        const double tolerance = tolerance_of(own.box, distance);
        const double reach = distance + tolerance;
        const Rectangle around = own.box.widened(reach);
        const ChordLimits limits = ChordLimits::of(distance, distance, tolerance);

        Index measured = no_index;
        Verdict verdict = Verdict::no;
        const auto is_pair = [&](Index leaf) {
            if (const Index run = copies != nullptr ? copies[leaf] : leaf;
                std::exchange(measured, run) != run) {
                const Rectangle& box = tree.nodes[leaf];
                verdict = own.kind == RowKind::point && box.low[0] == box.high[0]
                              ? limits.decide(own.box.low, box.low)
                              : decide(condition.predicate, indexed.figure(rows[leaf]), own,
                                       distance + indexed.distance(rows[leaf]));
            }
            return verdict != Verdict::no;
        };
        Index next = no_index;
        const auto visit = [&](Index leaf) {
            if (is_pair(leaf) && !emit(rows[leaf], verdict == Verdict::yes)) next = leaf;
            return next == no_index;
        };

        if (const Shortlist* list = shortlist_of(own, distance)) {
            for (Index i = 0; i < list->size; ++i) {
                const Index leaf = list->leaves[i];
                if (leaf >= probe.leaf && tree.nodes[leaf].meets(around) && !visit(leaf)) break;
            }
            return next;
        }

        // A row gets its strip once its box has proved to be a poor bound.
        constexpr Index leaves_before_strip = 16;
        Index visited = 0;
        Strip strip{};
        const auto enter = [&](const Rectangle& node, StripTree::Range leaves) {
            if (!tree.may_meet(node, around, strip.normal.y > 0 ? &strip : nullptr) ||
                !is_ahead(leaves, probe.leaf, indexed.edges.stop)) {
                return false;
            }
            if (distance > 0 && squared_distance(node, own.box) > reach * reach) return false;
            return copies == nullptr || copies[leaves.begin] != copies[leaves.end - 1] ||
                   is_pair(leaves.begin);
        };
        tree.search(enter, [&](Index leaf) {
            if (++visited == leaves_before_strip) strip = strip_around(own, reach);
            return visit(leaf);
        });
        return next;
    }

    SHOAL_HD const Shortlist* shortlist_of(const Figure& own, double distance) const {
        const Point place = grid.place(own.point());
        if (own.kind != RowKind::point || distance != condition.distance || !grid.holds(place))
            return nullptr;
        const Shortlist* list = shortlists + grid.cell_at(place);
        return list->size <= Shortlist::capacity ? list : nullptr;
    }
};

struct GlobeSearch {
    Condition condition;
    SideView streamed;
    SideView indexed;
    const Index* rows;
    spatial::BoxTreeView<3> tree;
    Globe globe;

    template <class Emit>
    SHOAL_HD Index operator()(Probe probe, Emit emit) const {
        const Figure own = streamed.figure(probe.row);
        if (own.kind == RowKind::absent) return no_index;
        const double metres = condition.distance + streamed.distance(probe.row);
        const double reach = globe.reach_of(metres);
        const GlobeBox box = globe_box(own);
        const std::array<double, 3> position = globe.position(box.low);

        const auto enter = [&](const GlobeBox& node, spatial::BoxTreeView<3>::Range leaves) {
            return squared_distance(node, box) <= reach * reach &&
                   is_ahead(leaves, probe.leaf, indexed.edges.stop);
        };
        Index next = no_index;
        tree.search(enter, [&](Index leaf) {
            const Index row = rows[leaf];
            Verdict verdict = Verdict::undecided;
            if (own.kind == RowKind::point && indexed.kinds[row] == RowKind::point) {
                // A leaf that has been widened no longer holds the point's own bits.
                const UnitVector unit = indexed.distance(row) > 0 ? unit_vector(indexed.figure(row).point())
                                                                  : tree.nodes[leaf].low;
                verdict =
                    globe.limits_of(metres + indexed.distance(row)).decide(position, globe.position(unit));
            } else {
                verdict = globe.decide_on_map(indexed.figure(row), own, metres + indexed.distance(row));
            }
            if (verdict != Verdict::no && !emit(row, verdict == Verdict::yes)) next = leaf;
            return next == no_index;
        });
        return next;
    }
};

template <int Axes>
struct HashSearch {
    double distance;
    SideView streamed;
    PointHashView<Axes> points;
    Globe globe;

    template <class Emit>
    SHOAL_HD Index operator()(Probe probe, Emit emit) const {
        if (streamed.kinds[probe.row] == RowKind::absent) return no_index;
        const Point own = streamed.edges.points[probe.row];
        const auto position = hashed_position<Axes>(own, globe);
        const double tolerance = Axes == 3 ? +Globe::tolerance : tolerance_of(box_of(own), distance);
        const ChordLimits limits =
            Axes == 3 ? globe.limits_of(distance) : ChordLimits::of(distance, distance, tolerance);
        return points.search(position, distance + tolerance, probe.leaf, [&](Index i) {
            const Verdict verdict = limits.decide(position, points.positions[i]);
            return verdict == Verdict::no || emit(points.rows[i], verdict == Verdict::yes);
        });
    }
};

}  // namespace shoal::join
