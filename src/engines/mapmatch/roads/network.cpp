// Builds a network on the host: it lays out the roads' vertices, finds the junctions, cuts the roads into
// links there, and indexes the links.
#include "engines/mapmatch/roads/network.hpp"

#include <algorithm>
#include <tuple>

namespace shoal::mapmatch {
namespace {

constexpr Index stretch_segments = 8;
constexpr std::size_t road_grain = 256;

void check_size(std::uint64_t count) {
    if (count > max_rows / 2) {
        throw Error(sqlstate::program_limit_exceeded, "the roads near the traces have too many vertices",
                    "Match against a view that holds fewer roads.");
    }
}

// Roads that share an id are ordered by their contents, so that the order of the input decides no tie.
void sort_by_id(Cpu& cpu, const Roads& roads, Vector<Index>& chosen) {
    auto ids = tabulate<std::uint64_t>(cpu, chosen.size(),
                                       [&](std::size_t i) { return roads.roads[chosen[i]].id ^ sign_bit; });
    cpu.sort_pairs(ids, chosen);
    const auto is_before = [&](Index i, Index j) {
        cpu.job().check_stop();
        const Road& a = roads.roads[i];
        const Road& b = roads.roads[j];
        if (a.rules != b.rules || a.nodes != b.nodes)
            return std::tie(a.rules, a.nodes) < std::tie(b.rules, b.nodes);
        return std::ranges::lexicographical_compare(
            roads.lines.view().points_of_row(i), roads.lines.view().points_of_row(j),
            [](Point p, Point q) { return std::tie(p.x, p.y) < std::tie(q.x, q.y); });
    };
    cpu.for_each(chosen.size(), [&](std::size_t begin) {
        if (begin > 0 && ids[begin - 1] == ids[begin]) return;
        std::size_t end = begin + 1;
        while (end < ids.size() && ids[end] == ids[begin]) ++end;
        std::sort(chosen.data() + begin, chosen.data() + end, is_before);
    });
}

enum class Role : std::uint8_t { starts_part, inner, added, ends_part };

// Calls visit(point, role) for each vertex that a road has in the network. Repeated points are left out. On a
// spheroid, points are added to long segments, whose chords would otherwise run underground.
template <class Visitor>
void for_each_vertex(const Roads& roads, Index road, const Visitor& visit) {
    constexpr double max_degrees = 0.02;
    const geometry::Shapes lines = roads.lines.view();
    for (Index part = lines.first_paths[road]; part < lines.first_paths[road + 1]; ++part) {
        const Point* point = lines.points_of_path(part).data();
        const Point* last = &lines.points_of_path(part).back();
        while (last - 1 > point && last[-1] == *last) --last;
        visit(*point, Role::starts_part);
        for (; point < last; ++point) {
            const Point a = point[0];
            const Point b = point[1];
            if (a == b && point + 1 < last) continue;
            if (roads.surface) {
                const double east = std::abs(b.x - a.x);
                const double degrees = std::max(std::min(east, std::abs(360 - east)), std::abs(b.y - a.y));
                const int pieces = static_cast<int>(degrees / max_degrees) + 1;
                for (int i = 1; i < pieces; ++i)
                    visit(point_between(roads.surface, a, b, static_cast<double>(i) / pieces), Role::added);
            }
            visit(b, point + 1 == last ? Role::ends_part : Role::inner);
        }
    }
}

class Builder {
public:
    Builder(Cpu& cpu, const Roads& roads, Vector<Index> chosen)
        : cpu_(cpu), roads_(roads), chosen_(std::move(chosen)) {}

    Network build() && {
        network_.surface = roads_.surface;
        sort_by_id(cpu_, roads_, chosen_);
        lay_out_vertices();
        is_reversed_ = filled(cpu_, chosen_.size(), std::uint8_t{0});
        if (find_junctions() && find_reversed_roads()) find_junctions();
        cut_into_links();
        list_exits();
        find_forks();
        forbid_turns(cpu_, roads_.restrictions, network_);
        index_links();
        return std::move(network_);
    }

private:
    // Vertices with equal keys are one junction.
    using JunctionKey = std::array<std::uint64_t, 2>;

