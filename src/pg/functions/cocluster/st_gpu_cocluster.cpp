// st_gpu_cocluster and its twin for keys of any type.
#include <array>

#include "pg/functions/cocluster/table_layers.hpp"

namespace shoal::pg {
namespace {

std::string_view relation(const cocluster::Cluster& cluster) {
    // The table is indexed by the number of rows on each side: none, one or more.
    constexpr std::array<std::string_view, 9> names{"", "0:1", "", "1:0", "1:1", "1:n", "", "n:1", "m:n"};
    return names[3 * std::min(cluster.b_begin - cluster.a_begin, 2U) +
                 std::min(cluster.end - cluster.b_begin, 2U)];
}

ResultTable match(Call& call, Arguments arguments, IdType id_type) {
    MatchedTables tables(call, arguments, id_type);
    const TableLayers& layers = tables.layers;
    const auto found = share(tables.matching.find_clusters());

    using cocluster::Cluster;
    const auto column = columns_of(found, found->clusters);
    return {found->clusters.size(),
            {row_numbers(), column(relation), column(layers.ids_of_a(found->members)),
             column(layers.ids_of_b(found->members)), column(&Cluster::a_area), column(&Cluster::b_area),
             column(&Cluster::shared_area),
             column([](const Cluster& c) { return cocluster::iou(c.a_area, c.b_area, c.shared_area); })}};
}

constexpr TableFunction clusters{match, rows_of_larger_layer};

}  // namespace

SHOAL_TABLE_FUNCTION(st_gpu_cocluster, clusters);

}  // namespace shoal::pg
