// st_gpu_overlaps and its twin for keys of any type.
#include "pg/functions/cocluster/table_layers.hpp"

namespace shoal::pg {
namespace {

ResultTable match(Call& call, Arguments arguments, IdType id_type) {
    MatchedTables tables(call, arguments, id_type);
    const TableLayers& layers = tables.layers;
    const auto found = share(tables.matching.find_overlaps());
    const auto areas = share(tables.matching.areas());

    using Link = const cocluster::Link&;
    const std::size_t first_b = layers.a.ids->size();
    const auto column = columns_of(found, found->links);
    const auto share_of = [=](const auto& whole) {
        return column([=](Link link) { return link.shared_area / whole(link); });
    };
    const auto a_area = [=](Link link) { return (*areas)[link.a]; };
    const auto b_area = [=](Link link) { return (*areas)[first_b + link.b]; };
    return {
        found->links.size(),
        {column([a = layers.a.ids](Link link) { return Id{*a, link.a}; }),
         column([b = layers.b.ids](Link link) { return Id{*b, link.b}; }),
         column(&cocluster::Link::shared_area),
         column([=](Link link) { return cocluster::iou(a_area(link), b_area(link), link.shared_area); }),
         share_of(a_area), share_of(b_area), share_of([=](Link link) { return found->linked_area[link.a]; }),
         share_of([=](Link link) { return found->linked_area[first_b + link.b]; })}};
}

// Two surveys of buildings have about one link for each polygon, and two layers of districts have about four.
double estimate_links(FunctionRef<double(int)> table_rows) {
    return 2 * rows_of_larger_layer(table_rows);
}

constexpr TableFunction overlaps{match, estimate_links};

}  // namespace

SHOAL_TABLE_FUNCTION(st_gpu_overlaps, overlaps);

}  // namespace shoal::pg
