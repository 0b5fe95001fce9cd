#include "engines/changes/steps.hpp"

#include <algorithm>
#include <functional>

#include "core/algorithms.hpp"
#include "engines/changes/grouping/grouping.hpp"
#include "engines/changes/outline_distance.hpp"

namespace shoal::changes {
namespace {

using cocluster::iou;

// The tolerance keeps rounding from failing an exact threshold, such as 1.
bool reaches(double iou, double same_iou) {
    return iou >= same_iou - 1e-9;
}

Change name_change(std::size_t a_size, std::size_t b_size, const GroupAreas& areas, double same_iou) {
    if (areas.a + areas.b == 0) return Change::unusable;
    if (b_size == 0) return Change::gone;
    if (a_size == 0) return Change::added;
    if (a_size > 1) return b_size > 1 ? Change::regrouped : Change::merged;
    if (b_size > 1) return Change::split;
    return reaches(areas.iou(), same_iou) ? Change::same : Change::reshaped;
}

// The 1:1 pairs that might be the same polygon in another place. The arrays are indexed by the row of b.
struct PossibleMoves {
    Vector<Index> partners;  // This is the row of a, or no_index.
    Vector<Point> offsets;   // The row's centroid lies this far from its partner's.
    bool is_empty;
};

class ChangeTable {
public:
    // Groups the rows. `offsets` are those of b's rows, and `pairs` all that overlap after aligning. A pair
    // that is not the same is called reshaped for now.
    ChangeTable(Cpu& cpu, const ChangesRequest& request, const Vector<Feature>& a, const Vector<Feature>& b,
                const Vector<Point>& offsets, const Vector<Link>& pairs);

    const PossibleMoves& possible_moves() const { return moves_; }

    // Takes the area that each row of b shares with its partner once their centroids are laid together.
    void name_moves(const Vector<double>& shared_areas);

    // Sets outline_distance, and names the pairs anew if there is a tolerance.
    void compare_outlines(const Vector<Feature>& a, const Vector<Feature>& b);

