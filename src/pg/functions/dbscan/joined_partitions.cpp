#include "pg/functions/dbscan/joined_partitions.hpp"

namespace shoal::pg {
namespace {

using dbscan::Label;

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

}  // namespace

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

}  // namespace shoal::pg
