// gpu_cocluster(a_id, b_id).
#include "cocluster/cocluster.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {
namespace {

class LinkComponents final : public WindowFunction {
public:
    explicit LinkComponents(const WindowSite& /*site*/) {}

    Cost forecast(double rows, double /*bytes_per_value*/) const override {
        return estimate(cocluster::ComponentsRequest{.links = static_cast<std::size_t>(rows), .id_sets = {}});
    }

    WindowResult solve(Call& call, Rows& rows) override {
        cocluster::ComponentsRequest request{.links = rows.size(),
                                             .id_sets = std::vector<cocluster::Endpoints>(2)};
        rows.for_each_block(call, [&](const Block& block) {
            for (int side = 0; side < 2; ++side) {
                cocluster::Endpoints& ends = request.id_sets[side];
                const Values ids = block[side];
                if (!ids.may_have_nulls()) {
                    ends.ids.reserve(rows.size());
                    ends.links.reserve(rows.size());
                }
                for (std::size_t i = 0; i < block.size; ++i) {
                    check_for_interrupts();
                    if (ids[i].isnull) continue;
                    ends.ids.push_back(static_cast<std::uint64_t>(DatumGetInt64(ids[i].value)));
                    ends.links.push_back(static_cast<Index>(block.first + i));
                }
            }
        });
        return {rows.size(), [components = call.run(request).component_of_link](std::size_t row) {
                    return components[row] == no_index ? null_datum : int_value(components[row]);
                }};
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_cocluster, LinkComponents);

}  // namespace shoal::pg
