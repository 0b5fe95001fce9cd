// The public header of the spatial join. One side is indexed once, and the other is streamed through that
// index in batches. The engine answers only what it can prove in spite of PostGIS's rounding. It returns the
// other pairs as undecided, and the caller asks PostGIS about those. docs/internals/join.md has the method.
#pragma once

#include <memory>
#include <optional>

#include "core/dispatch.hpp"
#include "geometry/orientation.hpp"
#include "geometry/position.hpp"
#include "geometry/shapes.hpp"

namespace shoal::join {

// These read "indexed row, predicate, streamed row". Geography has only the first two.
enum class Predicate : std::uint8_t { intersects, dwithin, contains, within, covers, covered_by };

// Returns the predicate that says the same of swapped arguments.
constexpr Predicate converse(Predicate predicate) {
    using enum Predicate;
    return std::array{intersects, dwithin, within, contains, covered_by, covers}.at(
        static_cast<int>(predicate));
}

// The distance of a pair is the sum of this one and those of its two rows. Only `dwithin` has any but 0.
struct Condition {
    Predicate predicate;
    bool is_geography = false;
    double distance = 0;
};

enum class RowKind : std::uint8_t {
    absent,  // The row is in no pair.
    point,
    points,
    lines,
    polygons,
    rings,      // The polygons may be invalid. The row is untrusted, except with points in the plane.
    untrusted,  // The row is undecided with each row whose box is in reach.
    unbounded,  // The row is undecided with each row that is not absent.
};

inline bool is_in_range(geometry::Point p) {
    return std::abs(p.x) <= geometry::max_coordinate && std::abs(p.y) <= geometry::max_coordinate;
}

// The rows of one side, as the caller reads them.
struct JoinRows {
    Vector<RowKind> kinds;
    // Without shapes, each row is absent, unbounded, or a point that is in range, and has an element here.
    Vector<geometry::Point> points{};
    std::optional<geometry::ShapeStore> shapes{};
    Vector<double> distances{};  // This is empty, or has a distance of at least 0 for each row.
    // For geography, screen() says how many degrees each row's edges may stray from straight lines on the
    // map.
    Vector<double> slacks{};
};

// Lowers the trust in each shape whose answers could depend on how PostGIS works. Polygons that it cannot
// prove valid become `rings`. A caller that can may restore their kind.
void screen(Cpu& cpu, JoinRows& rows, const Condition& condition);

struct PreparedRows;
struct JoinIndex;

// These take screened rows. The results are in host memory, and serve both devices.
std::shared_ptr<const PreparedRows> make_side(Cpu& cpu, JoinRows rows);
std::shared_ptr<JoinIndex> make_index(Cpu& cpu, JoinRows rows, const Condition& condition,
                                      const geometry::Spheroid& spheroid = {});

// A streamed row that has yet to be compared with the index's leaves from this one on.
struct Probe {
    Index row;
    Index leaf;
};

// Says how far a batch has come. It is finished when there are no probes.
struct JoinCursor {
    Vector<Probe> probes{};
    std::size_t quota = 0;   // Each probe may find this many pairs in the next round.
    bool uses_hash = false;  // The batch searches the hashed grid of points, and not the tree.
};

// An index of points gets its tree only when the first batch needs it.
JoinCursor begin_batch(Cpu& cpu, JoinIndex& index, const PreparedRows& streamed);

inline constexpr std::size_t default_most_pairs = std::size_t{1} << 20;

// Asks for the next pairs of a batch. There are at most 2 * most_pairs of them, or four for each probe.
struct JoinRequest {
    const JoinIndex& index;
    const PreparedRows& streamed;
    const JoinCursor& cursor;
    bool stops_at_proof = false;  // A streamed row is then finished by its first proven pair.
    std::size_t most_pairs = default_most_pairs;
};

struct RowPair {
    Index streamed;
    Index indexed;
};

struct Pairs {
    Vector<RowPair> proven{};
    // These are sorted by the side that has the larger shapes, because PostGIS caches its index of the last.
    Vector<RowPair> undecided{};
};

struct JoinResult : Pairs {
    JoinCursor cursor{};
};

JoinResult solve(Cpu& cpu, const JoinRequest& request);
JoinResult solve(Gpu& gpu, const JoinRequest& request);

struct JoinSize {
    double indexed_rows;
    double indexed_vertices;
    double streamed_rows;
    double streamed_vertices;
};

// Returns the time that one thread needs to screen and to index a side.
double index_seconds(const JoinSize& size);
// Returns an upper bound on the memory that this takes, given the size of the geometries as PostGIS's values.
std::size_t index_bytes(std::size_t rows, std::size_t geometry_bytes);
// These are for streaming rows through the finished index.
Cost estimate(const JoinSize& size);
Cost estimate(const JoinRequest& request);

}  // namespace shoal::join
