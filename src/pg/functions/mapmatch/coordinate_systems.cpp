#include "pg/functions/mapmatch/coordinate_systems.hpp"

#include <charconv>
#include <numbers>

#include "pg/server/guard.hpp"

namespace shoal::pg {
namespace {

using geometry::Point;
using geometry::Rectangle;

constexpr double earth_radius = 6378137;
// A box is projected as a grid with this many points on a side.
constexpr std::size_t grid_side = 3;
constexpr std::size_t grid_points = grid_side * grid_side;

// The parameters of a text such as "+proj=utm +zone=32 +units=m".
struct Proj4Text {
    std::string_view word(std::string_view key) const {
        const std::string prefix = concat("+", key, "=");
        const std::size_t start = text.find(prefix);
        if (start == text.npos) return {};
        const std::string_view rest = std::string_view(text).substr(start + prefix.size());
        return rest.substr(0, rest.find(' '));
    }

    double number(std::string_view key, double otherwise) const {
        const std::string_view own = word(key);
        std::from_chars(own.data(), own.data() + own.size(), otherwise);
        return otherwise;
    }

    // These are the units that spatial_ref_sys names. It gives the length of the others.
    double metres_per_unit() const {
        constexpr std::array<std::pair<std::string_view, double>, 7> units{{{"ft", 0.3048},
                                                                            {"us-ft", 1200.0 / 3937},
                                                                            {"km", 1000},
                                                                            {"link", 0.201168},
                                                                            {"yd", 0.9144},
                                                                            {"ch", 20.1168},
                                                                            {"mi", 1609.344}}};
        const auto* unit =
            std::ranges::find(units, word("units"), [](const auto& known) { return known.first; });
        const double metres = number("to_meter", unit != units.end() ? unit->second : 1);
        return metres > 0 && metres < infinity ? metres : 1;
    }

    std::string text;
};

CoordinateSystem system_of(int srid) {
    CoordinateSystem system;
    if (is_longitude_latitude(srid)) {
        system.surface = spheroid_of(srid);
        return system;
    }
    const Proj4Text proj{proj4_text_of(srid)};
    const std::string_view name = proj.word("proj");
    const double metre = 1 / proj.metres_per_unit();
    system.scale.metre = metre;
    if (name == "merc" || name == "webmerc") {
        system.scale.metre *= std::cos(proj.number("lat_ts", 0) * std::numbers::pi / 180);
        system.scale.mercator_radius = earth_radius * system.scale.metre;
        return system;
    }
    const bool is_utm = name == "utm";
    system.central_meridian =
        is_utm ? 6 * proj.number("zone", 0) - 183 : proj.number("lon_0", proj.number("lonc", 0));
    if (is_utm || name == "tmerc") {
        system.half_width = earth_radius * metre;
        system.false_easting = (is_utm ? 500e3 : proj.number("x_0", 0)) * metre;
    }
    return system;
}

void lay_grid(const Rectangle& box, Vector<Point>& points) {
    const auto between = [&](int axis, std::size_t step) {
        return std::lerp(box.low[axis], box.high[axis], static_cast<double>(step) / (grid_side - 1));
    };
    for (std::size_t i = 0; i < grid_points; ++i)
        points.push_back({between(0, i % grid_side), between(1, i / grid_side)});
}

Rectangle box_around(std::span<const Point> grid) {
    return geometry::PathView::of(grid, geometry::PathRole::line).box();
}

double longer_side(const Rectangle& box) {
    return std::max(box.high[0] - box.low[0], box.high[1] - box.low[1]);
}

// The grid is in longitude and latitude. Around a pole or the antimeridian, it says too little of its box.
bool is_projectable(std::span<const Point> grid, const CoordinateSystem& to) {
    constexpr double largest_side = 10;
    constexpr double highest_latitude = 85;
    constexpr double farthest_from_meridian = 45;
    return longer_side(box_around(grid)) <= largest_side && std::ranges::all_of(grid, [&](Point point) {
               return std::abs(point.y) <= highest_latitude &&
                      std::abs(std::remainder(point.x - to.central_meridian.value_or(point.x), 360)) <=
                          farthest_from_meridian;
           });
}

}  // namespace

const CoordinateSystem& CoordinateSystems::operator[](int srid) {
    if (!known_.contains(srid)) known_.emplace(srid, system_of(srid));
    return known_.at(srid);
}

void CoordinateSystems::project(std::span<Point> points, int from, int to, std::string_view what) {
    if (from == to) return;
    try {
        projector_.project(points, from, to);
    } catch (const ServerError& error) {
        const std::string context = concat("projecting ", what, " to SRID ", to);
        error.data->context =
            server([&] { return MemoryContextStrdup(CurTransactionContext, context.c_str()); });
        throw;
    }
}

std::optional<Vector<Rectangle>> CoordinateSystems::project(std::span<const Rectangle> boxes, int from,
                                                            int to) {
    if (from == to) return Vector<Rectangle>(boxes.begin(), boxes.end());
    const CoordinateSystem& source = (*this)[from];
    Vector<Point> points;
    for (Rectangle box : coalesced(boxes)) {
        box = intersection(box, {{source.false_easting - source.half_width, -infinity},
                                 {source.false_easting + source.half_width, infinity}});
        if (box.low[0] <= box.high[0]) lay_grid(box, points);
    }
    const auto grid = [&](std::size_t box) {
        return std::span(points).subspan(box * grid_points, grid_points);
    };
    Vector<Rectangle> images(points.size() / grid_points);

    const int in_degrees = source.surface ? from : wgs_84;
    project(points, from, in_degrees, "the fixes");
    for (std::size_t box = 0; box < images.size(); ++box) {
        if (!is_projectable(grid(box), (*this)[to])) return std::nullopt;
    }
    project(points, in_degrees, to, "the fixes");
    // The margin allows for the bending of the grid's lines.
    for (std::size_t box = 0; box < images.size(); ++box) {
        const Rectangle image = box_around(grid(box));
        if (!(longer_side(image) < infinity)) return std::nullopt;
        images[box] = image.widened(longer_side(image) / 16);
    }
    return images;
}

Vector<Rectangle> coalesced(std::span<const Rectangle> boxes) {
    constexpr std::size_t most_tried = 32;
    Vector<Rectangle> merged;
    for (const Rectangle& box : boxes) {
        check_for_interrupts();
        const auto absorbs = [&](Rectangle& other) {
            Rectangle both = other;
            both.include(box);
            if (area_of(both) > area_of(other) + area_of(box) || longer_side(both) > 8 * longer_side(box))
                return false;
            other = both;
            return true;
        };
        auto recent = merged | std::views::reverse | std::views::take(most_tried);
        if (std::ranges::find_if(recent, absorbs) == recent.end()) merged.push_back(box);
    }
    return merged;
}

}  // namespace shoal::pg
