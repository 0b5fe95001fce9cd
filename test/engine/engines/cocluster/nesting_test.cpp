#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "core/portable.hpp"
#include "engine/engines/cocluster/run.hpp"

namespace shoal::cocluster::test {
namespace {

struct Nest {
    int bands;
    Point centre{};
    int corners = 32;
    double waviness = 0;
};

// Adds bands of width 1 that share their borders, as contour bands do.
void add_nest(Shapes& shapes, const Nest& nest) {
    const auto ring = [&](int radius) {
        Loop loop;
        for (int i = 0; i < nest.corners; ++i) {
            const double angle = 2 * std::numbers::pi * i / nest.corners;
            const double reach = radius * (1 + nest.waviness * std::sin(5 * angle));
            loop.push_back(nest.centre + reach * Point{std::cos(angle), std::sin(angle)});
        }
        return closed(loop);
    };
    shapes.push_back({{ring(1)}});
    for (int band = 1; band < nest.bands; ++band) shapes.push_back({{ring(band + 1), ring(band)}});
}

Tuning tuning_with(Index min_nest_size) {
    return {1 << 30, 1 << 17, 64, 16, min_nest_size};
}

void expect_the_results_of_boxes_alone(const Shapes& a_shapes, const Shapes& b_shapes) {
    const Layer a = layer_of(a_shapes);
    const Layer b = layer_of(b_shapes);
    const auto results = [&](Index min_nest_size) {
        return on_device([&](auto& device) {
            return std::pair(areas_on(device, {a, b, 0, false, tuning_with(min_nest_size)}),
                             groups_on(device, {a, b, 0.1, false, tuning_with(min_nest_size)}));
        });
    };
    const auto expected = results(1 << 20);
    EXPECT_GE(expected.first.size(), 50U);
    EXPECT_EQ(results(4), expected);
}

TEST(Nests, GiveTheResultsOfBoxesAlone) {
    for (const double shift : {0.0, 0.3, 2.5, 20.0}) {
        Shapes a;
        Shapes b;
        add_nest(a, {.bands = 60, .waviness = 0.2});
        add_nest(b, {.bands = 70, .centre = {shift, shift / 3}, .waviness = 0.2});
        expect_the_results_of_boxes_alone(a, b);
    }
}

TEST(Nests, MayLieSideBySideAmongOtherPolygons) {
    std::mt19937 random(1);
    Shapes a = scattered_stars(random, 30, 150, 12);
    Shapes b = scattered_stars(random, 30, 150, 12);
    for (const Point centre : {Point{0, 0}, Point{100, 0}, Point{50, 100}}) {
        add_nest(a, {.bands = 40, .centre = centre, .corners = 4});
        add_nest(b, {.bands = 40, .centre = centre + Point{0.25, 0}, .corners = 4});
    }
    expect_the_results_of_boxes_alone(a, b);
}

TEST(Nests, MeetHollowPolygonsThatCoverThemOrHaveAnIslandInThem) {
    Shapes a;
    Shapes b;
    add_nest(a, {.bands = 40, .corners = 8});
    add_nest(b, {.bands = 40, .centre = {0.25, 0}, .corners = 8});
    a.push_back({{box_loop(-50, -50, 900, 50), box_loop(150, -45, 890, 45)}});
    b.push_back({{box_loop(-60, -60, 60, 60), box_loop(-55, -55, 55, 55)}, {box_loop(-3, -1, 5, 1)}});
    expect_the_results_of_boxes_alone(a, b);
}

TEST(Nests, TakeWorkInProportionToTheirBands) {
    for (Nest nest :
         {Nest{0}, Nest{.bands = 0, .corners = 4}, Nest{.bands = 0, .corners = 60, .waviness = 0.2}}) {
        const auto work_for = [&](int bands) {
            Shapes a;
            Shapes b;
            nest.bands = bands;
            add_nest(a, nest);
            add_nest(b, {bands, {0.2, 0.1}, nest.corners, nest.waviness});
            const std::uint64_t before = counted_work;
            const Areas areas =
                on_cpu(1, [&](Cpu& cpu) { return areas_on(cpu, {layer_of(a), layer_of(b), 0}); });
            // Each band meets its own copy and the copies of its two neighbours.
            EXPECT_EQ(areas.size(), 3U * bands - 2);
            return counted_work - before;
        };
        const std::uint64_t small = work_for(150);
        const std::uint64_t large = work_for(1500);
        EXPECT_LE(large, 15 * small);
    }
}

}  // namespace
}  // namespace shoal::cocluster::test
