// Asking CUDA which cards there are. The first question starts CUDA, which takes a fifth of a second.
#pragma once

#include <vector>

#include "core/gpu_access.hpp"

namespace shoal {

// Lists the cards in order of id. Throws GpuError if there is no driver or no card.
std::vector<GpuDescription> find_gpus();

}  // namespace shoal
