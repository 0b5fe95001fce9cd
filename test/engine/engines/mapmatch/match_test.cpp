#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/portable.hpp"
#include "engine/devices.hpp"
#include "engine/engines/mapmatch/scenes.hpp"
#include "engines/mapmatch/routes/pieces.hpp"

namespace shoal::mapmatch {
namespace {

// This is all that a caller can learn about one fix.
struct Answer {
    std::optional<DirectedRoad> road;
    Index piece = 0;
    double fraction = 0;
    double distance = 0;
    Vector<DirectedRoad> route;
    Vector<Point> path;
    float confidence = 0;

    bool operator==(const Answer&) const = default;
};

DirectedRoad road_of(const MatchedTraces& result, std::size_t fix) {
    return result.road(result.visits[result.visit_of(fix)]);
}

std::vector<Answer> answers_of(const MatchedTraces& result) {
    std::vector<Answer> answers(result.matches.size());
    for (std::size_t i = 0; i < answers.size(); ++i) {
        const Match& match = result.matches[i];
        if (match.passage == no_index) continue;
        answers[i] = {road_of(result, i), match.piece, result.fraction(i), match.distance, {}, {},
                      match.confidence};
        for (const Index visit : result.route(i))
            answers[i].route.push_back(result.road(result.visits[visit]));
        result.path(i, answers[i].path);
    }
    return answers;
}

MatchedTraces matched(const Roads& roads, const Drives& drives, std::optional<SearchTuning> tuning = {},
                      bool wants_confidence = true) {
    return test::solved(Scene(roads, drives).request(tuning, wants_confidence));
}

// The answers of one thread that takes all keys as one chunk.
std::vector<Answer> serial_answers(const Roads& roads, const Drives& drives) {
    const SearchTuning serial{.chunk_keys = 1 << 30, .search_labels = 1 << 14, .workers = 1};
    return answers_of(
        test::on_cpu(1, [&](Cpu& cpu) { return solve(cpu, Scene(roads, drives, {}, 1).request(serial)); }));
}

// Some fixes are wild or missing, and some traces are empty.
Drives rough_drives(std::mt19937& random, const Roads& roads, int traces) {
    Drives drives;
    for (int trace = 0; trace < traces; ++trace) {
        const double metres_apart = std::array{1.0, 10.0, 100.0, 500.0}[trace % 4];
        add_drive(drives, random, roads,
                  {trace % 7 == 0 ? 0 : random() % 200, metres_apart, 1.0 + trace % 15});
    }
    for (Fix& fix : drives.fixes) {
        if (random() % 30 == 0) fix.point.x += static_cast<double>(random() % 1000);
        if (random() % 100 == 0) fix.point.y = std::numeric_limits<double>::quiet_NaN();
    }
    return drives;
}

TEST(MapMatch, FindsTheRoadsThatWereDriven) {
    std::mt19937 random(1);
    const Roads roads = random_town(random, 12, 200);
    for (const double metres_apart : {1.0, 10.0, 100.0}) {
        Drives drives;
        const auto truth = add_drive(drives, random, roads, {3000, metres_apart, 4});
        const auto answers = answers_of(matched(roads, drives));
        std::size_t right = 0;
        for (std::size_t i = 0; i < truth.size(); ++i) right += answers[i].road == truth[i] ? 1 : 0;
        // Noise carries about one fix in thirty across a junction.
        EXPECT_GT(right, 0.94 * 3000) << metres_apart;
    }
}

TEST(MapMatch, AnswersDoNotDependOnTheDeviceOrTheChunks) {
    std::mt19937 random(2);
    const Roads roads = random_town(random, 10, 90);
    const Drives drives = rough_drives(random, roads, 24);
    const auto expected = serial_answers(roads, drives);
    EXPECT_TRUE(answers_of(matched(roads, drives)) == expected);
    EXPECT_TRUE(
        answers_of(matched(roads, drives,
                           SearchTuning{.chunk_keys = 3, .search_labels = 2, .workers = 7, .lanes = 4})) ==
        expected);
}

TEST(MapMatch, AnswersDoNotDependOnOtherTracesOrTheOrderOfRoads) {
    std::mt19937 random(3);
    const Roads roads = random_town(random, 30, 400);
    const Drives drives = rough_drives(random, roads, 12);
    const auto together = serial_answers(roads, drives);
    std::vector<Index> order(roads.roads.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    Roads shuffled;
    for (const Index road : order) {
        const auto line = roads.lines.view().points_of_row(road);
        add_road(shuffled, road, {line.begin(), line.end()}, roads.roads[road].rules);
    }
    for (std::size_t trace = 0; trace + 1 < drives.starts.size(); ++trace) {
        Drives one;
        one.fixes.assign(drives.fixes.begin() + drives.starts[trace],
                         drives.fixes.begin() + drives.starts[trace + 1]);
        one.end_trace();
        const auto alone = answers_of(matched(shuffled, one));
        EXPECT_TRUE(std::equal(alone.begin(), alone.end(), together.begin() + drives.starts[trace])) << trace;
    }
}

// Returns the length of a line.
double length_of(const Vector<Point>& line) {
    double total = 0;
    for (std::size_t i = 1; i < line.size(); ++i) total += length(line[i] - line[i - 1]);
    return total;
}

TEST(MapMatch, VisitsJoinUpAndAddUpToWhatWasDriven) {
    std::mt19937 random(6);
    const Roads roads = random_town(random, 10, 90);
    const Drives drives = rough_drives(random, roads, 60);
    const MatchedTraces result = matched(roads, drives);
    double driven = 0;
    double visited = 0;
    Vector<Point> line;
    Point place{};
    double seconds = 0;
    for (std::size_t i = 0; i < drives.fixes.size(); ++i) {
        if (result.matches[i].passage == no_index) continue;
        if (result.matches[i].previous == no_index) {
            ASSERT_NEAR(visited, driven, 1e-6);
            place = result.point(i);
            seconds = drives.fixes[i].seconds;
        }
        result.path(i, line);
        ASSERT_NEAR(result.driven(i), length_of(line), 1e-6);
        ASSERT_NEAR(result.matches[i].distance, length(result.point(i) - drives.fixes[i].point), 1e-6);
        driven += result.driven(i);
        for (const Index number : result.route(i)) {
            const Visit& visit = result.visits[number];
            result.path(visit, line);
            ASSERT_NEAR(result.length(visit), length_of(line), 1e-6);
            ASSERT_TRUE(line.empty() || length(line.front() - std::exchange(place, line.back())) < 1e-6);
            ASSERT_EQ(visit.entered_at, std::exchange(seconds, visit.left_at));
            visited += result.length(visit);
        }
        const Visit& own = result.visits[result.visit_of(i)];
        ASSERT_TRUE(own.entered_at <= drives.fixes[i].seconds && drives.fixes[i].seconds <= own.left_at);
    }
    EXPECT_GT(driven, 100e3);
}

// The fit at i is the greatest, over the starts up to i, of the least mean of a range from there past i.
TEST(MapMatch, TheIsotonicFitEqualsItsMinMaxFormula) {
    std::mt19937 random(7);
    for (std::size_t size = 1; size < 30; ++size) {
        std::vector<double> values(size);
        std::vector<double> weights(size);
        for (std::size_t i = 0; i < size; ++i) {
            values[i] = static_cast<double>(i + random() % 12);
            weights[i] = static_cast<double>(1 + random() % 5);
        }
        std::vector<double> fitted = values;
        make_isotonic(fitted, weights);
        for (std::size_t i = 0; i < size; ++i) {
            double greatest = -infinity;
            for (std::size_t begin = 0; begin <= i; ++begin) {
                double least = infinity;
                double sum = 0;
                double weight = 0;
                for (std::size_t last = begin; last < size; ++last) {
                    sum += values[last] * weights[last];
                    weight += weights[last];
                    if (last >= i) least = std::min(least, sum / weight);
                }
                greatest = std::max(greatest, least);
            }
            EXPECT_NEAR(fitted[i], greatest, 1e-9);
        }
    }
}

// Each request has one short drive. Ten times as many, on ten times the roads, must not look at all roads
// each.
TEST(MapMatch, ManySmallRequestsTakeLinearWork) {
    const auto work_for = [](int towns) {
        Roads roads;
        for (int i = 0; i < 20 * towns; ++i) {
            const Point start{1e4 * (i * 7 % towns), 1.0 * i / towns};
            add_road(roads, i, {start, start + Point{100, 0}});
        }
        return test::on_cpu(1, [&](Cpu& cpu) {
            const std::uint64_t before = counted_work;
            RoadIndex index(cpu, roads);
            NetworkCache networks;
            std::uint64_t built = 0;
            std::shared_ptr<const Network> last;
            for (int request = 0; request < 5 * towns; ++request) {
                const Rectangle reach = geometry::box_of(Point{1e4 * (request % towns), 0}).widened(1000);
                const Vector<Index> chosen = index.roads_in(cpu, {&reach, 1});
                EXPECT_EQ(chosen.size(), 20U);
                const auto network = networks.network_with(cpu, roads, chosen);
                if (network != std::exchange(last, network)) built += network->roads.size();
            }
            return counted_work - before + built;
        });
    };
    EXPECT_LE(work_for(300), 15 * work_for(30));
}

TEST(MapMatch, BridgesALongGapThroughManyJunctions) {
    Roads roads;
    for (int i = 0; i < 500; ++i) {
        add_road(roads, i, {{20.0 * i, 0}, {20.0 * (i + 1), 0}});
        add_road(roads, 1000 + i, {{20.0 * i, 0}, {20.0 * i, -50}});
    }
    Drives drives;
    drives.add_fix({10, 0}, 0);
    drives.add_fix({9990, 0}, 600);
    drives.end_trace();
    const auto route = answers_of(matched(roads, drives))[1].route;
    ASSERT_EQ(route.size(), 499U);
    for (int i = 0; i < 499; ++i) EXPECT_EQ(route[i], (DirectedRoad{i + 1, true}));
}

TEST(MapMatch, BuildsOnlyTheRoadsNearAShortTrace) {
    std::mt19937 random(4);
    const Roads roads = random_town(random, 100, 500);
    Drives drives;
    add_drive(drives, random, roads, {100, 10, 3});
    const MatchedTraces result = matched(roads, drives);
    EXPECT_NE(result.matches[50].passage, no_index);
    EXPECT_LT(result.network->roads.size(), roads.roads.size() / 50);
}

TEST(MapMatch, TiesGoToTheLowestId) {
    Roads roads;
    for (const std::int64_t id : {7, -3, 5}) add_road(roads, id, {{0, 0}, {500, 0}});
    for (const std::int64_t id : {2, 1, 9}) add_road(roads, id, {{500, 0}, {600, 0}});
    for (const std::int64_t id : {4, 8, 6}) add_road(roads, id, {{600, 0}, {900, 0}});
    Drives drives;
    drives.add_fix({100, 1}, 0);
    drives.add_fix({800, 1}, 60);
    drives.end_trace();
    const auto answers = answers_of(matched(roads, drives));
    EXPECT_EQ(answers[0].route, (Vector<DirectedRoad>{{-3, true}}));
    EXPECT_EQ(answers[1].route, (Vector<DirectedRoad>{{1, true}, {4, true}}));
}

// Roads of any size cross and repeat themselves, have no length, or share nodes without meeting.
Roads tangled_roads(std::mt19937& random, const std::function<Point()>& some_point) {
    Roads roads{.surface = random() % 4 == 0 ? Surface(geometry::Spheroid()) : std::nullopt,
                .have_nodes = random() % 2 == 0};
    for (auto count = random() % 12; count > 0; --count) {
        std::vector<Point> line(2 + random() % 4);
        std::ranges::generate(line, some_point);
        if (!std::ranges::all_of(line, [&](Point point) { return is_on(roads.surface, point); })) continue;
        add_road(roads, static_cast<int>(random() % 8), line,
                 open_to_vehicles({random() % 4 != 0, random() % 4 != 0}));
        roads.roads.back().nodes = {static_cast<int>(random() % 5), static_cast<int>(random() % 5)};
    }
    return roads;
}

void expect_consistent(const std::vector<Answer>& answers) {
    std::optional<DirectedRoad> last_entered;
    for (const Answer& answer : answers) {
        if (!answer.road) continue;
        if (!answer.route.empty()) last_entered = answer.route.back();
        EXPECT_EQ(answer.road, last_entered);
        EXPECT_TRUE(answer.fraction >= 0 && answer.fraction <= 1) << answer.fraction;
        EXPECT_LT(answer.distance, infinity);
        EXPECT_TRUE(answer.confidence >= 0 && answer.confidence <= 1) << answer.confidence;
    }
}

TEST(MapMatch, NoInputMakesATraceFail) {
    constexpr std::array sizes{0.0, 1e-300, 1e-9, 1e-3, 1.0, 30.0, 1e4, 1e14};
    for (unsigned seed = 0; seed < 1000; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const auto some_size = [&] { return sizes[random() % sizes.size()]; };
        const auto on_lattice = [&](double size) {
            return size * Point{static_cast<double>(random() % 5), static_cast<double>(random() % 5)};
        };
        const double unit = some_size();
        const Roads roads = tangled_roads(random, [&] { return on_lattice(unit); });
        const double noise = some_size();
        const double accuracy = some_size();
        Drives drives;
        for (int i = 0; i < 12; ++i) {
            const Point near = i > 0 && random() % 2 == 0 ? drives.fixes.back().point : on_lattice(unit);
            drives.fixes.push_back(
                {near + on_lattice(noise), i * some_size(), random() % 4 == 0 ? some_size() : accuracy});
        }
        drives.end_trace();
        const double radius = some_size();
        expect_consistent(answers_of(test::on_cpu(
            1, [&](Cpu& cpu) { return solve(cpu, Scene(roads, drives, {.radius = radius}, 1).request()); })));
    }
}

// The drive sways between two roads that never meet, so every chunk depends on all before it.
TEST(MapMatch, WorkBetweenParallelRoadsIsNotQuadratic) {
    const auto work_for = [](int fixes) {
        Roads roads;
        add_road(roads, 1, {{0, 0}, {30.0 * fixes, 0}});
        add_road(roads, 2, {{0, 12}, {30.0 * fixes, 12}});
        Drives drives;
        for (int i = 0; i < fixes; ++i)
            drives.fixes.push_back({{30.0 * i, 6 + 5 * std::sin(i / 40.0)}, 1.0 * i, 5});
        drives.end_trace();
        const std::uint64_t before = counted_work;
        const MatchedTraces result =
            matched(roads, drives, SearchTuning{.chunk_keys = 16, .search_labels = 64, .workers = 64});
        const std::uint64_t work = counted_work - before;
        EXPECT_TRUE(answers_of(result) == serial_answers(roads, drives));
        return work;
    };
    EXPECT_LE(work_for(8000), 16 * work_for(1000));
}

TEST(MapMatch, TakesOneTraceOfAMillionFixes) {
    std::mt19937 random(5);
    const Roads roads = random_town(random, 5, 600);
    Drives drives;
    const auto truth = add_drive(drives, random, roads, {1'000'000, 1, 2});
    const MatchedTraces result = matched(roads, drives, {}, false);
    std::size_t right = 0;
    for (std::size_t i = 0; i < truth.size(); ++i)
        right += result.matches[i].passage != no_index && road_of(result, i) == truth[i] ? 1 : 0;
    EXPECT_GT(right, 970'000U);
}

}  // namespace
}  // namespace shoal::mapmatch
