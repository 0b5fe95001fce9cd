// Turns restrictions between roads into forbidden pairs of arcs.
#include "engines/mapmatch/roads/network.hpp"

namespace shoal::mapmatch {
namespace {

// A restriction applies at the junctions that are this near to its point. That allows for rounding and for
// projections, and in any unit is less than the size of a junction.
constexpr double via_tolerance = 1;

// The restrictions that apply at the end of one arc.
struct Restricted {
    ArcId arc;
    const TurnRestriction* restriction;
};

std::int64_t id_of(const Network& network, const RoadLink& link) {
    return network.roads[link.road].id;
}

Vector<Restricted> restricted_arcs(Cpu& cpu, std::span<const TurnRestriction> restrictions,
                                   const Network& network) {
    const NetworkView view = view_of(network);
    Vector<Restricted> found;
    for (const TurnRestriction& restriction : restrictions) {
        const auto links =
            std::ranges::equal_range(network.links, restriction.from_id, {},
                                     [&](const RoadLink& link) { return id_of(network, link); });
        const auto first = static_cast<ArcId>(2 * (links.begin() - network.links.begin()));
        cpu.job().check_stop();
        if (links.empty()) continue;
        const Position via = position_of(network.surface, restriction.via);
        for (ArcId arc = first; arc < first + 2 * links.size(); ++arc) {
            if (length(view.end(arc).at - via) <= via_tolerance) found.push_back({arc, &restriction});
        }
    }
    std::ranges::sort(found, {}, &Restricted::arc);
    return found;
}

// Several "only" restrictions allow each of their turns. One whose road is missing says nothing.
void forbid_turns_from(ArcId arc, std::span<const Restricted> own, Network& network) {
    const NetworkView view = view_of(network);
    const Index node = view.end_node(arc);
    const std::span exits(view.exits + view.exit_starts[node], view.exits + view.exit_starts[node + 1]);
    const auto is_named = [&](ArcId exit, bool is_only_way) {
        return std::ranges::any_of(own, [&](const Restricted& entry) {
            const TurnRestriction& rule = *entry.restriction;
            if (rule.is_only_way != is_only_way || rule.to_id != id_of(network, view.links[link_of(exit)]))
                return false;
            // From a road to itself, what is forbidden is the U-turn.
            return is_only_way || rule.from_id != rule.to_id || exit == opposite(arc);
        });
    };
    const bool has_only_way = std::ranges::any_of(exits, [&](ArcId exit) { return is_named(exit, true); });
    for (const ArcId exit : exits) {
        if (!is_named(exit, false) && (!has_only_way || is_named(exit, true))) continue;
        network.forbidden_turns.push_back(turn_key(arc, exit));
        network.links[link_of(arc)].is_restricted[arc % 2] = true;
    }
}

}  // namespace

// The exits of a node are in ascending order, so the turns come out sorted.
void forbid_turns(Cpu& cpu, std::span<const TurnRestriction> restrictions, Network& network) {
    const Vector<Restricted> restricted = restricted_arcs(cpu, restrictions, network);
    for (auto next = restricted.begin(); next != restricted.end();) {
        cpu.job().check_stop();
        const auto own = std::ranges::equal_range(next, restricted.end(), next->arc, {}, &Restricted::arc);
        forbid_turns_from(next->arc, own, network);
        next = own.end();
    }
}

}  // namespace shoal::mapmatch
