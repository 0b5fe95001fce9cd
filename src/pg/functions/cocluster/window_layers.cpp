#include "pg/functions/cocluster/window_layers.hpp"

#include "engines/cocluster/cocluster.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { geom, is_b };

}  // namespace

WindowGroups::WindowGroups(Vector<Index> group_of, std::size_t groups)
    : group_of(std::move(group_of)), numbers(groups, no_index) {
    Index next = 0;
    for (const Index group : this->group_of) {
        if (numbers[group] == no_index) numbers[group] = next++;
    }
}

WindowLayers::WindowLayers(const Call& call, Rows& rows, const PartitionSettings& settings)
    : layers_(read(call, rows, settings)) {}

std::array<GeometryValues, 2> WindowLayers::read(const Call& call, Rows& rows,
                                                 const PartitionSettings& settings) {
    std::array columns{Column(varlena_layout, Column::Toast::expand),
                       Column(varlena_layout, Column::Toast::expand)};
    rows.for_each_block([&](const Block& block) {
        call.for_items(block.size, seconds_per::moved_row, [&](std::size_t& i, std::size_t end) {
            for (; i < end; ++i) {
                rows.naming(block.first + i, [&] { settings.check(block, i); });
                if (!block[is_b][i].isnull) continue;
                throw Error(sqlstate::null_value_not_allowed,
                            concat("is_b is NULL at ", rows.describe(block.first + i)),
                            "Give false for the rows of one layer and true for those of the other.");
            }
        });
        const Values sides = block[is_b];
        for (std::size_t i = 0; i < block.size; ++i)
            rows_[DatumGetBool(sides[i].value) ? 1 : 0].push_back(static_cast<Index>(block.first + i));
        for (std::size_t side = 0; side < 2; ++side) {
            const auto added = std::span(rows_[side]).subspan(columns[side].size());
            columns[side].append(call, added.size(), [&](std::size_t i) {
                return block.arguments[geom][added[i] - block.first];
            });
        }
    });
    const auto layer = [&](std::size_t side) {
        columns[side].fetch_external(call);
        return GeometryValues(
            std::move(columns[side]),
            [this, &rows, side](std::size_t row) { return rows.describe(rows_[side][row]); }, false);
    };
    return {layer(0), layer(1)};
}

Cost WindowLayers::forecast(double rows, double bytes_per_value) {
    return cocluster::estimate({.rows = rows, .vertices = rows * bytes_per_value / sizeof(geometry::Point)});
}

}  // namespace shoal::pg