    const Road& road(std::size_t i) const { return roads_.roads[chosen_[i]]; }
    bool ends_a_part(Index v) const { return roles_[v] == Role::starts_part || roles_[v] == Role::ends_part; }

    void lay_out_vertices() {
        vertex_starts_.assign(chosen_.size() + 1, 0);
        cpu_.for_each(
            chosen_.size(),
            [&](std::size_t i) {
                for_each_vertex(roads_, chosen_[i], [&](Point /*point*/, Role /*role*/) {
                    cpu_.job().check_stop();
                    ++vertex_starts_[i];
                });
            },
            road_grain);
        const std::uint64_t count = cpu_.exclusive_scan(vertex_starts_);
        check_size(count);
        network_.roads.resize(chosen_.size());
        network_.points.resize(count);
        network_.vertices.resize(count);
        roles_.resize(count);
        cpu_.for_each(
            chosen_.size(),
            [&](std::size_t i) {
                std::size_t v = vertex_starts_[i];
                double along = 0;
                for_each_vertex(roads_, chosen_[i], [&](Point point, Role role) {
                    cpu_.job().check_stop();
                    const Position at = position_of(roads_.surface, point);
                    if (role != Role::starts_part) along += length(at - network_.vertices[v - 1].at);
                    network_.points[v] = point;
                    network_.vertices[v] = {at, along};
                    roles_[v++] = role;
                });
                network_.roads[i] = {road(i).id, along};
            },
            road_grain);
    }

    JunctionKey key_of_place(Point point) const {
        if (roads_.surface) {
            if (point.x > 180) point.x -= 360;
            if (point.x <= -180) point.x += 360;
            if (std::abs(point.y) == 90) point.x = 0;
        }
        return {sort_key(point.x), sort_key(point.y)};
    }

    // Gives each junction's vertices one node, with a lock-free hash table of vertices. The nodes' numbers
    // depend on the threads' timing, but nothing is decided by them. Returns true if a node is in two places.
    bool find_junctions() {
        const std::size_t count = roles_.size();
        const auto can_join = [&](Index v) {
            return ends_a_part(v) || (!roads_.have_nodes && roles_[v] == Role::inner);
        };
        const Vector<Index> joining = indices_where(cpu_, count, can_join);
        Vector<JunctionKey> keys(count);
        cpu_.for_each(joining.size(),
                      [&](std::size_t i) { keys[joining[i]] = key_of_place(network_.points[joining[i]]); });
        if (roads_.have_nodes) {
            // No coordinate has the sort key 0.
            cpu_.for_each(chosen_.size(), [&](std::size_t i) {
                keys[vertex_starts_[i]] = {0, static_cast<std::uint64_t>(road(i).nodes[is_reversed_[i]])};
                keys[vertex_starts_[i + 1] - 1] = {
                    0, static_cast<std::uint64_t>(road(i).nodes[1 - is_reversed_[i]])};
            });
        }

        const int bits = static_cast<int>(std::bit_width(joining.size())) + 1;
        Vector<Index> table = filled(cpu_, std::size_t{1} << bits, no_index);
        Vector<Index> leaders = filled(cpu_, count, no_index);
        Vector<Index> numbers = filled(cpu_, count + 1, Index{0});
        bool has_gaps = false;
        cpu_.for_each(joining.size(), [&](std::size_t i) {
            constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
            const Index v = joining[i];
            std::size_t slot = ((std::rotl(keys[v][0] * odd, 32) ^ keys[v][1]) * odd) >> (64 - bits);
            Index leader = no_index;
            while ((leader = atomic::compare_exchange(table[slot], no_index, v)) != no_index &&
                   keys[leader] != keys[v])
                slot = (slot + 1) & (table.size() - 1);
            leaders[v] = leader == no_index ? v : leader;
            if (roads_.have_nodes && network_.points[v] != network_.points[leaders[v]])
                atomic::store(has_gaps, true);
            if (leader != no_index || ends_a_part(v)) atomic::store(numbers[leaders[v]], Index{1});
        });
        node_count_ = cpu_.exclusive_scan(numbers);
        nodes_ = std::move(leaders);
        cpu_.for_each(joining.size(), [&](std::size_t i) {
            Index& node = nodes_[joining[i]];
            node = numbers[node] != numbers[node + 1] ? numbers[node] : no_index;
        });
        return has_gaps;
    }

