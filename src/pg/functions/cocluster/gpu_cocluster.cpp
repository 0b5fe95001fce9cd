// gpu_cocluster(a_id, b_id).
#include "pg/functions/cocluster/link_window.hpp"

namespace shoal::pg {
namespace {

class LinkClusters final : public LinkWindow {
public:
    explicit LinkClusters(const WindowSite& /*site*/) {}

    WindowResult solve(Call& call, Rows& rows) override {
        cocluster::ComponentsRequest request{.links = rows.size(),
                                             .id_sets = std::vector<cocluster::Endpoints>(2)};
        rows.for_each_block(call, [&](const Block& block) {
            for (int side = 0; side < 2; ++side) {
                const Values ids = block[side];
                if (!ids.may_have_nulls()) request.id_sets[side].reserve(rows.size());
                add_ends(block, side, request.id_sets[side], [&](std::size_t i) {
                    return static_cast<std::uint64_t>(DatumGetInt64(ids[i].value));
                });
            }
        });
        return number_components(call, request);
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_cocluster, LinkClusters);

}  // namespace shoal::pg
