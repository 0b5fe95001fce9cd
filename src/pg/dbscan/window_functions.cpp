// gpu_dbscan, gpu_dbscan_detail and gpu_kdistance. Each reads and solves a partition at its first row.
#include <cmath>

#include "pg/dbscan/geometry_input.hpp"
#include "pg/dbscan/local_times.hpp"
#include "pg/dbscan/options.hpp"
#include "pg/dbscan/vector_input.hpp"
#include "pg/input/window_arguments.hpp"

extern "C" {
#include "access/htup_details.h"
#include "utils/timestamp.h"
}

namespace shoal::pg {
namespace {

using dbscan::Label;
using Kind = GeometryInput::Kind;

// A result for each row that took part.
template <class T>
struct Answers {
    Vector<T> values;
    Vector<Index> left_out;  // ascending
    std::size_t passed = 0;

    // Null for a row that was left out. The server asks for the rows in order.
    const T* of(std::size_t row) {
        while (passed < left_out.size() && left_out[passed] < row) ++passed;
        return passed < left_out.size() && left_out[passed] == row ? nullptr : &values[row - passed];
    }
};

// The arguments that all forms of gpu_dbscan have.
class DensityReader {
public:
    DensityReader(FunctionCallInfo fcinfo, int weight_position, std::size_t rows)
        : eps_(fcinfo, 1, "eps", read_eps),
          min_points_(fcinfo, 2, "minpoints", read_min_points),
          weight_(fcinfo, weight_position),
          is_weighted_(!weight_.is_constant() || weight_.at(0).isnull ||
                       DatumGetFloat8(weight_.at(0).value) != 1) {
        if (is_weighted_) weights_.reserve(rows);
    }

    // Returns whether the row has a weight.
    bool read(std::size_t row) {
        eps_.check(row);
        min_points_.check(row);
        if (!is_weighted_) return true;
        const NullableDatum weight = weight_.at(row);
        if (weight.isnull) return false;
        last_weight_ = DatumGetFloat8(weight.value);
        if (last_weight_ >= 0) return true;
        throw Error(sqlstate::invalid_parameter_value,
                    concat("weight must be 0 or more, not ", last_weight_));
    }

    // The row last read takes part.
    void keep() {
        if (is_weighted_) weights_.push_back(last_weight_);
    }