    // A road's line runs from its target to its source if it then lies far nearer to the other roads of those
    // nodes. Returns true if any does.
    bool find_reversed_roads() {
        // End 2i is the start of road i, and 2i + 1 its end.
        const auto vertex = [&](Index end) { return vertex_starts_[end / 2 + end % 2] - end % 2; };
        const auto gap = [&](Index end, Index other) {
            const auto from = [&](Index e) {
                return length(network_.vertices[vertex(e)].at - network_.vertices[vertex(end)].at);
            };
            return std::min(from(other), from(other ^ 1));
        };
        Vector<Index> ends = indices(cpu_, 2 * chosen_.size());
        auto nodes = tabulate<Index>(cpu_, ends.size(), [&](Index i) { return nodes_[vertex(i)]; });
        cpu_.sort_pairs(nodes, ends);

        // Each end is compared with its neighbours among those of its node.
        Vector<std::array<double, 2>> gaps(ends.size());
        cpu_.for_each(ends.size(), [&](std::size_t i) {
            gaps[ends[i]] = {0, 0};
            for (const std::size_t j : {i - 1, i + 1}) {
                if (j >= ends.size() || nodes[j] != nodes[i]) continue;
                gaps[ends[i]][0] += gap(ends[i], ends[j]);
                gaps[ends[i]][1] += gap(ends[i] ^ 1, ends[j]);
            }
        });
        cpu_.for_each(chosen_.size(), [&](std::size_t i) {
            const auto total = [&](int turned) { return gaps[2 * i][turned] + gaps[2 * i + 1][turned]; };
            is_reversed_[i] = 2 * total(1) < total(0) ? 1 : 0;
        });
        return std::ranges::find(is_reversed_, 1) != is_reversed_.end();
    }

    RoadRules rules_of(std::size_t i) const {
        const RoadRules given = road(i).rules;
        if (is_reversed_[i] == 0 || !roads_.directions_follow_nodes) return given;
        RoadRules turned = given;
        for (const Mode mode : all_modes)
            turned.set_directions(mode, {given.is_open(mode, true), given.is_open(mode, false)});
        return turned;
    }

    void cut_into_links() {
        const auto for_each_link = [&](std::size_t i, const auto& visit) {
            Index first = 0;
            for (auto v = static_cast<Index>(vertex_starts_[i]); v < vertex_starts_[i + 1]; ++v) {
                if (nodes_[v] == no_index) continue;
                if (roles_[v] != Role::starts_part) visit(first, v);
                first = v;
            }
        };
        Vector<Index> starts(chosen_.size(), 0);
        cpu_.for_each(chosen_.size(), [&](std::size_t i) {
            for_each_link(i, [&](Index /*first*/, Index /*last*/) { ++starts[i]; });
        });
        network_.links.resize(cpu_.exclusive_scan(starts));
        const auto heading = [&](Index from, Index to) {
            return PackedVector::of(direction_of(network_.vertices[to].at - network_.vertices[from].at));
        };
        cpu_.for_each(chosen_.size(), [&](std::size_t i) {
            for_each_link(i, [&](Index first, Index last) {
                network_.links[starts[i]++] = {{first, last},
                                               {nodes_[first], nodes_[last]},
                                               {heading(first, first + 1), heading(last, last - 1)},
                                               static_cast<Index>(i),
                                               rules_of(i),
                                               0,
                                               {}};
            });
        });
    }

