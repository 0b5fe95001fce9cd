// hmm_state and hmm_state_probs take the whole partition as the sequence, whatever the window's frame. A user
// who writes a frame to keep later rows out, as in a backtest, must be told that it does not.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

// Raises the NOTICE, once a statement, if the task looks ahead and the frame was written to end at or before
// the current row.
void notice_ignored_frame(Call& call, hmm::Task task, int frame_options);

}  // namespace shoal::pg