    ChangesResult finish() && { return std::move(result_); }

private:
    Cpu& cpu_;
    const ChangesRequest& request_;
    PossibleMoves moves_;
    ChangesResult result_;
};

ChangeTable::ChangeTable(Cpu& cpu, const ChangesRequest& request, const Vector<Feature>& a,
                         const Vector<Feature>& b, const Vector<Point>& offsets, const Vector<Link>& pairs)
    : cpu_(cpu),
      request_(request),
      moves_{filled(cpu, b.size(), no_index), filled(cpu, b.size(), Point{0, 0}), true} {
    cpu.job().enter("sorting overlaps");
    const OverlapGraph graph(cpu, request, pairs);
    RowSets groups = form_groups(cpu, graph, request.min_iou);

    cpu.job().enter("naming changes");
    result_.groups.resize(groups.size());
    cpu.for_each(groups.size(), [&](std::size_t i) {
        const RowList rows = groups[i];
        const RowList b_rows(std::ranges::lower_bound(rows, a.size()), rows.end());
        const GroupAreas areas = graph.measure(rows);
        ChangeGroup& group = result_.groups[i];
        const auto end = static_cast<Index>(groups.start(i) + rows.size());
        group = {{groups.start(i), static_cast<Index>(end - b_rows.size()), end},
                 name_change(rows.size() - b_rows.size(), b_rows.size(), areas, request.same_iou),
                 {0, 0},
                 areas.iou(),
                 0,
                 areas.a,
                 areas.b,
                 0};
        if (!group.has_offset()) return;

        // The mean is taken about the first offset, so that equal offsets give exactly that value.
        const std::size_t b_row = b_rows.front() - a.size();
        group.offset = offsets[b_row];
        for (const Index row : b_rows)
            group.offset =
                group.offset + graph.area(row) / areas.b * (offsets[row - a.size()] - offsets[b_row]);
        if (!group.is_pair()) return;

        const Point apart = b[b_row].centroid - a[rows.front()].centroid;
        group.moved_by = length(apart - group.offset);
        const double best_iou = iou(areas.a, areas.b, std::min(areas.a, areas.b));
        if (request.tolerance || group.change == Change::same || !reaches(best_iou, request.same_iou)) return;
        moves_.partners[b_row] = rows.front();
        moves_.offsets[b_row] = apart;
    });
    moves_.is_empty = cpu.reduce(
        b.size(), true, [&](std::size_t row) { return moves_.partners[row] == no_index; },
        std::logical_and());
    result_.members = std::move(groups).take_members();
}

void ChangeTable::name_moves(const Vector<double>& shared_areas) {
    cpu_.job().enter("naming changes");
    cpu_.for_each(result_.groups.size(), [&](std::size_t i) {
        ChangeGroup& group = result_.groups[i];
        if (group.change != Change::reshaped) return;
        const std::size_t a = result_.members[group.a_begin];
        const std::size_t b = result_.members[group.b_begin] - request_.a.rows();
        if (reaches(iou(request_.a.area(a), request_.b.area(b), shared_areas[b]), request_.same_iou))
            group.change = Change::moved;
    });
}

void ChangeTable::compare_outlines(const Vector<Feature>& a, const Vector<Feature>& b) {
    cpu_.job().enter("comparing outlines");
    const auto compare = [&](std::size_t i) {
        ChangeGroup& group = result_.groups[i];
        if (!group.is_pair()) return;
        const LayerRow before{request_.a, result_.members[group.a_begin]};
        const LayerRow after{request_.b, result_.members[group.b_begin] - a.size()};
        group.outline_distance = outline_distance(cpu_.job(), before, after, group.offset);
        if (!request_.tolerance) return;

        // The margin covers the rounding of offsets, so that a tolerance of 0 finds exact copies.
        const Feature& feature = a[before.row];
        const double limit = *request_.tolerance + 1e-9 * feature.size + 0x1p-48 * length(feature.centroid);
        const Point apart = b[after.row].centroid - feature.centroid;
        // Moving a polygon changes the distance by no more than the move.
        const auto has_moved = [&] {
            return group.outline_distance - group.moved_by <= limit &&
                   outline_distance(cpu_.job(), before, after, apart) <= limit;
        };
        group.change = group.outline_distance <= limit ? Change::same
                       : has_moved()                   ? Change::moved
                                                       : Change::reshaped;
    };
    cpu_.for_each(result_.groups.size(), compare, request_.a.rows_per_range());
}

}  // namespace

ChangesResult find_changes(Cpu& cpu, const ChangesRequest& request, cocluster::Overlay& overlay,
                           Align align) {
    if (!request.assume_valid) {
        if (Vector<Index> rows = overlay.possibly_invalid_rows(); !rows.empty())
            return {.possibly_invalid = std::move(rows)};
    }
    cpu.job().enter("describing polygons");
    const Vector<Feature> a = describe_polygons(cpu, request.a);
    const Vector<Feature> b = describe_polygons(cpu, request.b);

    const Alignment alignment =
        request.max_shift > 0 ? align(a, b) : Alignment{filled(cpu, b.size(), Point{0, 0}), false};
    if (request.max_shift > 0) overlay.move_b_back(alignment.offsets);

    ChangeTable table(cpu, request, a, b, alignment.offsets, overlay.overlaps());
    if (const PossibleMoves& moves = table.possible_moves(); !moves.is_empty) {
        overlay.move_b_back(moves.offsets);
        table.name_moves(overlay.shared_areas(moves.partners));
    }
    if (request.tolerance || request.wants_outline_distance) table.compare_outlines(a, b);
    ChangesResult result = std::move(table).finish();
    result.lacks_evidence = alignment.lacks_evidence;
    return result;
}

}  // namespace shoal::changes
