// Chains that start in their own stationary distribution.
#pragma once

#include "core/cpu.hpp"
#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

// A state with a smaller share is one that the chain leaves for good.
inline constexpr double transient_share = 1e-20;

// Returns the share of its time that the chain spends in each state in the long run. If that depends on where
// it begins, it begins at the model's start. A state that the chain leaves for good keeps a tiny probability,
// so whatever was possible from the start stays possible.
Vector<double> stationary_distribution(Cpu& cpu, const Model& model);

// This is the M step of such a chain. With the expected counts g of first states and n of transitions, it
// raises Q(A) = sum n[i][j] log A[i][j] + sum g[j] log pi(A)[j], and sets the start to pi(A).
void update_stationary_chain(Cpu& cpu, Model& model, std::span<const double> firsts,
                             std::span<const double> transitions, double pseudocount);

}  // namespace shoal::hmm
