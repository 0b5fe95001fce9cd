#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "core/cpu.hpp"

namespace shoal::pg {

// Sorts `rows` by their strings as memcmp() orders them, in threads. Equal strings keep their order.
void sort_by_bytes(const Cpu& cpu, std::span<Index> rows, FunctionRef<std::string_view(Index)> string_of);

}  // namespace shoal::pg
