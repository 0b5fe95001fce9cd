#include "hmm/hmm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "hmm/gaussian.hpp"

namespace shoal::hmm {
namespace {

using Random = std::mt19937_64;

// Draws from the rows of a stochastic matrix.
class RowSampler {
public:
    RowSampler(const Job& job, const Vector<double>& matrix, std::size_t width)
        : cumulative_(matrix.size()), width_(width) {
        for (std::size_t first = 0; first < matrix.size(); first += width) {
            job.check_stop();
            std::partial_sum(&matrix[first], &matrix[first] + width, &cumulative_[first]);
        }
    }

    std::size_t draw(Random& random, std::size_t row) const {
        const double* begin = &cumulative_[row * width_];
        // Above 0 and at most the row's sum, so that a probability of 0 is never drawn.
        const double target = static_cast<double>((random() >> 11U) + 1) * 0x1p-53 * begin[width_ - 1];
        return std::lower_bound(begin, begin + width_, target) - begin;
    }

private:
    Vector<double> cumulative_;
    std::size_t width_;
};

class NumberSampler {
public:
    NumberSampler(const Job& job, const Model& model) : job_(job), model_(model), factors_(model.states) {}

    void draw(Random& random, std::size_t state, std::span<double> x) {
        const std::size_t n = x.size();
        if (model_.family == Family::poisson) {
            for (std::size_t d = 0; d < n; ++d) x[d] = count(random, model_.rates[state * n + d]);
            return;
        }
        for (double& z : x) z = normal_(random);
        if (model_.family == Family::full_gaussian) {
            Vector<double>& factor = factors_[state];
            if (factor.empty()) factor = cholesky_factor(job_, &model_.covariances[state * n * n], n);
            multiply_in_place(factor, x);
        } else {
            for (std::size_t d = 0; d < n; ++d) x[d] *= std::sqrt(model_.covariances[state * n + d]);
        }
        for (std::size_t d = 0; d < n; ++d) x[d] += model_.means[state * n + d];
    }

private:
    double count(Random& random, double rate) {
        constexpr double as_good_as_normal = 1e10;
        if (rate == 0) return 0;
        if (rate > as_good_as_normal) return std::round(rate + std::sqrt(rate) * normal_(random));
        return static_cast<double>(std::poisson_distribution<std::int64_t>(rate)(random));
    }

    const Job& job_;
    const Model& model_;
    std::vector<Vector<double>> factors_;
    std::normal_distribution<double> normal_;
};

}  // namespace

Cost estimate(const SampleRequest& request) {
    return {.cpu_seconds = 5e-8 * static_cast<double>(request.path.size() + request.numbers.size())};
}

void solve(Cpu& cpu, const SampleRequest& request) {
    const Job& job = cpu.job();
    const Model& model = request.model;
    Random random(static_cast<std::uint64_t>(request.seed));
    const RowSampler start(job, model.start, model.states);
    const RowSampler transition(job, model.transition, model.states);
    const RowSampler emission(job, model.emission, model.symbols.size());
    NumberSampler numbers(job, model);
    for (std::size_t step = 0, state = 0; step < request.path.size(); ++step) {
        job.check_stop();
        state = step == 0 ? start.draw(random, 0) : transition.draw(random, state);
        request.path[step] = static_cast<std::int32_t>(state + 1);
        if (!request.codes.empty())
            request.codes[step] = static_cast<std::int32_t>(emission.draw(random, state) + 1);
        if (!request.numbers.empty()) {
            numbers.draw(random, state, request.numbers.subspan(step * model.dimensions, model.dimensions));
        }
    }
}

}  // namespace shoal::hmm
