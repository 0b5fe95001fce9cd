// gpu_cocluster(a_id, b_id) and gpu_components(a, b). Their rows are links, whose ends are the arguments.
//
// The engine takes ids of 64 bits. An integer is its own id. Any other value gets its rank among the values
// of both arguments, so values that are equal but stored differently, such as 1.0 and 1.00, are one node.
#include "engines/cocluster/cocluster.hpp"
#include "pg/input/sorting/row_order.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {
namespace {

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

class LinkClusters final : public LinkWindow {
public:
    explicit LinkClusters(const WindowSite& /*site*/) {}

    WindowResult solve(Call& call, Rows& rows) override {
        cocluster::ComponentsRequest request{.links = rows.size(),
                                             .id_sets = std::vector<cocluster::Endpoints>(2)};
        rows.for_each_block([&](const Block& block) {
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

// Returns true for the types whose values are equal exactly if their bits are.
bool is_own_id(Oid type) {
    constexpr std::array types{INT2OID, INT4OID, INT8OID, OIDOID, XIDOID, CIDOID};
    return std::ranges::find(types, type) != types.end();
}

SortKey order_of(const WindowSite& site, Oid type) {
    const Oid less = server([&] { return lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr; });
    if (less == InvalidOid) {
        throw Error(sqlstate::datatype_mismatch,
                    concat("ids of type ", type_name(type), " cannot be compared"),
                    "Cast them to a type that ORDER BY accepts, such as text.");
    }
    // Only equality matters here. All deterministic collations agree on that, and C is the fastest of them.
    const Oid collation = server([&] {
        const Oid given = exprInputCollation(site.function()->fn_expr);
        return given != InvalidOid && get_collation_isdeterministic(given) ? C_COLLATION_OID : given;
    });
    return {0, type, less, collation, false};
}

class Components final : public LinkWindow {
public:
    explicit Components(const WindowSite& site) {
        const Oid type = site.argument_type(0);
        layout_ = TypeLayout::of(type);
        if (!is_own_id(type)) order_ = order_of(site, type);
    }

    WindowResult solve(Call& call, Rows& rows) override {
        check_row_count(2 * rows.size());
        cocluster::ComponentsRequest request{.links = rows.size(),
                                             .id_sets = std::vector<cocluster::Endpoints>(1)};
        cocluster::Endpoints& ends = request.id_sets.front();
        ends.reserve(2 * rows.size());
        if (order_) {
            read_ranks(call, rows, *order_, ends);
        } else {
            read_integers(rows, ends);
        }
        return number_components(call, request);
    }

private:
    void read_integers(Rows& rows, cocluster::Endpoints& ends) const {
        // The bits of a Datum beyond its type's length depend on where the value came from.
        const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * layout_.length);
        rows.for_each_block([&](const Block& block) {
            for (int side = 0; side < 2; ++side)
                add_ends(block, side, ends,
                         [&, ids = block[side]](std::size_t i) { return ids.datum(i) & mask; });
        });
    }

    // Until all values are known, each end's id is the place of its value in a column.
    void read_ranks(const Call& call, Rows& rows, const SortKey& order, cocluster::Endpoints& ends) const {
        require_backend();
        Column values(layout_);
        values.reserve(2 * rows.size());
        rows.for_each_block([&](const Block& block) {
            for (int side = 0; side < 2; ++side) {
                add_ends(block, side, ends, [first = values.size()](std::size_t i) { return first + i; });
                values.append(call, block.size, [ids = block[side]](std::size_t i) { return ids[i]; });
            }
        });
        const Vector<std::uint64_t> ranks = sort_codes(call, values, order);
        ends.ids = call.tabulate(ends.ids.size(), seconds_per::integer,
                                 [&](std::size_t i) { return ranks[ends.ids[i]]; });
    }

    TypeLayout layout_{};
    std::optional<SortKey> order_;
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_cocluster, LinkClusters);
SHOAL_WINDOW_FUNCTION(gpu_components, Components);

}  // namespace shoal::pg
