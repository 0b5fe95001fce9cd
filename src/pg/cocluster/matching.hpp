// From the geometries of two sides to the engine's result: one SRID, plain valid polygons, flat layers.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "cocluster/cocluster.hpp"
#include "pg/cocluster/geometry_tools.hpp"
#include "pg/cocluster/options.hpp"
#include "pg/cocluster/survey.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

class Matching {
public:
    Matching(Call& call, Shapes& a, Shapes& b, const MatchOptions& options);

    // Rows that differ in SRID are projected, to options.srid or else to a's.
    void load_projecting();
    // Rows that differ in SRID are an error.
    void load_in_one_srid();

    // After either of those.
    cocluster::Clusters find_clusters();
    cocluster::Overlaps find_overlaps();
    double a_area(Index row) const { return sides_[0].layer.polygons[row].area; }
    double b_area(Index row) const { return sides_[1].layer.polygons[row].area; }

private:
    struct Side {
        Shapes& shapes;
        Survey survey;
        cocluster::Layer layer;
    };

    void load(int srid);
    void convert(Side& side, std::size_t row, int srid);
    void parse(Side& side);

    template <class Find>
    auto screened(const Find& find);
    void settle(const cocluster::Suspects& suspects);
    // What stands for an invalid geometry under on_invalid. Nothing if it is valid.
    std::optional<NullableDatum> stand_in(const Side& side, std::size_t row, Datum geometry);
    void report_invalid();

    // A loop of the backend over PostGIS's functions, which reports its progress and frees what each step
    // leaves.
    void for_each_with_tools(const char* phase, std::size_t n, FunctionRef<void(std::size_t)> step);
    GeometryTools& tools() { return tools_ ? *tools_ : tools_.emplace(); }

    Call& call_;
    MatchOptions options_;
    std::array<Side, 2> sides_;
    std::optional<GeometryTools> tools_;
    std::size_t invalid_rows_ = 0;
    std::pair<const Side*, std::size_t> first_invalid_;
};

}  // namespace shoal::pg
