#include "engines/hmm/model/stationary.hpp"

#include <numeric>
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {

// This is the elimination of Grassmann, Taksar and Heyman. It never subtracts, so tiny probabilities keep
// their digits. It needs a state that all others can reach, so the chain gets an extra state 0. Every state
// enters that very rarely, and the chain then starts again.
Vector<double> stationary_distribution(Cpu& cpu, const Model& model) {
    constexpr double restart_probability = 1e-30;
    const std::size_t k = model.states;
    const std::size_t n = k + 1;
    Vector<double> matrix(n * n);
    const auto fill_row = [&](std::size_t i) {
        matrix[i * n] = restart_probability;
        std::copy_n(i == 0 ? model.start.data() : &model.transition[(i - 1) * k], k, &matrix[i * n + 1]);
    };
    cpu.for_each(n, fill_row, grain_for(n));
    for (std::size_t last = k; last > 0; --last) {
        const double* leaving = &matrix[last * n];
        const double total = std::accumulate(leaving, leaving + last, 0.0);
        const auto bypass_last = [&](std::size_t i) {
            const double visits = matrix[i * n + last] /= total;
            for (std::size_t j = 0; j < last; ++j) matrix[i * n + j] += visits * leaving[j];
        };
        cpu.for_each(last, bypass_last, grain_for(last));
    }
    Vector<double> shares(&matrix[1], &matrix[1] + k);
    for (std::size_t i = 1; i < n; ++i) {
        cpu.job().check_stop();
        for (std::size_t j = i + 1; j < n; ++j) shares[j - 1] += shares[i - 1] * matrix[i * n + j];
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= total;
    return shares;
}

}  // namespace shoal::hmm
