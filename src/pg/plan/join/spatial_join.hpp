// Finds the pairs of a spatial join, from Datums. One side is indexed once, and the other is streamed through
// that index in batches. The plan node evaluates all other conditions, and calls PostGIS for undecided pairs.
#pragma once

#include <memory>
#include <optional>

#include "engines/join/join.hpp"
#include "pg/input/column.hpp"

namespace shoal::pg {

// Rows of one side. They are copied, so the values need not outlive the call. They may be NULL or toasted.
struct JoinColumns {
    std::size_t rows;
    Values geometries;
    // These are float8. Give them for the one side of which the distance of `dwithin` is an expression.
    std::optional<Values> distances{};
};

class SpatialJoin {
public:
    // condition.distance is that of `dwithin` if it is the same for all rows and not NULL, and otherwise 0.
    SpatialJoin(Call& call, const join::Condition& condition, const JoinColumns& indexed);

    // With `stops_at_proof`, a streamed row is finished by its first proven pair.
    void begin_batch(Call& call, const JoinColumns& streamed, bool stops_at_proof);
    // Returns true until all pairs of the batch have been returned.
    bool has_more() const { return !cursor_.probes.empty(); }
    // Returns the next pairs, of which there may be none. Their number does not grow beyond that of
    // join::default_most_pairs or a few for each streamed row.
    join::Pairs next_pairs(Call& call);
    // Says that no later call need return pairs of this streamed row.
    void finish_row(Index streamed);

private:
    join::Condition condition_;
    std::optional<int> srid_;  // This is that of the first indexed row. Only PostGIS judges rows of another.
    std::shared_ptr<join::JoinIndex> index_;
    std::shared_ptr<const join::PreparedRows> batch_;
    std::size_t batch_rows_ = 0;
    bool stops_at_proof_ = false;
    join::JoinCursor cursor_;
    Vector<std::uint8_t> is_finished_;  // This is empty until finish_row() is called.
};

}  // namespace shoal::pg
