// gpu_dbscan and gpu_dbscan_detail, in these two forms:
//   (geom or geog, eps, minpoints, weight, ts, eps_time)
//   (vec, eps, minpoints, metric, weight)
#include "pg/functions/dbscan/cluster_input.hpp"
#include "pg/functions/points/options.hpp"
#include "pg/functions/points/point_window.hpp"

extern "C" {
#include "utils/timestamp.h"
}

namespace shoal::pg {
namespace {

using dbscan::Label;

enum Argument : std::uint8_t { eps = 1, minpoints, geometry_weight, ts, eps_time, metric = 3, vector_weight };

// Reads the arguments that both forms have.
class DensityReader {
public:
    DensityReader(const Call& call, const Rows& rows, Argument weight)
        : settings(call, rows),
          eps_(settings.add(eps, "eps", read_eps)),
          min_points_(settings.add(minpoints, "minpoints", read_min_points)),
          weight_(weight) {
        const Values weights = rows.first_block()[weight];
        is_weighted_ = !weights.is_constant() || weights[0].isnull || DatumGetFloat8(weights[0].value) != 1;
    }

    void make_room(const InputBlock& input) {
        if (is_weighted_) grow(weights_, input.selection.selected(), input.most_selected());
    }

    void read(const Block& block, std::size_t i, Index position) {
        settings.check(block, i);
        if (is_weighted_) read_weight(block[weight_][i], position);
    }

    dbscan::Density density() const { return {eps_, min_points_, weights_}; }

    PartitionSettings settings;

private:
    void read_weight(NullableDatum given, Index position) {
        const double weight = given.isnull ? 0 : DatumGetFloat8(given.value);
        if (!(weight >= 0))
            throw Error(sqlstate::invalid_parameter_value, concat("weight must be 0 or more, not ", weight));
        if (position != no_index) weights_[position] = weight;
    }

    double eps_;
    Index min_points_;
    Argument weight_;
    bool is_weighted_;
    Vector<double> weights_;
};

Error time_needs_both(std::string_view given, std::string_view missing) {
    return {sqlstate::invalid_parameter_value, concat(given, " is given without ", missing),
            "Give both ts and eps_time, or neither."};
}

bool is_null(const Expr* argument) {
    return IsA(argument, Const) && reinterpret_cast<const Const*>(argument)->constisnull;
}

// In the index, a unit of time is as long as eps. At this distance, few leaves have rows of two partitions.
constexpr std::int64_t time_between_partitions = 1 << 12;

// Clusters are numbered in the order of their first rows, so those of a partition have consecutive numbers.
void count_from_zero(std::span<Label> labels) {
    Index offset = no_index;
    for (const Label label : labels) offset = label.is_noise() ? offset : std::min(offset, label.cluster());
    for (Label& label : labels) {
        if (!label.is_noise()) label = {label.cluster() - offset, label.is_core()};
    }
}

// Clusters several partitions in one request, which fills a GPU better than each would. Every partition gets
// a time of its own, so that no row is near one of another partition. The density must have no times.
Vector<Label> cluster_joined(const Call& call, const Rows& rows, const RowSelection& selection,
                             dbscan::Density density,
                             FunctionRef<Vector<Label>(const dbscan::Density&)> cluster) {
    const auto for_each_partition = [&](const auto& body) {
        call.run_on_cpu(rows.size(), seconds_per::integer, [&](Cpu& cpu) {
            const auto visit = [&](std::size_t partition) {
                const std::size_t first =
                    partition == 0 ? 0 : selection.selected_before(rows.partition_end(partition - 1));
                body(partition, first, selection.selected_before(rows.partition_end(partition)) - first);
            };
            cpu.for_each(rows.partitions(), visit, 1);
        });
    };
    Vector<std::int64_t> times(selection.selected());
    for_each_partition([&](std::size_t partition, std::size_t first, std::size_t size) {
        std::ranges::fill(std::span(times).subspan(first, size),
                          static_cast<std::int64_t>(partition) * time_between_partitions);
    });
    density.times = times;
    Vector<Label> labels = cluster(density);
    for_each_partition([&](std::size_t /*partition*/, std::size_t first, std::size_t size) {
        count_from_zero(std::span(labels).subspan(first, size));
    });
    return labels;
}

class Dbscan final : public PointWindow {
public:
    explicit Dbscan(const WindowSite& site)
        : PointWindow(site),
          is_detailed_(site.result_record() != nullptr),
          is_untimed_(!takes_vectors() && is_null(site.argument(eps_time))) {}

