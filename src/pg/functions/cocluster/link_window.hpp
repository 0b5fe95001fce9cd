// What the window functions share whose rows are links, and whose two arguments are the links' ends.
#pragma once

#include "engines/cocluster/cocluster.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {

class LinkWindow : public WindowFunction {
public:
    Cost forecast(double rows, double /*bytes_per_value*/) const override {
        return estimate(cocluster::ComponentsRequest{.links = static_cast<std::size_t>(rows), .id_sets = {}});
    }

protected:
    // Adds one end of each of the block's links, unless it is NULL. id_at(i) returns the id in row i.
    template <class IdAt>
    static void add_ends(const Block& block, int argument, cocluster::Endpoints& ends, const IdAt& id_at) {
        const Values values = block[argument];
        for (std::size_t i = 0; i < block.size; ++i) {
            check_for_interrupts();
            if (values[i].isnull) continue;
            ends.ids.push_back(id_at(i));
            ends.links.push_back(static_cast<Index>(block.first + i));
        }
    }

    static WindowResult number_components(Call& call, const cocluster::ComponentsRequest& request) {
        return {request.links, [components = call.run(request).component_of_link](std::size_t row) {
                    return unless_no_index(components[row]);
                }};
    }
};

}  // namespace shoal::pg
