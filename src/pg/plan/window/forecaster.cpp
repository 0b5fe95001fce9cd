#include "pg/plan/window/forecaster.hpp"

extern "C" {
#include "common/hashfn.h"
}

namespace shoal::pg {
namespace {

// When each sampled partition has been met this often, few of the partitions read so far have been missed.
constexpr std::size_t samples_per_partition = 4;
constexpr std::size_t max_sampled_partitions = 1 << 14;

}  // namespace

Forecaster::Forecaster(const Call& call, TupleDesc columns, std::span<const SortKey> partition_keys,
                       Forecast forecast)
    : call_(call),
      columns_(columns),
      partition_keys_(partition_keys),
      forecast_(forecast),
      sampled_bytes_(columns->natts) {}

// The planner cannot count the partitions of a key such as ts::date, so a sample does.
void Forecaster::add_sample(FunctionRef<NullableDatum(std::size_t)> row) {
    ++samples_;
    const std::uint32_t partition = server([&] {
        for (std::size_t i = 0; i < sampled_bytes_.size(); ++i) {
            if (TypeLayout::of(columns_, i).is_varlena() && !row(i).isnull)
                sampled_bytes_[i] += static_cast<double>(toast_raw_datum_size(row(i).value));
        }
        std::uint32_t hash = 0;
        for (const SortKey& key : partition_keys_) {
            const TypeLayout layout = TypeLayout::of(columns_, key.column);
            const auto [value, is_null] = row(key.column);
            hash = hash_combine(hash, is_null ? 0 : datum_image_hash(value, layout.by_value, layout.length));
        }
        return hash;
    });
    if (sampled_partitions_.size() < max_sampled_partitions) sampled_partitions_.insert(partition);
}

void Forecaster::update(const ReadProgress& progress) {
    add_sample(progress.recent_row);
    if (progress.rows < next_rows_) return;
    next_rows_ = 2 * progress.rows;

    const auto read = static_cast<double>(progress.rows);
    const std::size_t partitions = sampled_partitions_.size();
    const bool are_counted =
        partitions < max_sampled_partitions && partitions * samples_per_partition <= samples_;
    Outlook outlook{std::max(progress.expected_rows, read),
                    are_counted ? read / static_cast<double>(partitions) : 1, sampled_bytes_};
    if (partition_keys_.empty()) outlook.partition_rows = outlook.rows;
    for (double& bytes : outlook.bytes_per_value) bytes /= static_cast<double>(samples_);
    const std::chrono::duration<double> spent = Clock::now() - start_;
    call_.expect(forecast_(outlook), spent.count() * (outlook.rows - read) / read);
}

}  // namespace shoal::pg
