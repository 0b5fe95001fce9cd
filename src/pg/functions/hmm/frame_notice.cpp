#include "pg/functions/hmm/frame_notice.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace shoal::pg {
namespace {

// The default frame ends at the current row too, but nobody chose it.
bool excludes_later_rows(int frame_options) {
    return (frame_options & FRAMEOPTION_NONDEFAULT) != 0 &&
           (frame_options & (FRAMEOPTION_END_CURRENT_ROW | FRAMEOPTION_END_OFFSET_PRECEDING)) != 0;
}

}  // namespace

void notice_ignored_frame(Call& call, hmm::Task task, int frame_options) {
    if (task == hmm::Task::filter || task == hmm::Task::step_scores || !excludes_later_rows(frame_options))
        return;
    call.notice_once(concat("frame of ", call.name()),
                     concat(call.name(), " ignores the window's frame, and uses later rows too"),
                     "With past_only => true, hmm_state_probs uses only the partition's rows up to the "
                     "current one.");
}

}  // namespace shoal::pg
