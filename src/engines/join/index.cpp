#include "engines/join/index.hpp"

#include <functional>

#include "spatial/boxes/shape_index.hpp"

namespace shoal::join {
namespace {

using spatial::StripTree;

template <int Dimensions>
Vector<geometry::Box<Dimensions>> nodes_over(Cpu& cpu, const Vector<geometry::Box<Dimensions>>& boxes,
                                             const Vector<Index>& order) {
    Vector<geometry::Box<Dimensions>> nodes(StripTree::node_count(boxes.size()));
    spatial::build_levels(cpu, boxes.data(), order, nodes.data());
    return nodes;
}

void index_globe(Cpu& cpu, JoinIndex& index, const SideView& side) {
    Vector<GlobeBox> boxes(index.side.size());
    const auto bound = [&](Index row) {
        const double metres = side.distance(row);
        boxes[row] = globe_box(side.figure(row)).widened(metres > 0 ? index.globe.reach_of(metres) : 0);
    };
    cpu.for_each(boxes.size(), bound, 256);
    index.rows = spatial::order_of_centres<Cpu, 3>(cpu, boxes);
    index.globe_nodes = nodes_over(cpu, boxes, index.rows);
}

// The streamed row's tolerance suffices for a point, which is no farther from zero than what is near it.
double reach_of(const Figure& figure, double distance) {
    if (figure.kind == RowKind::absent || (figure.kind == RowKind::point && distance == 0)) return 0;
    return distance + tolerance_of(figure.box, distance);
}

// Returns true if the centres of a sample of the leaves lie in many other leaves.
bool is_crowded(const StripTree& tree) {
    constexpr Index samples = 32;
    constexpr Index many = 16;
    Index overlaps = 0;
    for (std::uint64_t sample = 0; sample < samples && tree.leaves > many; ++sample) {
        const Rectangle& leaf = tree.nodes[sample * tree.leaves / samples];
        const Rectangle centre = box_of(0.5 * Point{leaf.low[0] + leaf.high[0], leaf.low[1] + leaf.high[1]});
        tree.search([&](const Rectangle& node, StripTree::Range /*leaves*/) { return node.meets(centre); },
                    [&](Index /*leaf*/) { return ++overlaps < many * samples; });
    }
    return overlaps >= many * samples;
}

// Long slanting rows are grouped by both ends of their diagonals, so that their nodes have narrow strips too.
void regroup_with_strips(Cpu& cpu, JoinIndex& index, const SideView& side, const Vector<Rectangle>& boxes) {
    Vector<Strip> strips(boxes.size());
    const auto bound = [&](Index row) {
        const Figure figure = side.figure(row);
        strips[row] = strip_around(figure, reach_of(figure, side.distance(row)));
    };
    cpu.for_each(boxes.size(), bound, 256);
    auto order = spatial::isolated_last(cpu, boxes.size(),
                                        [&](std::size_t row) { return side.kinds[row] != RowKind::absent; });
    spatial::sort_along_curve<4>(cpu, order, StripTree::fan, [&](Index row) {
        const auto& [low, high] = boxes[row];
        return strips[row].normal.x > 0 ? std::array{low[0], high[1], high[0], low[1]}
                                        : std::array{low[0], low[1], high[0], high[1]};
    });
    index.rows = std::move(order.rows);
    index.nodes = nodes_over(cpu, boxes, index.rows);
    index.strips = spatial::strips_of_tree(cpu, index.tree(), index.rows, strips.data());
}

void number_copies(Cpu& cpu, JoinIndex& index, const SideView& side) {
    constexpr std::size_t long_run = 8;
    const auto have_same_box = [&](std::size_t leaf, std::size_t other) {
        return other < index.rows.size() && index.nodes[leaf].low == index.nodes[other].low &&
               index.nodes[leaf].high == index.nodes[other].high;
    };
    const auto may_start_run = [&](std::size_t leaf) { return have_same_box(leaf, leaf + long_run); };
    if (!cpu.reduce(index.rows.size(), false, may_start_run, std::logical_or())) return;
    index.copies.resize(index.rows.size());
    cpu.for_each(index.rows.size(), [&](std::size_t leaf) {
        index.copies[leaf] = 1;
        if (!have_same_box(leaf, leaf + 1)) return;
        const Index a = index.rows[leaf];
        const Index b = index.rows[leaf + 1];
        if (side.kinds[a] != side.kinds[b] || side.distance(a) != side.distance(b)) return;
        if (side.boxes == nullptr ? side.edges.points[a] == side.edges.points[b]
                                  : are_copies(side.edges, side.edges.of(a), side.edges.of(b))) {
            index.copies[leaf] = 0;
        }
    });
    cpu.exclusive_scan(index.copies);
}

// Enters each leaf in the cells that its box reaches. Nothing is gained if the grid does not fit in the
// cache, or if most lists would overflow.
void add_shortlists(Cpu& cpu, JoinIndex& index) {
    constexpr double cells_per_leaf = 32;
    constexpr double most_cells = 1 << 16;
    const StripTree tree = index.tree();
    if (tree.leaves == 0 || tree.leaves > most_cells) return;
    const double distance = index.condition.distance;
    const double reach = distance + 2 * tolerance_of(tree.root(), distance);
    const CellGrid grid =
        CellGrid::over(tree.root().widened(reach), std::min(cells_per_leaf * tree.leaves, most_cells));
    if (grid.size() == 0) return;
    Vector<Shortlist> lists(grid.size(), Shortlist{});
    std::size_t entries = 0;
    for (Index leaf = 0; leaf < tree.leaves; ++leaf) {
        cpu.job().check_stop();
        const Rectangle box = tree.nodes[leaf].widened(reach);
        if (box.low[0] > box.high[0]) continue;
        const Point low = grid.place({box.low[0], box.low[1]});
        const Point high = grid.place({box.high[0], box.high[1]});
        for (auto y = static_cast<Index>(low.y); y <= static_cast<Index>(high.y); ++y) {
            for (auto x = static_cast<Index>(low.x); x <= static_cast<Index>(high.x); ++x, ++entries) {
                Shortlist& list = lists[y * grid.columns + x];
                if (list.size++ < Shortlist::capacity) list.leaves[list.size - 1] = leaf;
            }
        }
        if (entries > 2 * Shortlist::capacity * grid.size()) return;
    }
    index.grid = grid;
    index.shortlists = std::move(lists);
}

// Painting takes one thread about as long for each vertex as it saves on a point.
void plan_owners(const Cpu& cpu, JoinIndex& index) {
    const JoinRows& rows = index.side.rows;
    const Predicate predicate = index.condition.predicate;
    if (rows.shapes && rows.kinds.size() < Owners::unknown && rows.distances.empty() &&
        index.condition.distance == 0 && (predicate <= Predicate::dwithin || is_first_outer(predicate)) &&
        std::ranges::find(rows.kinds, RowKind::unbounded) == rows.kinds.end())
        index.points_until_owners = index.side.points().size() * cpu.threads();
}

void add_owners(Cpu& cpu, JoinIndex& index) {
    const PreparedRows& side = index.side;
    const geometry::Shapes shapes = side.rows.shapes.value().view();
    const CellGrid grid = grid_for_polygons(shapes, 0, side.size(), index.tree().root());
    if (grid.size() == 0) return;
    Vector<Rectangle> boxes(side.size());
    cpu.for_each(boxes.size(), [&](std::size_t leaf) { boxes[index.rows[leaf]] = index.nodes[leaf]; });
    const auto is_valid = [&](std::size_t row) { return side.rows.kinds[row] == RowKind::polygons; };
    index.owners = paint_owners(cpu.job(), shapes, boxes, is_valid, grid);
    if (!index.owners.empty()) index.owner_grid = grid;
}

void index_plane(Cpu& cpu, JoinIndex& index, const SideView& side) {
    Vector<Rectangle> boxes(index.side.size());
    cpu.for_each(boxes.size(), [&](Index row) {
        const Figure figure = side.figure(row);
        boxes[row] = figure.box.widened(reach_of(figure, side.distance(row)));
    });
    index.rows = spatial::order_of_centres<Cpu, 2>(cpu, boxes);
    index.nodes = nodes_over(cpu, boxes, index.rows);
    if (side.boxes != nullptr && is_crowded(index.tree())) regroup_with_strips(cpu, index, side, boxes);
    number_copies(cpu, index, side);
    add_shortlists(cpu, index);
    plan_owners(cpu, index);
}

void add_tree(Cpu& cpu, JoinIndex& index) {
    cpu.job().enter("indexing rows");
    const SideView side = LoadedSide(cpu, index.side).view();
    (index.condition.is_geography ? index_globe : index_plane)(cpu, index, side);
    index.has_tree = true;
}

// Returns true if each row is a point or absent, and has no distance of its own.
bool is_hashable(const JoinRows& rows) {
    return !rows.shapes && rows.distances.empty() &&
           std::ranges::find(rows.kinds, RowKind::unbounded) == rows.kinds.end();
}

template <int Axes>
std::optional<PointHash<Axes>> hash_points(Cpu& cpu, const JoinIndex& index) {
    cpu.job().enter("indexing rows");
    const JoinRows& source = index.side.rows;
    const Vector<Index> rows = indices_where(
        cpu, source.kinds.size(), [&](std::size_t row) { return source.kinds[row] == RowKind::point; });
    if (rows.empty()) return std::nullopt;
    Vector<std::array<double, Axes>> positions(rows.size());
    cpu.for_each(rows.size(), [&](std::size_t i) {
        positions[i] = hashed_position<Axes>(source.points[rows[i]], index.globe);
    });
    return PointHash<Axes>::of(cpu, positions, rows, [&](const geometry::Box<Axes>& extent) {
        const double distance = index.condition.distance;
        if constexpr (Axes == 2) return distance + 4 * tolerance_of(extent, distance);
        return distance + 4 * Globe::tolerance;
    });
}

template <int Axes>
Vector<Index> order_of_buckets(Cpu& cpu, const JoinIndex& index, const CellHash<Axes>& hash,
                               const JoinRows& streamed) {
    Vector<Index> keys(streamed.kinds.size());
    cpu.for_each(keys.size(), [&](std::size_t row) {
        const auto position = hashed_position<Axes>(streamed.points[row], index.globe);
        keys[row] = hash.reached.covers({position, position}) ? hash.bucket_of(hash.cell_of(position, 0)) : 0;
    });
    Vector<Index> order = indices(cpu, keys.size());
    cpu.sort_pairs(keys, order, hash.bits);
    return order;
}

// If the index does not fit in the cache, rows that read the same part of it follow each other.
Vector<Index> order_of_probes(Cpu& cpu, const JoinIndex& index, const PreparedRows& side, bool uses_hash) {
    constexpr std::size_t cached_rows = 1 << 14;
    const JoinRows& streamed = side.rows;
    if (index.side.size() <= cached_rows || (!streamed.shapes && !index.shortlists.empty()))
        return indices(cpu, side.size());
    if (uses_hash && index.plane_hash) return order_of_buckets(cpu, index, index.plane_hash->hash, streamed);
    if (uses_hash && index.globe_hash) return order_of_buckets(cpu, index, index.globe_hash->hash, streamed);
    auto order = spatial::isolated_last(cpu, side.size(), [&](std::size_t row) {
        return streamed.kinds[row] != RowKind::absent && streamed.kinds[row] != RowKind::unbounded;
    });
    spatial::sort_along_curve<2>(cpu, order, 64, [&](Index row) {
        return streamed.shapes ? side.boxes[row].low
                               : std::array{streamed.points[row].x, streamed.points[row].y};
    });
    return std::move(order.rows);
}

}  // namespace

std::shared_ptr<JoinIndex> make_index(Cpu& cpu, JoinRows rows, const Condition& condition,
                                      const geometry::Spheroid& spheroid) {
    auto index = std::make_shared<JoinIndex>(
        JoinIndex{condition, Globe::of(spheroid), prepare_side(cpu, std::move(rows))});
    // With a distance that is negative or NaN, no row is of a kind that measures it.
    index->condition.distance = condition.distance > 0 ? std::min(condition.distance, longest_distance) : 0;
    if (is_hashable(index->side.rows)) {
        if (condition.is_geography) {
            index->globe_hash = hash_points<3>(cpu, *index);
        } else {
            index->plane_hash = hash_points<2>(cpu, *index);
        }
    }
    if (!index->plane_hash && !index->globe_hash) add_tree(cpu, *index);
    return index;
}

JoinCursor begin_batch(Cpu& cpu, JoinIndex& index, const PreparedRows& streamed) {
    const bool uses_hash = (index.plane_hash || index.globe_hash) && is_hashable(streamed.rows);
    if (!uses_hash && !index.has_tree) add_tree(cpu, index);
    if (std::size_t& left = index.points_until_owners; left > 0 && !streamed.rows.shapes) {
        if (streamed.size() >= left) add_owners(cpu, index);
        left -= std::min(left, streamed.size());
    }
    const Vector<Index> order = order_of_probes(cpu, index, streamed, uses_hash);
    JoinCursor cursor{Vector<Probe>(order.size()), index.condition.predicate == Predicate::dwithin ? 16U : 4U,
                      uses_hash};
    cpu.for_each(order.size(), [&](std::size_t i) { cursor.probes[i] = {order[i], 0}; });
    return cursor;
}

}  // namespace shoal::join
