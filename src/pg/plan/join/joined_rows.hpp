#pragma once

#include <optional>
#include <vector>

#include "pg/plan/join/join_input.hpp"
#include "pg/plan/join/planner.hpp"
#include "pg/plan/join/spatial_join.hpp"

namespace shoal::pg {

// The rows of a ShoalJoin, before its filter. They come in this order:
//
//   for each part of the indexed side
//     for each batch of the streamed side
//       the pairs that match
//       in the last part, the streamed rows that no part has matched (left and anti joins)
//     the indexed rows that no batch has matched (right joins)
class JoinedRows {
public:
    JoinedRows(CustomScanState* node, PlanState* streamed, PlanState* indexed);

    // Fills the scan slot with the next row, and returns false if there is none.
    bool fetch();

    // Starts again. Returns true if the indexed side must be read again too.
    bool restart();
    void release();

    const JoinSpec& spec() const { return spec_; }
    const Usage& usage() const { return usage_; }
    std::size_t most_parts() const { return most_parts_; }
    std::size_t postgis_calls() const { return postgis_calls_; }

private:
    struct Source {
        JoinSide side;
        int position;
    };

    // Which rows of one side have had a match, and how far the others have been returned.
    struct Matches {
        Vector<bool> has_match;
        std::size_t next = 0;
        std::size_t end = 0;
    };

    bool keeps_unmatched_streamed() const { return spec_.type == JOIN_LEFT || spec_.type == JOIN_ANTI; }
    bool needs_one_match() const { return spec_.type == JOIN_SEMI || spec_.type == JOIN_ANTI; }
    bool needs_streamed_rows() const {
        return engine_ || (keeps_unmatched_streamed() && indexed_.has_ended());
    }
    bool is_index_whole() const { return parts_ == 1 && indexed_.has_ended(); }

    void index_next_part();
    void begin_pass();
    void read_next_batch();
    void find_next_pairs();
    void forget_batch();
    JoinColumns columns_of(const JoinInput& input, JoinSide side) const;

    bool try_next_pair();
    bool passes_other_conditions();
    bool ask_postgis(join::RowPair pair);
    void fill_slot(Index streamed, Index indexed) const;

    ScanState& node_;
    const CustomScan* plan_;
    JoinSpec spec_;
    FuncExpr* call_;
    Usage usage_;
    CallSite site_;
    FunctionCallInfo postgis_call_;
    ExprState* other_conditions_;
    ExprState* common_distance_ = nullptr;  // It is null unless the distance is the same for all rows.
    Bitmapset* distance_parameters_ = nullptr;
    std::vector<Source> sources_;  // There is one for each column of the scan slot.

    JoinInput streamed_;
    JoinInput indexed_;
    NullableDatum distance_ = float8_value(0);
    std::optional<SpatialJoin> engine_;  // There is none if nothing in this part can match.
    bool is_searching_ = false;
    join::Pairs pairs_;
    std::size_t next_pair_ = 0;
    Matches streamed_matches_;
    std::size_t first_match_ = 0;  // This is the batch's first row in streamed_matches_.
    Matches indexed_matches_;

    std::size_t parts_ = 0;
    std::size_t most_parts_ = 0;
    std::size_t postgis_calls_ = 0;
};

}  // namespace shoal::pg
