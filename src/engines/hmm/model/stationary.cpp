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
class Elimination {
public:
    Elimination(Cpu& cpu, std::span<const double> transition, std::span<const double> start)
        : n_(start.size() + 1), matrix_(n_ * n_) {
        constexpr double restart_probability = 1e-30;
        const std::size_t k = start.size();
        const auto fill_row = [&](std::size_t i) {
            matrix_[i * n_] = restart_probability;
            std::copy_n(i == 0 ? start.data() : &transition[(i - 1) * k], k, &matrix_[i * n_ + 1]);
        };
        cpu.for_each(n_, fill_row, grain_for(n_));
        for (std::size_t last = k; last > 0; --last) {
            const std::span<const double> out = leaving(last);
            const double total = sum_of(out);
            const auto bypass_last = [&](std::size_t i) {
                const double visits = matrix_[i * n_ + last] /= total;
                for (std::size_t j = 0; j < last; ++j) matrix_[i * n_ + j] += visits * out[j];
            };
            cpu.for_each(last, bypass_last, grain_for(last));
        }
        shares.assign(&matrix_[1], &matrix_[1] + k);
        for (std::size_t i = 1; i < n_; ++i) {
            cpu.job().check_stop();
            for (std::size_t j = i + 1; j < n_; ++j) shares[j - 1] += shares[i - 1] * matrix_[i * n_ + j];
        }
        const double total = sum_of(shares);
        for (double& share : shares) share /= total;
    }

    // Solves (I - A) h = g / pi - sum g. The derivative of sum g[j] log pi[j] by A[i][j] is then pi[i] h[j].
    // The two terms on the right are kept apart, to see where they cancel: there, h may be anything.
    Vector<double> potentials(const Job& job, std::span<const double> firsts) const {
        constexpr double rounding = 1e-12;
        Vector<double> h(n_ - 1);
        Vector<double> expected(n_ - 1, sum_of(firsts));
        for (std::size_t j = 0; j < h.size(); ++j) h[j] = shares[j] > 0 ? firsts[j] / shares[j] : 0;
        for (std::size_t last = n_ - 1; last > 0; --last) {
            job.check_stop();
            for (std::size_t i = 1; i < last; ++i) {
                h[i - 1] += matrix_[i * n_ + last] * h[last - 1];
                expected[i - 1] += matrix_[i * n_ + last] * expected[last - 1];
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

    Vector<double> shares;

private:
    // Returns the probabilities of going from a state to each lower one, by way of the higher ones.
    std::span<const double> leaving(std::size_t state) const { return {&matrix_[state * n_], state}; }

    std::size_t n_;
    Vector<double> matrix_;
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
    Vector<double> proposal(Cpu& cpu, std::span<const double> shares, std::span<const double> h) const {
        const std::size_t k = model.states;
        Vector<double> next(k * k);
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
        return next;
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
    return Elimination(cpu, model.transition, model.start).shares;
}

void update_stationary_chain(Cpu& cpu, Model& model, std::span<const double> firsts,
                             std::span<const double> transitions, double pseudocount) {
    constexpr int most_trials = 30;
    constexpr double least_gain = 1e-4;
    if (sum_of(firsts) < negligible_count) return;
    const ChainCounts counts{model, firsts, transitions, pseudocount};
    const double noise = 1e-14 * (1 + sum_of(transitions));
    Elimination chain(cpu, model.transition, firsts);
    model.start = chain.shares;

    // No chain with the same zeros can start in a state that it leaves for good. Then only n counts.
    for (std::size_t j = 0; j < model.states; ++j) {
        if (firsts[j] < least_gain || model.start[j] >= transient_share) continue;
        model.transition = counts.proposal(cpu, model.start, Vector<double>(model.states, 0));
        model.start = Elimination(cpu, model.transition, firsts).shares;
        return;
    }
    Vector<double> next;
    for (int trial = 0; trial < most_trials; ++trial) {
        if (next.empty()) next = counts.proposal(cpu, model.start, chain.potentials(cpu.job(), firsts));
        chain = Elimination(cpu, next, firsts);
        const double gain = counts.gain(cpu.job(), next, chain.shares);
        if (gain >= -noise) {
            model.transition = std::exchange(next, {});
            model.start = chain.shares;
            if (gain < least_gain) return;
        } else {
            cpu.for_each(next.size(), [&](std::size_t e) { next[e] = (next[e] + model.transition[e]) / 2; });
        }
    }
}

}  // namespace shoal::hmm
