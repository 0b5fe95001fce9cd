// Takes the geometries of two layers to the engine's result. It brings them to one SRID, turns them into
// plain and valid polygons, and copies those into the engine's arrays.
#pragma once

#include <array>
#include <optional>

#include "engines/cocluster/cocluster.hpp"
#include "pg/functions/cocluster/invalid_polygons.hpp"
#include "pg/input/geometry_values.hpp"

namespace shoal::pg {

struct MatchOptions {
    double min_overlap;
    OnInvalid on_invalid;
    std::optional<int> srid;
};

double read_min_overlap(NullableDatum argument);

class Matching {
public:
    Matching(Call& call, GeometryValues& a, GeometryValues& b, const MatchOptions& options);

    // Returns options.srid or else a's SRID. Throws if a row cannot be projected to that.
    int srid_to_project_to() const;
    // Throws if the rows differ in SRID.
    int common_srid() const;
    // Loads both layers in one of those SRIDs. Polygons that are up to `reach` apart may yet be matched.
    void load(int srid, double reach = 0);
    // Loads them in the first, for a function that returns areas.
    void load_projecting();

    // These need loaded layers.
    cocluster::ClustersResult find_clusters();
    cocluster::OverlapsResult find_overlaps();
    cocluster::MatchRequest request() const;
    // The engine proves most polygons valid by itself. If it cannot prove all, PostGIS checks the rest, and
    // the engine runs a second time.
    template <class Request>
    auto solve_with_valid_polygons(Request request) {
        auto result = call_.run(request);
        if (!result.possibly_invalid.empty()) {
            replace_invalid(result.possibly_invalid);
            request.assume_valid = true;
            result = call_.run(request);
        }
        invalid_.report(call_);
        return result;
    }
    // Returns the area of each row of a, and then of b.
    Vector<double> areas() const;

private:
    struct Side {
        GeometryValues& geometries;
        std::size_t first_row;  // The engine counts b's rows on from a's.
        LayerTraits traits;
        cocluster::Layer layer;
    };

    void convert(Side& side, std::size_t row, int srid);
    void make_layer(Side& side);
    void notice_square_degrees(int srid);
    void wrap_longitudes(Side& side);
    void notice_apart(double reach);

    void replace_invalid(std::span<const Index> possibly_invalid);

    // Runs steps that call PostGIS. It reports progress, and frees the memory that each step leaves.
    void for_each_with_tools(const char* phase, std::size_t n, FunctionRef<void(std::size_t)> step);
    GeometryTools& tools() { return tools_ ? *tools_ : tools_.emplace(); }

    Call& call_;
    MatchOptions options_;
    std::array<Side, 2> sides_;
    std::optional<GeometryTools> tools_;
    InvalidPolygons invalid_;
};

}  // namespace shoal::pg
