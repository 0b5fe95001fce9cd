// Journeys whose true routes are known, each with many draws of the noise.
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/devices.hpp"
#include "engine/engines/mapmatch/scenes.hpp"

namespace shoal::mapmatch {
namespace {

constexpr unsigned draws = 20;
constexpr double no_time = std::numeric_limits<double>::quiet_NaN();

// A road that is driven against its line is negative.
using Route = std::vector<std::int64_t>;

struct Waypoint {
    double x;
    double y;
    double seconds;
};

using Itinerary = std::vector<Waypoint>;

// The roads get the ids 1, 2 and so on.
Roads roads_of(const std::vector<std::vector<Point>>& lines) {
    Roads roads;
    for (const auto& line : lines) add_road(roads, std::ssize(roads.roads) + 1, line);
    return roads;
}

std::int64_t east_of(int x, int y) {
    return 1000 + 10 * x + y;
}

std::int64_t north_of(int x, int y) {
    return 2000 + 10 * x + y;
}

Roads grid(double block) {
    Roads roads;
    for (int x = 0; x < 6; ++x) {
        for (int y = 0; y < 6; ++y) {
            add_road(roads, east_of(x, y), {{x * block, y * block}, {(x + 1) * block, y * block}});
            add_road(roads, north_of(x, y), {{x * block, y * block}, {x * block, (y + 1) * block}});
        }
    }
    return roads;
}

Drives at_waypoints(const Itinerary& way) {
    Drives drives;
    for (const Waypoint& point : way) drives.add_fix({point.x, point.y}, point.seconds);
    drives.end_trace();
    return drives;
}

// Each draw is a trace. The error is white, or forgets its past in about drift_seconds.
Drives sampled(const Itinerary& way, double interval, double noise, double drift_seconds = 0) {
    const double memory = std::exp(-interval / drift_seconds);
    std::mt19937 random(1);
    std::normal_distribution error(0.0, noise);
    Drives drives;
    for (unsigned draw = 0; draw < draws; ++draw) {
        std::size_t to = 1;
        Point offset{};
        for (int i = 0; i * interval <= way.back().seconds; ++i) {
            while (way[to].seconds < i * interval) ++to;
            const Waypoint& a = way[to - 1];
            const Waypoint& b = way[to];
            const double share = (i * interval - a.seconds) / (b.seconds - a.seconds);
            const double fresh = i == 0 ? 1 : std::sqrt(1 - memory * memory);
            offset = memory * offset + fresh * Point{error(random), error(random)};
            drives.add_fix(Point{std::lerp(a.x, b.x, share), std::lerp(a.y, b.y, share)} + offset,
                           i * interval);
        }
        drives.end_trace();
    }
    return drives;
}

struct Journey {
    Route route;
    Index pieces = 0;
    Index unmatched = 0;
    double length = 0;
    double top_speed = 0;
    std::vector<double> driven;  // These two have an entry for each matched fix.
    std::vector<double> confidence;
};

std::vector<Journey> journeys(const Roads& roads, const Drives& drives, const TraceOptions& options = {}) {
    const MatchedTraces result = test::solved(Scene(roads, drives, options).request());
    std::vector<Journey> all(drives.starts.size() - 1);
    for (std::size_t t = 0; t < all.size(); ++t) {
        Journey& journey = all[t];
        for (Index i = drives.starts[t]; i < drives.starts[t + 1]; ++i) {
            const Match& match = result.matches[i];
            if (match.passage == no_index) {
                ++journey.unmatched;
                continue;
            }
            for (const Index visit : result.route(i)) {
                const DirectedRoad road = result.road(result.visits[visit]);
                journey.route.push_back(road.is_forward ? road.id : -road.id);
            }
            journey.pieces = std::max(journey.pieces, match.piece + 1);
            journey.length += result.driven(i);
            journey.driven.push_back(result.driven(i));
            journey.confidence.push_back(match.confidence);
            if (match.previous == no_index) continue;
            const double seconds = drives.fixes[i].seconds - drives.fixes[match.previous].seconds;
            journey.top_speed = std::max(journey.top_speed, result.driven(i) / seconds);
        }
    }
    return all;
}

// Expects the route in one piece with all its fixes, in all but so many draws.
void expect_route(const std::vector<Journey>& all, const Route& route, int misses = 0) {
    const auto is_wrong = [&](const Journey& own) {
        return own.route != route || own.pieces != 1 || own.unmatched > 0;
    };
    const auto wrong = std::ranges::find_if(all, is_wrong);
    EXPECT_LE(std::ranges::count_if(all, is_wrong), misses)
        << testing::PrintToString(wrong->route) << " in " << wrong->pieces << " pieces, without "
        << wrong->unmatched;
}

void expect_length(const std::vector<Journey>& all, double length, double tolerance) {
    const Journey& worst =
        *std::ranges::max_element(all, {}, [&](const Journey& own) { return std::abs(own.length - length); });
    EXPECT_NEAR(worst.length, length, tolerance) << testing::PrintToString(worst.route);
}

struct Receiver {
    double interval;
    double noise;
};

template <class Check>
void for_each_receiver(std::initializer_list<Receiver> receivers, const Check& check) {
    for (const Receiver receiver : receivers) {
        SCOPED_TRACE(testing::Message()
                     << "every " << receiver.interval << " s, with noise of " << receiver.noise);
        check(receiver.interval, receiver.noise);
    }
}

TEST(MapMatchJourneys, AParkedCarStandsStill) {
    const Itinerary way{{10, 200, 0},     {190, 200, 20},   {190, 208, 25},  {190, 208, 1800},
                        {190, 200, 1805}, {390, 200, 1830}, {390, 200, 1860}};
    for_each_receiver({{1, 3}, {2, 5}, {1, 10}, {10, 5}, {30, 8}}, [&](double interval, double noise) {
        const auto all = journeys(grid(100), sampled(way, interval, noise));
        expect_length(all, 380, 38);
        for (const Journey& journey : all) {
            const auto parked =
                std::span(journey.driven).subspan(journey.driven.size() / 10, journey.driven.size() * 8 / 10);
            EXPECT_LE(std::ranges::count_if(parked, [](double driven) { return driven > 0; }), 2);
        }
        expect_length(journeys(grid(100), sampled({{150, 203, 0}, {150, 203, 1800}}, interval, noise)), 0,
                      noise);
    });
}

TEST(MapMatchJourneys, AnHourOfDriftAddsLittleToAParkedCar) {
    for (const double x : {150, 190}) {
        const Itinerary way{{10, 200, 0}, {x, 200, 15}, {x, 200, 3600}, {590, 200, 3640}};
        for (const double drift_seconds : {20, 200}) {
            SCOPED_TRACE(testing::Message() << "at " << x << ", drifting for " << drift_seconds << " s");
            for_each_receiver({{2, 5}, {2, 8}, {10, 8}}, [&](double interval, double noise) {
                // A drift of 25 m into a side street looks like a turn there.
                expect_length(journeys(grid(100), sampled(way, interval, noise, drift_seconds)), 580,
                              noise > 5 ? 120 : 30);
            });
        }
    }
}

TEST(MapMatchJourneys, ASlowWalkHasItsLength) {
    for (const double speed : {0.4, 1.4}) {
        const Itinerary way{{20, 100, 0}, {300, 100, 280 / speed}, {300, 270, 450 / speed}};
        for_each_receiver({{1, 3}, {1, 8}, {5, 5}}, [&](double interval, double noise) {
            expect_length(journeys(grid(100), sampled(way, interval, noise)), 450, 45);
        });
    }
}

const Roads& street_with_side_street() {
    static const Roads roads = roads_of({{{0, 0}, {300, 0}}, {{300, 0}, {600, 0}}, {{300, 0}, {300, 400}}});
    return roads;
}

TEST(MapMatchJourneys, ADeliveryUpASideStreetIsInTheRoute) {
    for (const double depth : {60, 150}) {
        for (const double stay : {60, 600}) {
            SCOPED_TRACE(testing::Message() << depth << " m for " << stay << " s");
            const double way_in = depth / 5;
            const Itinerary way{{10, 0, 0},
                                {300, 0, 30},
                                {300, depth, 30 + way_in},
                                {300, depth, 30 + way_in + stay},
                                {300, 0, 30 + 2 * way_in + stay},
                                {590, 0, 60 + 2 * way_in + stay}};
            for_each_receiver({{1, 3}, {10, 3}}, [&](double interval, double noise) {
                expect_route(journeys(street_with_side_street(), sampled(way, interval, noise)),
                             {1, 3, -3, 2});
            });
        }
    }
}

TEST(MapMatchJourneys, AShortUTurnIsInTheRoute) {
    for (const double depth : {70, 90}) {
        SCOPED_TRACE(depth);
        const Itinerary way{{10, 0, 0}, {300, 0, 30}, {300, depth, 40}, {300, 0, 50}, {590, 0, 80}};
        for_each_receiver({{1, 3}, {2, 3}, {5, 3}, {10, 3}}, [&](double interval, double noise) {
            const auto all = journeys(street_with_side_street(), sampled(way, interval, noise));
            expect_route(all, {1, 3, -3, 2});
            expect_length(all, 580 + 2 * depth, 30);
        });
    }
    const Roads fork = roads_of({{{0, 400}, {0, 100}}, {{0, 100}, {0, -200}}, {{0, 100}, {300, 20}}});
    expect_route(
        journeys(fork,
                 at_waypoints({{2, 390, no_time}, {1, 30, no_time}, {-2, 8, no_time}, {270, 30, no_time}})),
        {1, 2, -2, 3});
}

TEST(MapMatchJourneys, ShortFirstAndLastRoadsAreKept) {
    for (const double stub : {10, 20}) {
        SCOPED_TRACE(stub);
        const Itinerary way{{100, 100 - stub, 0}, {100, 100, 2}, {300, 100, 22}, {300, 100 + stub, 24}};
        for_each_receiver({{1, 1}, {2, stub / 10}}, [&](double interval, double noise) {
            expect_route(journeys(grid(100), sampled(way, interval, noise)),
                         {north_of(1, 0), east_of(1, 1), east_of(2, 1), north_of(3, 1)}, 1);
        });
    }
    // Noise alone enters no road.
    expect_route(journeys(grid(100), sampled({{100, 100, 0}, {300, 100, 20}}, 1, 3)),
                 {east_of(1, 1), east_of(2, 1)}, 3);
}

TEST(MapMatchJourneys, AShortCutCreditsNoSideOfTheBlock) {
    for (const double block : {100, 200}) {
        SCOPED_TRACE(block);
        const double side = block / 1.4;
        const Itinerary way{{0, block, 0},
                            {block, block, side},
                            {2 * block, 2 * block, 2.4 * side},
                            {3 * block, 2 * block, 3.4 * side}};
        for_each_receiver({{1, 3}, {5, 3}}, [&](double interval, double noise) {
            const Route sides{east_of(1, 1), north_of(2, 1), north_of(1, 1), east_of(1, 2)};
            const auto is_side = [&](std::int64_t id) { return std::ranges::count(sides, std::abs(id)) > 0; };
            for (const Journey& journey : journeys(grid(block), sampled(way, interval, noise)))
                EXPECT_TRUE(std::ranges::none_of(journey.route, is_side))
                    << testing::PrintToString(journey.route);
        });
    }
}

TEST(MapMatchJourneys, NoDetourIsInventedRoundAWrongOneWay) {
    Roads roads = roads_of(
        {{{0, 0}, {900, 0}}, {{1100, 0}, {2100, 0}}, {{900, 0}, {900, 500}, {1100, 500}, {1100, 0}}});
    add_road(roads, 4, {{1100, 0}, {900, 0}}, open_to_vehicles({true, false}));
    for_each_receiver({{1, 3}, {5, 3}, {10, 5}, {15, 5}, {30, 5}}, [&](double interval, double noise) {
        for (const Journey& journey : journeys(roads, sampled({{0, 0, 0}, {2100, 0, 210}}, interval, noise)))
            ASSERT_LT(journey.length, 2150) << testing::PrintToString(journey.route);
    });
}

TEST(MapMatchJourneys, TheSpeedLimitFollowsTheTrace) {
    const Roads line = roads_of({{{0, 0}, {50e3, 0}}});
    const Itinerary train{{0, 0, 0}, {500, 0, 60}, {3e3, 0, 120}, {45e3, 0, 600}};
    for_each_receiver({{1, 5}, {30, 5}, {200, 5}}, [&](double interval, double noise) {
        expect_route(journeys(line, sampled(train, interval, noise)), {1});
    });
    for (const Journey& journey : journeys(line, sampled(train, 30, 5), {.max_speed = 50})) {
        EXPECT_LT(journey.top_speed, 52);
        EXPECT_GT(journey.length, 2900);
    }
    const Journey jump = journeys(
        line, at_waypoints({{0, 0, 0}, {30, 0, 2}, {60, 0, 4}, {900, 0, 6}, {930, 0, 8}, {960, 0, 10}}))[0];
    EXPECT_EQ(jump.pieces, 2U);
    EXPECT_NEAR(jump.length, 120, 1e-6);
}

TEST(MapMatchJourneys, TheOnlyRoadIsTakenThoughItIsThreeTimesAsLong) {
    for (const double gap : {300, 1000, 4000, 20000}) {
        const Roads roads = roads_of(
            {{{-600, 0}, {0, 0}}, {{0, 0}, {0, gap}, {gap, gap}, {gap, 0}}, {{gap, 0}, {gap + 600, 0}}});
        for (const double pace : {no_time, 1 / 25.0}) {
            SCOPED_TRACE(testing::Message() << gap << " m at " << pace);
            const Itinerary way{{-500, 5, 0},
                                {-20, 5, 480 * pace},
                                {gap + 20, 5, (520 + 3 * gap) * pace},
                                {gap + 500, 5, (1000 + 3 * gap) * pace}};
            expect_route(journeys(roads, at_waypoints(way), {.max_gap = infinity}), {1, 2, 3});
        }
    }
}

TEST(MapMatchJourneys, ACoarseFixChangesNothing) {
    std::mt19937 random(1);
    const Roads roads = random_town(random, 10, 120);
    Drives good;
    add_drive(good, random, roads, {200, 60, 4});
    for (Fix& fix : good.fixes) fix.accuracy = 8;
    Drives mixed;
    std::normal_distribution error(0.0, 400.0);
    for (const Fix& fix : good.fixes) {
        mixed.fixes.push_back(fix);
        for (int i = 1; i < 4 && random() % 3 == 0; ++i)
            mixed.fixes.push_back({fix.point + Point{error(random), error(random)}, fix.seconds + i, 400});
    }
    mixed.end_trace();
    const Journey with = journeys(roads, mixed)[0];
    const Journey without = journeys(roads, good)[0];
    EXPECT_EQ(with.route, without.route);
    EXPECT_EQ(with.unmatched, without.unmatched);
    EXPECT_NEAR(with.length, without.length, 1e-6);
}

TEST(MapMatchJourneys, ConfidenceFallsWithDoubt) {
    const auto confidence = [](const Roads& roads, const Itinerary& way) {
        const std::vector<double> own = journeys(roads, sampled(way, 2, 2))[0].confidence;
        return own[own.size() / 2];
    };
    const Roads one = roads_of({{{0, 0}, {2000, 0}}});
    const Roads twins = roads_of({{{0, 0}, {2000, 0}}, {{0, 0}, {2000, 0}}});
    const Itinerary along{{100, 0, 0}, {1900, 0, 120}};
    EXPECT_GT(confidence(one, along), 0.95);
    EXPECT_NEAR(confidence(twins, along), 0.5, 0.03);
    EXPECT_LT(confidence(one, {{100, 35, 0}, {1900, 35, 120}}), 0.2);
}

TEST(MapMatchJourneys, TheFixesCanOverruleAForbiddenTurn) {
    Roads roads = grid(100);
    roads.restrictions.push_back({east_of(1, 1), north_of(2, 1), {200, 100}, false});
    const Itinerary way{{120, 100, 0}, {200, 100, 8}, {200, 280, 26}};
    for_each_receiver({{1, 3}, {4, 3}}, [&](double interval, double noise) {
        expect_route(journeys(roads, sampled(way, interval, noise)),
                     {east_of(1, 1), north_of(2, 1), north_of(2, 2)});
    });
    const Drives rare = at_waypoints({{20, 100, 0}, {150, 100, 15}, {200, 350, 75}, {200, 480, 90}});
    const auto turns = [&](const Roads& own, Mode mode) {
        const Route route = journeys(own, rare, {.mode = mode})[0].route;
        const Route turn{east_of(1, 1), north_of(2, 1)};
        return !std::ranges::search(route, turn).empty();
    };
    EXPECT_TRUE(turns(grid(100), Mode::car));
    EXPECT_FALSE(turns(roads, Mode::car));
    EXPECT_TRUE(turns(roads, Mode::foot));
    roads.restrictions[0] = {east_of(1, 1), east_of(2, 1), {200, 100}, true};
    EXPECT_FALSE(turns(roads, Mode::car));
}

}  // namespace
}  // namespace shoal::mapmatch