    bool can_join_partitions() const override { return is_untimed_; }

    WindowResult solve(Call& call, Rows& rows) override {
        RowSelection selection;
        const auto labels = share(takes_vectors() ? cluster_vectors(call, rows, selection)
                                                  : cluster_geometries(call, rows, selection));
        const auto column = columns_of(labels, *labels);
        ResultColumn values = column([](Label label) { return only_if(!label.is_noise(), label.cluster()); });
        if (is_detailed_) values = record_of({values, column(&Label::is_core)});
        return {rows.size(), for_selected(std::move(selection), std::move(values))};
    }

private:
    Vector<Label> cluster_geometries(Call& call, Rows& rows, RowSelection& selection) {
        DensityReader reader(call, rows, geometry_weight);
        const EpsTime longest_gap = reader.settings.add(eps_time, "eps_time", read_eps_time);
        const bool is_timed = longest_gap.has_value();
        const Values first_times = rows.first_block()[ts];
        if (is_timed && first_times.is_constant() && first_times[0].isnull)
            throw time_needs_both("eps_time", "ts");

        GeometryInput input = geometry_input(GeometryInput::Kind::geometry);
        Vector<std::int64_t> times;
        rows.for_each_block([&](const Block& block) {
            const auto read_others = [&](std::size_t i, Index position) {
                const NullableDatum time = block.arguments[ts][i];
                if (!is_timed && !time.isnull) throw time_needs_both("ts", "eps_time");
                reader.read(block, i, position);
                if (!is_timed || position == no_index) return false;
                times[position] = DatumGetTimestampTz(time.value);
                return TIMESTAMP_NOT_FINITE(times[position]);
            };
            selection.add(block, {block[0], block[geometry_weight], is_timed ? block[ts] : block[0]});
            const InputBlock added{rows, block, block[0], selection, read_others};
            reader.make_room(added);
            if (is_timed) grow(times, selection.selected(), added.most_selected());
            input.add(call, added);
        });
        dbscan::Density density = reader.density();
        density.times = times;
        density.eps_time = longest_gap.value_or(std::chrono::microseconds(0)).count();
        const auto cluster = [&](const dbscan::Density& given) { return cluster_input(call, input, given); };
        return rows.partitions() > 1 ? cluster_joined(call, rows, selection, density, cluster)
                                     : cluster(density);
    }

    Vector<Label> cluster_vectors(Call& call, Rows& rows, RowSelection& selection) const {
        DensityReader reader(call, rows, vector_weight);
        VectorInput input = vector_input(reader.settings.add(metric, "metric", read_metric));
        rows.for_each_block([&](const Block& block) {
            const auto read_others = [&](std::size_t i, Index position) {
                reader.read(block, i, position);
                return false;
            };
            std::optional<Column> cast;
            const Values vectors = points_of(block, cast);
            selection.add(block, {vectors, block[vector_weight]});
            const InputBlock added{rows, block, vectors, selection, read_others};
            reader.make_room(added);
            input.add(call, added);
        });
        return cluster_input(call, input, reader.density());
    }

    bool is_detailed_;
    bool is_untimed_;
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_dbscan, Dbscan);
SHOAL_WINDOW_FUNCTION(gpu_dbscan_detail, Dbscan);

}  // namespace shoal::pg
