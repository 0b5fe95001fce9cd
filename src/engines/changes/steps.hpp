// Runs the steps that changes.hpp lists. What they need of a device is behind `overlay` and `align`.
#pragma once

#include "engines/changes/alignment/alignment.hpp"

namespace shoal::changes {

using Align = FunctionRef<Alignment(const Vector<Feature>& a, const Vector<Feature>& b)>;

ChangesResult find_changes(Cpu& cpu, const ChangesRequest& request, cocluster::Overlay& overlay, Align align);

}  // namespace shoal::changes