    dbscan::Density density() const { return {*eps_, *min_points_, weights_}; }

private:
    PartitionSetting<double> eps_;
    PartitionSetting<Index> min_points_;
    WindowArgument weight_;
    bool is_weighted_;
    double last_weight_ = 1;
    Vector<double> weights_;
};

// The first rows show the length of the vectors. A partition with fewer would be over before the GPU opens.
constexpr std::size_t rows_before_forecast = 64;

void forecast(const Call& call, const dbscan::Points& first, std::size_t rows) {
    const auto all = static_cast<double>(rows);
    const auto dimensions = static_cast<double>(first.dimensions);
    call.expect(estimate(dbscan::PointsForecast{all, dimensions, first.metric, first.spheroid.has_value()}),
                all * (100e-9 + 2e-9 * dimensions));
}

// Calls add(value) with the first argument of the rows that are wanted(row), where it is not NULL. That
// returns whether it took the row. Returns the rows that were left out.
template <class Input, class Wanted, class Add>
Vector<Index> read_partition(Call& call, const Window& window, const Input& input, const Wanted& wanted,
                             const Add& add) {
    Vector<Index> left_out;
    const std::size_t rows = window.rows();
    std::size_t current = 0;
    const auto leave_out = [&] { left_out.push_back(static_cast<Index>(current)); };
    const auto begin_row = [&](std::size_t row) {
        current = row;
        if (row == rows_before_forecast) forecast(call, input.points(), rows);
        if (wanted(row)) return true;
        leave_out();
        return false;
    };
    naming_row(current, [&] {
        window.for_values(0, begin_row, [&](NullableDatum value) {
            if (value.isnull || !add(value.value)) leave_out();
        });
    });
    call.count_rows(rows);
    return left_out;
}

// Returns false if the value's cast to a vector is NULL.
bool add_vector(VectorInput& input, const VectorType& type, Datum value) {
    const NullableDatum vector = type.convert(value);
    if (!vector.isnull) input.add(vector.value);
    return !vector.isnull;
}

const VectorType& vector_type(FunctionCallInfo fcinfo) {
    const Oid type = argument_type(fcinfo, 0);
    const Postgis postgis;
    if (type == postgis.geometry_type || type == postgis.geography_type) throw metric_is_for_vectors();
    return create_in(fcinfo->flinfo->fn_mcxt, [&] { return VectorType(type, fcinfo->flinfo->fn_mcxt); });
}

// What a place in a query learns from the catalog once, rather than for each partition.
struct CallSite {
    const VectorType* vectors = nullptr;  // null for geometry and geography
    bool is_geography = false;
    TupleDesc label = nullptr;  // for gpu_dbscan_detail
    SridCache srids;
};

CallSite& call_site(FunctionCallInfo fcinfo) {
    return call_site_state(fcinfo, [&] {
        CallSite site;
        const Oid declared = server([&] {
            Oid* types = nullptr;
            int count = 0;
            const Oid result = get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
            if (type_is_rowtype(result)) {
                MemoryContext outer = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
                site.label = TypeGetTupleDesc(result, NIL);
                MemoryContextSwitchTo(outer);
            }
            return types[0];
        });
        if (declared == ANYELEMENTOID) site.vectors = &vector_type(fcinfo);
        site.is_geography = declared == Postgis().geography_type;
        return site;
    });
}

Error time_needs_both(std::string_view given, std::string_view missing) {
    return {sqlstate::invalid_parameter_value, concat(given, " is given without ", missing),
            "Give both ts and eps_time, or neither."};
}

Expr* argument_expression(FunctionCallInfo fcinfo, int position) {
    return static_cast<Expr*>(list_nth(castNode(WindowFunc, fcinfo->flinfo->fn_expr)->args, position));
}

// (geom, eps, minpoints, weight, ts, eps_time)
Answers<Label> cluster_geometries(Call& call, const Window& window, Kind kind) {
    DensityReader reader(call.fcinfo(), 3, window.rows());
    const WindowArgument ts(call.fcinfo(), 4);
    const PartitionSetting<EpsTime> eps_time(call.fcinfo(), 5, "eps_time", read_eps_time);
    const bool is_timed = (*eps_time).has_value();
    if (is_timed && ts.is_constant() && ts.at(0).isnull) throw time_needs_both("eps_time", "ts");

    GeometryInput input(kind, window.rows(), call_site(call.fcinfo()).srids);
    Vector<std::int64_t> times;
    if (is_timed) times.reserve(window.rows());
    NullableDatum time = null_datum;
    const auto wanted = [&](std::size_t row) {
        eps_time.check(row);
        time = ts.at(row);
        if (!is_timed && !time.isnull) throw time_needs_both("ts", "eps_time");
        return reader.read(row) && !(is_timed && time.isnull);
    };
    auto left_out = read_partition(call, window, input, wanted, [&](Datum value) {
        if (is_timed) times.push_back(DatumGetTimestampTz(time.value));
        input.add(value, is_timed && TIMESTAMP_NOT_FINITE(times.back()));
        reader.keep();
        return true;
    });
    if (is_timed && is_cast_from_local_time(argument_expression(call.fcinfo(), 4)))
        notice_clock_changes(call, times);
    dbscan::Density density = reader.density();
    density.times = times;
    density.eps_time = (*eps_time).value_or(std::chrono::microseconds(0)).count();
    return {input.cluster(call, density), std::move(left_out)};
}

// (vec, eps, minpoints, metric, weight)
Answers<Label> cluster_vectors(Call& call, const Window& window, const VectorType& type) {
    DensityReader reader(call.fcinfo(), 4, window.rows());
    const PartitionSetting<dbscan::Metric> metric(call.fcinfo(), 3, "metric", read_metric);
    VectorInput input(type.type(), *metric, window.rows());
    const auto wanted = [&](std::size_t row) {
        metric.check(row);
        return reader.read(row);
    };
    auto left_out = read_partition(call, window, input, wanted, [&](Datum value) {
        if (!add_vector(input, type, value)) return false;
        reader.keep();
        return true;
    });
    return {input.cluster(call, reader.density()), std::move(left_out)};
}

inline const Label* current_label(FunctionCallInfo fcinfo) {
    const Window window(fcinfo);
    auto& answers = window.partition_state([&] {
        Call call(fcinfo);
        const CallSite& site = call_site(fcinfo);
        if (site.vectors != nullptr) return cluster_vectors(call, window, *site.vectors);
        return cluster_geometries(call, window, site.is_geography ? Kind::geography_points : Kind::geometry);
    });
    return answers.of(window.current_row());
}

Vector<double> measure(Call& call, const dbscan::Points& points, Index k) {
    const dbscan::KDistanceRequest request{points, k};
    return call.run(estimate(request), [&](auto& device) { return solve(device, request); }).distances;
}

// (geom, k)
Answers<double> measure_geometries(Call& call, const Window& window, Kind kind) {
    const PartitionSetting<Index> k(call.fcinfo(), 1, "k", read_k);
    GeometryInput input(kind, window.rows(), call_site(call.fcinfo()).srids);
    const auto wanted = [&](std::size_t row) {
        k.check(row);
        return true;
    };
    auto left_out = read_partition(call, window, input, wanted, [&](Datum value) {
        input.add(value);
        return true;
    });
    return {measure(call, input.points(), *k), std::move(left_out)};
}

// (vec, k, metric)
Answers<double> measure_vectors(Call& call, const Window& window, const VectorType& type) {
    const PartitionSetting<Index> k(call.fcinfo(), 1, "k", read_k);
    const PartitionSetting<dbscan::Metric> metric(call.fcinfo(), 2, "metric", read_metric);
    VectorInput input(type.type(), *metric, window.rows());
    const auto wanted = [&](std::size_t row) {
        k.check(row);
        metric.check(row);
        return true;
    };
    auto left_out = read_partition(call, window, input, wanted,
                                   [&](Datum value) { return add_vector(input, type, value); });
    return {measure(call, input.points(), *k), std::move(left_out)};
}

const double* current_k_distance(FunctionCallInfo fcinfo) {
    const Window window(fcinfo);
    auto& answers = window.partition_state([&] {
        Call call(fcinfo);
        const CallSite& site = call_site(fcinfo);
        if (site.vectors != nullptr) return measure_vectors(call, window, *site.vectors);
        return measure_geometries(call, window,
                                  site.is_geography ? Kind::geography_points : Kind::geometry_points);
    });
    return answers.of(window.current_row());
}

}  // namespace

SHOAL_FUNCTION(gpu_dbscan) {
    const Label* label = current_label(fcinfo);
    if (label == nullptr || label->is_noise()) PG_RETURN_NULL();
    PG_RETURN_INT32(label->cluster());
}

SHOAL_FUNCTION(gpu_dbscan_detail) {
    const Label* label = current_label(fcinfo);
    if (label == nullptr) PG_RETURN_NULL();
    std::array values{Int32GetDatum(label->cluster()), BoolGetDatum(label->is_core())};
    std::array nulls{label->is_noise(), false};
    TupleDesc description = call_site(fcinfo).label;
    return server(
        [&] { return HeapTupleGetDatum(heap_form_tuple(description, values.data(), nulls.data())); });
}

SHOAL_FUNCTION(gpu_kdistance) {
    const double* distance = current_k_distance(fcinfo);
    if (distance == nullptr || std::isnan(*distance)) PG_RETURN_NULL();
    PG_RETURN_FLOAT8(*distance);
}

}  // namespace shoal::pg
