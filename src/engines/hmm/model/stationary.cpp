#include "engines/hmm/model/stationary.hpp"

#include <numeric>

#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {
namespace {

double sum_of(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

// This is the elimination of Grassmann, Taksar and Heyman. It never subtracts, so tiny probabilities keep
// their digits. It needs a state that all others can reach, so the chain gets an extra state 0. Every state
// enters that very rarely, and the chain then starts again.
//
// A batch of fits updates millions of small chains, so one object serves all trials of an update.
class Elimination {
public:
    explicit Elimination(std::size_t states) : n_(states + 1), numbers_(n_ * n_ + rows * states) {}

    // Returns the stationary distribution, which is valid until the next call.
    std::span<const double> solve(Cpu& cpu, std::span<const double> transition,
                                  std::span<const double> start) {
        constexpr double restart_probability = 1e-30;
        const std::size_t k = n_ - 1;
        const auto fill_row = [&](std::size_t i) {
            numbers_[i * n_] = restart_probability;
            std::copy_n(i == 0 ? start.data() : &transition[(i - 1) * k], k, &numbers_[i * n_ + 1]);
        };
        cpu.for_each(n_, fill_row, grain_for(n_));
        for (std::size_t last = k; last > 0; --last) {
            const std::span<const double> out = leaving(last);
            const double total = sum_of(out);
            const auto bypass_last = [&](std::size_t i) {
                const double visits = numbers_[i * n_ + last] /= total;
                for (std::size_t j = 0; j < last; ++j) numbers_[i * n_ + j] += visits * out[j];
            };
            cpu.for_each(last, bypass_last, grain_for(last));
        }
        const std::span<double> shares = row(shares_row);
        std::copy_n(&numbers_[1], k, shares.begin());
        for (std::size_t i = 1; i < n_; ++i) {
            cpu.job().check_stop();
            for (std::size_t j = i + 1; j < n_; ++j) shares[j - 1] += shares[i - 1] * numbers_[i * n_ + j];
        }
        const double total = sum_of(shares);
        for (double& share : shares) share /= total;
        return shares;
    }

    // Solves (I - A) h = g / pi - sum g. The derivative of sum g[j] log pi[j] by A[i][j] is then pi[i] h[j].
    // The two terms on the right are kept apart, to see where they cancel: there, h may be anything.
    std::span<const double> potentials(const Job& job, std::span<const double> firsts) {
        constexpr double rounding = 1e-12;
        const std::span<const double> shares = row(shares_row);
        const std::span<double> h = row(potentials_row);
        const std::span<double> expected = row(expected_row);
        std::ranges::fill(expected, sum_of(firsts));
        for (std::size_t j = 0; j < h.size(); ++j) h[j] = shares[j] > 0 ? firsts[j] / shares[j] : 0;
        for (std::size_t last = n_ - 1; last > 0; --last) {
            job.check_stop();
            for (std::size_t i = 1; i < last; ++i) {
                h[i - 1] += numbers_[i * n_ + last] * h[last - 1];
                expected[i - 1] += numbers_[i * n_ + last] * expected[last - 1];
            }
        }
        for (std::size_t j = 0; j < h.size(); ++j) {
            job.check_stop();
            const std::span<const double> out = leaving(j + 1);
            const double excess =
                std::abs(h[j] - expected[j]) > rounding * expected[j] ? h[j] - expected[j] : 0;
            h[j] = std::inner_product(out.begin() + 1, out.end(), h.begin(), excess) / sum_of(out);
        }
        return h;
    }

private:
    enum Row : std::uint8_t { shares_row, potentials_row, expected_row, rows };

    std::span<double> row(Row which) { return {&numbers_[n_ * n_ + which * (n_ - 1)], n_ - 1}; }
    // Returns the probabilities of going from a state to each lower one, by way of the higher ones.
    std::span<const double> leaving(std::size_t state) const { return {&numbers_[state * n_], state}; }

    std::size_t n_;
    Vector<double> numbers_;  // The n x n matrix is followed by the rows, which have a number for each state.
};

struct ChainCounts {
    const Model& model;
    std::span<const double> firsts;
    std::span<const double> transitions;
    double pseudocount;

    double count(std::size_t edge) const {
        return model.transition[edge] > 0 ? transitions[edge] + pseudocount : 0;
    }

    // At the optimum, a row of A is proportional to n + A * slope, where slope[j] = pi[i] (h[j] - h[i]). This
    // is a step towards that fixed point, with the negative terms moved across so that all stay positive.
    void propose(Cpu& cpu, std::span<const double> h, std::span<double> next) const {
        const std::size_t k = model.states;
        const Vector<double>& shares = model.start;
        const auto propose_row = [&](std::size_t i) {
            const std::span<const double> old(&model.transition[i * k], k);
            const std::span<double> row(&next[i * k], k);
            std::ranges::copy(old, row.begin());
            if (sum_of(transitions.subspan(i * k, k)) < negligible_count) return;
            const auto rise = [&](std::size_t j) { return std::max(shares[i] * (h[j] - h[i]), 0.0); };
            const auto fall = [&](std::size_t j) { return std::max(shares[i] * (h[i] - h[j]), 0.0); };
            double gained = 0;
            double lost = 0;
            for (std::size_t j = 0; j < k; ++j) {
                gained += count(i * k + j) + old[j] * rise(j);
                lost += old[j] * fall(j);
            }
            for (std::size_t j = 0; j < k; ++j)
                row[j] = (count(i * k + j) + old[j] * (rise(j) + lost)) / (gained + fall(j));
            const double total = sum_of(row);
            for (double& p : row) p /= total;
        };
        cpu.for_each(k, propose_row, grain_for(k));
    }

    // Returns how much Q rises from the model's chain to the next.
    double gain(const Job& job, std::span<const double> next, std::span<const double> next_start) const {
        const auto term = [](double n, double to, double from) {
            return n < negligible_count ? 0 : n * std::log(to / from);
        };
        const std::size_t k = model.states;
        double sum = 0;
        for (std::size_t i = 0; i < k; ++i) {
            job.check_stop();
            sum += term(firsts[i], next_start[i], model.start[i]);
            for (std::size_t e = i * k; e < (i + 1) * k; ++e)
                sum += term(count(e), next[e], model.transition[e]);
        }
        return sum;
    }
};

}  // namespace

Vector<double> stationary_distribution(Cpu& cpu, const Model& model) {
    Elimination chain(model.states);
    const std::span<const double> shares = chain.solve(cpu, model.transition, model.start);
    return {shares.begin(), shares.end()};
}

void update_stationary_chain(Cpu& cpu, Model& model, std::span<const double> firsts,
                             std::span<const double> transitions, double pseudocount) {
    constexpr int most_trials = 30;
    constexpr double least_gain = 1e-4;
    if (sum_of(firsts) < negligible_count) return;
    const ChainCounts counts{model, firsts, transitions, pseudocount};
    const double noise = 1e-14 * (1 + sum_of(transitions));
    Elimination chain(model.states);
    std::ranges::copy(chain.solve(cpu, model.transition, firsts), model.start.begin());
    Vector<double> next(model.transition.size());

    // No chain with the same zeros can start in a state that it leaves for good. Then only n counts.
    for (std::size_t j = 0; j < model.states; ++j) {
        if (firsts[j] < least_gain || model.start[j] >= transient_share) continue;
        counts.propose(cpu, Vector<double>(model.states, 0), next);
        model.transition.swap(next);
        std::ranges::copy(chain.solve(cpu, model.transition, firsts), model.start.begin());
        return;
    }
    bool was_accepted = true;
    for (int trial = 0; trial < most_trials; ++trial) {
        if (was_accepted) counts.propose(cpu, chain.potentials(cpu.job(), firsts), next);
        const std::span<const double> shares = chain.solve(cpu, next, firsts);
        const double gain = counts.gain(cpu.job(), next, shares);
        was_accepted = gain >= -noise;
        if (was_accepted) {
            model.transition.swap(next);
            std::ranges::copy(shares, model.start.begin());
            if (gain < least_gain) return;
        } else {
            cpu.for_each(next.size(), [&](std::size_t e) { next[e] = (next[e] + model.transition[e]) / 2; });
        }
    }
}

}  // namespace shoal::hmm
