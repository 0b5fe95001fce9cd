#pragma once

#include "engines/changes/grouping/division.hpp"

namespace shoal::changes {

// Raises the score of a division by dividing two adjacent groups anew, exactly, wherever they are small
// enough for that. `rows` must hold whole connected sets.
void improve_division(Cpu& cpu, const Objective& objective, RowList rows, std::span<Index> leaders);

}  // namespace shoal::changes