    void list_exits() {
        const Vector<RoadLink>& links = network_.links;
        network_.exits = indices_where(cpu_, 2 * links.size(), [&](std::size_t arc) {
            return std::ranges::any_of(
                all_modes, [&](Mode mode) { return links[arc / 2].rules.is_open(mode, is_backward(arc)); });
        });
        Vector<Index> start_nodes(network_.exits.size());
        network_.exit_starts = filled(cpu_, node_count_ + 1, Index{0});
        cpu_.for_each(start_nodes.size(), [&](std::size_t i) {
            const ArcId arc = network_.exits[i];
            start_nodes[i] = links[link_of(arc)].nodes[arc % 2];
            atomic::add(network_.exit_starts[start_nodes[i]], Index{1});
        });
        cpu_.exclusive_scan(network_.exit_starts);
        cpu_.sort_pairs(start_nodes, network_.exits, static_cast<int>(std::bit_width(node_count_)));
    }

    // Only roads that suit a mode give it a choice, and turning back is none.
    void find_forks() {
        const NetworkView view = view_of(network_);
        const auto is_choice = [&](ArcId arc, Mode mode) {
            return view.is_open(arc, mode) && view.rules(arc).suits(mode);
        };
        Vector<std::array<std::uint8_t, all_modes.size()>> choices(node_count_);
        cpu_.for_each(node_count_, [&](std::size_t node) {
            constexpr std::uint8_t enough = 3;
            choices[node] = {};
            for (Index exit = view.exit_starts[node]; exit < view.exit_starts[node + 1]; ++exit) {
                for (std::size_t m = 0; m < all_modes.size(); ++m)
                    choices[node][m] +=
                        choices[node][m] < enough && is_choice(view.exits[exit], all_modes[m]) ? 1 : 0;
            }
        });
        cpu_.for_each(network_.links.size(), [&](std::size_t link) {
            for (auto arc = static_cast<ArcId>(2 * link); link_of(arc) == link; ++arc) {
                for (std::size_t m = 0; m < all_modes.size(); ++m) {
                    if (choices[view.end_node(arc)][m] > (is_choice(opposite(arc), all_modes[m]) ? 2 : 1))
                        network_.links[link].forks |= RoadRules::bit_of(all_modes[m], is_backward(arc));
                }
            }
        });
    }

    void index_links() {
        const Vector<RoadLink>& links = network_.links;
        auto starts = tabulate<Index>(cpu_, links.size(), [&](std::size_t i) {
            return divide_up(links[i].vertices[1] - links[i].vertices[0], stretch_segments);
        });
        Vector<Stretch> stretches(cpu_.exclusive_scan(starts));
        Vector<geometry::Box<3>> boxes(stretches.size());
        cpu_.for_each(links.size(), [&](std::size_t i) {
            const auto [first, last] = links[i].vertices;
            for (Index begin = first, s = starts[i]; begin < last; begin += stretch_segments, ++s) {
                stretches[s] = {static_cast<Index>(i), begin, std::min(last, begin + stretch_segments)};
                boxes[s] = geometry::Box<3>::empty();
                for (Index v = begin; v <= stretches[s].end; ++v)
                    boxes[s].include(box_of(network_.vertices[v].at));
            }
        });
        const Vector<Index> order = spatial::order_of_centres<Cpu, 3>(cpu_, boxes);
        network_.stretches = gather(cpu_, stretches.data(), order);
        network_.tree_nodes.resize(spatial::BoxTreeView<3>::node_count(boxes.size()));
        spatial::build_levels(cpu_, boxes.data(), order, network_.tree_nodes.data());
    }

    Cpu& cpu_;
    const Roads& roads_;
    Vector<Index> chosen_;
    Network network_;
    Vector<std::uint64_t> vertex_starts_;  // There is one for each chosen road, and one more.
    Vector<Role> roles_;
    Vector<std::uint8_t> is_reversed_;  // This is 1 for a chosen road that is drawn from target to source.
    Vector<Index> nodes_;               // A vertex that is no junction has no_index.
    Index node_count_ = 0;
};

}  // namespace

std::shared_ptr<const Network> build_network(Cpu& cpu, const Roads& roads, Vector<Index> chosen) {
    cpu.job().enter("building the network");
    return std::make_shared<const Network>(Builder(cpu, roads, std::move(chosen)).build());
}

}  // namespace shoal::mapmatch
