#include "engine/engines/mapmatch/scenes.hpp"

#include <algorithm>

namespace shoal::mapmatch {
namespace {

std::vector<Point> line_of(const Roads& roads, DirectedRoad road) {
    const auto points = roads.lines.view().points_of_row(road.id);
    std::vector<Point> line(points.begin(), points.end());
    if (!road.is_forward) std::ranges::reverse(line);
    return line;
}

// A walk that one-way streets have trapped breaks the law to get out.
DirectedRoad next_road(std::mt19937& random, const Roads& roads, DirectedRoad last) {
    const Point junction = line_of(roads, last).back();
    std::vector<DirectedRoad> exits;
    for (const Road& road : roads.roads) {
        const auto points = roads.lines.view().points_of_row(road.id);
        if (road.id == last.id) continue;
        if (road.rules.is_open(Mode::car, false) && points.front() == junction)
            exits.push_back({road.id, true});
        if (road.rules.is_open(Mode::car, true) && points.back() == junction)
            exits.push_back({road.id, false});
    }
    return exits.empty() ? DirectedRoad{last.id, !last.is_forward} : exits[random() % exits.size()];
}

}  // namespace

RoadRules open_to_vehicles(Directions directions) {
    RoadRules rules;
    rules.set_directions(Mode::car, directions);
    rules.set_directions(Mode::bicycle, directions);
    return rules;
}

void add_road(Roads& roads, std::int64_t id, const std::vector<Point>& line, RoadRules rules) {
    Job job;
    Cpu cpu(job, 1);
    roads.lines.append(cpu, 1, [&](std::size_t /*row*/, geometry::PathVisitor visit) {
        visit(geometry::PathView::of(line, geometry::PathRole::line));
    });
    roads.roads.push_back({id, rules, {}});
}

Roads random_town(std::mt19937& random, int side, double block) {
    std::uniform_real_distribution shift(-block / 6, block / 6);
    std::vector<Point> junctions;
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x)
            junctions.push_back({x * block + shift(random), y * block + shift(random)});
    }
    Roads roads;
    const auto join = [&](Point a, Point b) {
        const auto kind = random() % 12;
        if (kind == 0 && !roads.roads.empty()) return;
        const Point bend = 0.5 * (a + b) + Point{shift(random), shift(random)};
        add_road(roads, std::ssize(roads.roads), {a, bend, b}, open_to_vehicles({kind != 1, kind != 2}));
    };
    for (int i = 0; i < side * side; ++i) {
        if ((i + 1) % side != 0) join(junctions[i], junctions[i + 1]);
        if (i + side < side * side) join(junctions[i], junctions[i + side]);
    }
    return roads;
}

std::vector<DirectedRoad> add_drive(Drives& drives, std::mt19937& random, const Roads& roads,
                                    const Sampling& sampling) {
    std::normal_distribution noise(0.0, sampling.noise);
    const Road& first = roads.roads[random() % roads.roads.size()];
    std::vector<DirectedRoad> truth;
    double to_next_fix = sampling.metres_apart / 2;
    for (DirectedRoad road{first.id, first.rules.is_open(Mode::car, false)}; truth.size() < sampling.fixes;
         road = next_road(random, roads, road)) {
        const std::vector<Point> line = line_of(roads, road);
        for (std::size_t i = 1; i < line.size(); ++i) {
            const Point way = line[i] - line[i - 1];
            const double length = std::hypot(way.x, way.y);
            while (to_next_fix < length && truth.size() < sampling.fixes) {
                drives.add_fix(line[i - 1] + to_next_fix / length * way + Point{noise(random), noise(random)},
                               static_cast<double>(truth.size()) * sampling.metres_apart / 10);
                truth.push_back(road);
                to_next_fix += sampling.metres_apart;
            }
            to_next_fix -= length;
        }
    }
    drives.end_trace();
    return truth;
}

}  // namespace shoal::mapmatch
