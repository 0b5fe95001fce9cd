// Chooses the roads that a request can reach. A few traces then cost one look at each road's box, and not a
// network of the whole country. The matcher never looks beyond a trace's reach, so more roads change nothing.
#include <numbers>

#include "engines/mapmatch/fixes/traces.hpp"
#include "engines/mapmatch/roads/network.hpp"

namespace shoal::mapmatch {
namespace {

using geometry::Rectangle;

// Returns the box with a margin of at least `reach` all round.
Rectangle widened(const Surface& surface, const Rectangle& box, double reach) {
    Point margin{reach, reach};
    if (surface) {
        constexpr double radians = std::numbers::pi / 180;
        // The factor covers the flattening, and the difference between a chord and its arc.
        margin.y = 1.1 * reach / surface->equatorial_radius / radians;
        const double latitude = std::max(-box.low[1], box.high[1]) + margin.y;
        margin.x = latitude < 89 ? margin.y / std::cos(latitude * radians) : 720;
    }
    return {{box.low[0] - margin.x, box.low[1] - margin.y}, {box.high[0] + margin.x, box.high[1] + margin.y}};
}

// Returns boxes that cover the reach of every fix.
Vector<Rectangle> reached_boxes(Cpu& cpu, const Traces& traces) {
    constexpr Index fixes_per_box = 64;
    const Vector<Index> firsts =
        block_starts(cpu, view_of(traces, traces.traces.data(), traces.fixes.data()), fixes_per_box);
    Vector<Rectangle> boxes(firsts.size());
    cpu.for_each(
        firsts.size(),
        [&](std::size_t i) {
            const Trace& trace = traces.traces[traces.fixes[firsts[i]].trace];
            Rectangle box = Rectangle::empty();
            for (Index fix = firsts[i]; fix < std::min(trace.end, firsts[i] + fixes_per_box); ++fix)
                box.include(geometry::box_of(traces.given[traces.rows[fix]].point));
            boxes[i] = widened(traces.surface, box, trace.reach);
        },
        Cpu::default_grain / fixes_per_box);
    return boxes;
}

}  // namespace

Vector<Index> boxes_in_reach(Cpu& cpu, const Traces& traces, std::span<const Rectangle> boxes) {
    cpu.job().enter("choosing roads");
    const Vector<Rectangle> reached = reached_boxes(cpu, traces);
    const spatial::BoxTree<Cpu, 2> tree(cpu, reached);
    const auto is_reached = [&](Rectangle box, double east) {
        box.low[0] += east;
        box.high[0] += east;
        bool is_found = false;
        tree.view().search([&](const Rectangle& node, auto /*leaves*/) { return node.meets(box); },
                           [&](Index /*leaf*/) {
                               is_found = true;
                               return false;
                           });
        return is_found;
    };
    return indices_where(cpu, boxes.size(), [&](std::size_t i) {
        return is_reached(boxes[i], 0) ||
               (traces.surface && (is_reached(boxes[i], 360) || is_reached(boxes[i], -360)));
    });
}

void Roads::append(Cpu& cpu, const Roads& source, std::span<const Index> chosen) {
    lines.append(cpu, chosen.size(), [&](std::size_t i, geometry::PathVisitor visit) {
        source.lines.visit_row(chosen[i], visit);
    });
    for (const Index road : chosen) roads.push_back(source.roads[road]);
}

RoadMap::RoadMap(Cpu& cpu, Roads roads) : roads_(std::move(roads)) {
    const Vector<Index> usable = indices_where(cpu, roads_.roads.size(), [&](std::size_t i) {
        return !roads_.lines.view().points_of_row(i).empty() &&
               roads_.roads[i].is_open != std::array{false, false};
    });
    if (usable.size() == roads_.roads.size()) return;
    const Roads all = std::exchange(roads_, {.surface = roads_.surface, .have_nodes = roads_.have_nodes});
    roads_.append(cpu, all, usable);
}

void RoadMap::add(Cpu& cpu, const Roads& source) {
    roads_.append(cpu, source, indices(cpu, source.roads.size()));
    whole_ = nullptr;
    work_on_extracts_ = 0;
}

std::span<const Rectangle> RoadMap::boxes(Cpu& cpu) {
    const std::size_t first = known_boxes_;
    boxes_.resize(roads_.roads.size());
    cpu.for_each(boxes_.size() - first, [&](std::size_t i) {
        Rectangle box = Rectangle::empty();
        for (const Point point : roads_.lines.view().points_of_row(first + i))
            box.include(geometry::box_of(point));
        // A road that crosses the antimeridian runs outside the box of its vertices.
        if (roads_.surface && box.high[0] - box.low[0] > 180)
            box.include({{-180, box.low[1]}, {180, box.low[1]}});
        boxes_[first + i] = box;
    });
    known_boxes_ = boxes_.size();
    return boxes_;
}

std::shared_ptr<const Network> RoadMap::network_around(Cpu& cpu, const Traces& traces) {
    if (whole_) return whole_;
    Vector<Index> chosen = boxes_in_reach(cpu, traces, boxes(cpu));

    // Once the extracts have cost as much as the whole network would, that is built and kept.
    constexpr std::size_t looks_per_build = 32;
    work_on_extracts_ += chosen.size() + boxes_.size() / looks_per_build;
    const bool builds_whole = work_on_extracts_ >= boxes_.size();
    if (builds_whole) chosen = indices(cpu, boxes_.size());
    cpu.job().enter("building the network");
    auto network = std::make_shared<const Network>(build_network(cpu, roads_, std::move(chosen)));
    if (builds_whole) whole_ = network;
    return network;
}

}  // namespace shoal::mapmatch
