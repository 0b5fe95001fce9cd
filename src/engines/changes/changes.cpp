// The steps that run on the host, whichever device measures, and the engine's estimate.
#include "engines/changes/changes.hpp"

#include <algorithm>

#include "engines/changes/alignment/alignment.hpp"
#include "engines/changes/grouping/grouping.hpp"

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
};

// Groups the rows. `offsets` are those of b's rows, and `pairs` all that overlap after aligning. A pair that
// is not the same is called reshaped for now, and may be noted in `moves`.
ChangesResult group_rows(Cpu& cpu, const ChangesRequest& request, const Vector<Feature>& a,
                         const Vector<Feature>& b, const Vector<Point>& offsets, const Vector<Link>& pairs,
                         PossibleMoves& moves) {
    cpu.job().enter("sorting overlaps");
    const OverlapGraph graph(cpu, request, pairs);
    RowSets groups = form_groups(cpu, graph, request.min_iou);

    cpu.job().enter("naming changes");
    ChangesResult result{.groups = Vector<ChangeGroup>(groups.size())};
    cpu.for_each(groups.size(), [&](std::size_t i) {
        const RowList rows = groups[i];
        const RowList b_rows(std::ranges::lower_bound(rows, a.size()), rows.end());
        const GroupAreas areas = graph.measure(rows);
        ChangeGroup& group = result.groups[i];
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
        moves.partners[b_row] = rows.front();
        moves.offsets[b_row] = apart;
    });
    result.members = std::move(groups).take_members();
    return result;
}

// Takes the area that each row of b shares with its partner once their centroids are laid together.
void name_moves(Cpu& cpu, const ChangesRequest& request, const Vector<double>& shared_areas,
                ChangesResult& result) {
    cpu.job().enter("naming changes");
    cpu.for_each(result.groups.size(), [&](std::size_t i) {
        ChangeGroup& group = result.groups[i];
        if (group.change != Change::reshaped) return;
        const std::size_t a = result.members[group.a_begin];
        const std::size_t b = result.members[group.b_begin] - request.a.rows();
        if (reaches(iou(request.a.area(a), request.b.area(b), shared_areas[b]), request.same_iou))
            group.change = Change::moved;
    });
}

// Sets outline_distance, and names the pairs anew if there is a tolerance.
void compare_outlines(Cpu& cpu, const ChangesRequest& request, const Vector<Feature>& a,
                      const Vector<Feature>& b, ChangesResult& result) {
    cpu.job().enter("comparing outlines");
    const auto compare = [&](std::size_t i) {
        ChangeGroup& group = result.groups[i];
        if (!group.is_pair()) return;
        const LayerRow before{request.a, result.members[group.a_begin]};
        const LayerRow after{request.b, result.members[group.b_begin] - a.size()};
        group.outline_distance = outline_distance(cpu.job(), before, after, group.offset);
        if (!request.tolerance) return;

        // The margin covers the rounding of offsets, so that a tolerance of 0 finds exact copies.
        const Feature& feature = a[before.row];
        const double limit = *request.tolerance + 1e-9 * feature.size + 0x1p-48 * length(feature.centroid);
        const Point apart = b[after.row].centroid - feature.centroid;
        // Moving a polygon changes the distance by no more than the move.
        const auto has_moved = [&] {
            return group.outline_distance - group.moved_by <= limit &&
                   outline_distance(cpu.job(), before, after, apart) <= limit;
        };
        group.change = group.outline_distance <= limit ? Change::same
                       : has_moved()                   ? Change::moved
                                                       : Change::reshaped;
    };
    cpu.for_each(result.groups.size(), compare, request.a.rows_per_range());
}

}  // namespace

ChangesResult find_changes(Cpu& cpu, const ChangesRequest& request, cocluster::Overlay& overlay,
                           Align align) {
    if (Vector<Index> rows = overlay.possibly_invalid_rows(); !rows.empty())
        return {.possibly_invalid = std::move(rows)};
    cpu.job().enter("describing polygons");
    const Vector<Feature> a = describe_polygons(cpu, request.a);
    const Vector<Feature> b = describe_polygons(cpu, request.b);

    const Alignment alignment =
        request.max_shift > 0 ? align(a, b) : Alignment{filled(cpu, b.size(), Point{0, 0}), false};
    if (request.max_shift > 0) overlay.move_b_back(alignment.offsets);

    PossibleMoves moves{filled(cpu, b.size(), no_index), filled(cpu, b.size(), Point{0, 0})};
    ChangesResult result = group_rows(cpu, request, a, b, alignment.offsets, overlay.overlaps(), moves);
    if (sum_over(cpu, b.size(), [&](std::size_t row) { return moves.partners[row] != no_index; }) > 0) {
        overlay.move_b_back(moves.offsets);
        name_moves(cpu, request, overlay.shared_areas(moves.partners), result);
    }
    if (request.tolerance || request.wants_outline_distance) compare_outlines(cpu, request, a, b, result);
    result.lacks_evidence = alignment.lacks_evidence;
    return result;
}

// The constants are seconds on one CPU thread and on an H100.
// The overlaps are measured up to twice. Grouping runs on the host in either case, so it is left out.
Cost estimate(const ChangesRequest& request) {
    const Cost match = cocluster::estimate(request);
    const double aligned = request.max_shift > 0 ? static_cast<double>(request.b.rows()) : 0;
    return {.cpu_seconds = 2 * match.cpu_seconds + 7e-6 * aligned,
            .gpu_seconds = 2 * match.gpu_seconds + 45e-9 * aligned,
            .gpu_float8_seconds = 2 * match.gpu_float8_seconds + 5e-9 * aligned};
}

Alignment align(Cpu& cpu, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift) {
    return align_on(cpu, a, b, max_shift);
}

ChangesResult solve(Cpu& cpu, const ChangesRequest& request) {
    return find_changes(cpu, request, *make_overlay(cpu, request),
                        [&](const auto& a, const auto& b) { return align(cpu, a, b, request.max_shift); });
}

}  // namespace shoal::changes
