#include "pg/hmm/frame_notice.hpp"

#include <cassert>

extern "C" {
#include "nodes/execnodes.h"
#include "nodes/parsenodes.h"
}

namespace shoal::pg {
namespace {

// The server's API for window functions does not give the frame. These are the first members of its private
// WindowObjectData (nodeWindowAgg.c).
struct WindowObjectHead {
    NodeTag type;
    WindowAggState* state;
};

// The default frame ends at the current row too, but nobody chose it.
bool excludes_later_rows(int frame_options) {
    return (frame_options & FRAMEOPTION_NONDEFAULT) != 0 &&
           (frame_options & (FRAMEOPTION_END_CURRENT_ROW | FRAMEOPTION_END_OFFSET_PRECEDING)) != 0;
}

}  // namespace

int frame_options_of(FunctionCallInfo fcinfo) {
    const auto* window = reinterpret_cast<const WindowObjectHead*>(fcinfo->context);
    assert(IsA(window, WindowObjectData) && IsA(window->state, WindowAggState));
    return window->state->frameOptions;
}

void notice_ignored_frame(Call& call, hmm::Task task, int frame_options) {
    if (task == hmm::Task::filter || !excludes_later_rows(frame_options)) return;
    call.notice_once(concat("frame of ", call.name()),
                     concat(call.name(), " ignores the window's frame, and uses later rows too"),
                     "With past_only => true, hmm_state_probs uses only the partition's rows up to the "
                     "current one.");
}

}  // namespace shoal::pg
