#include "hmm/seeding.hpp"

#include <numeric>

#include "hmm/cost.hpp"

namespace shoal::hmm {

void perturb_distribution(Random& random, std::span<double> row) {
    constexpr double least_factor = 0.02;
    std::exponential_distribution<double> draw;
    for (double& p : row) p *= least_factor + draw(random);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& p : row) p /= total;
}

Vector<double> repeated_mean(Cpu& cpu, const DataSummary& data, std::size_t states) {
    Vector<double> centres(states * data.mean.size());
    cpu.for_each(centres.size(), [&](std::size_t i) { centres[i] = data.mean[i % data.mean.size()]; });
    return centres;
}

// This is k-means++ seeding (Arthur and Vassilvitskii, SODA 2007): each step is drawn with a weight that
// grows with its distance from the steps drawn so far. Weighting by the squared distance finds small
// clusters, but also outliers, so every second attempt weights by the square root of the distance instead.
void seed_centres(const Seeding& seeding, std::span<double> centres) {
    constexpr double least_weight = 1e-12;
    // A centre keeps this share of the mean, so that a Poisson rate starts above zero.
    constexpr double share_of_mean = 0.05;
    const Sequences& sample = seeding.sample;
    const std::size_t n = seeding.data.mean.size();
    const bool favours_far_steps = seeding.attempt % 2 == 0;
    Vector<double> weights(sample.steps(), 1);
    for (std::size_t state = 0; state < centres.size() / n; ++state) {
        const std::size_t drawn =
            std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(seeding.random);
        double* centre = &centres[state * n];
        for (std::size_t d = 0; d < n; ++d) {
            const double x = sample.numbers[drawn * n + d];
            if (!is_missing(x)) centre[d] = std::lerp(x, centre[d], share_of_mean);
        }
        const auto weigh = [&](std::size_t step) {
            double squares = 0;
            for (std::size_t d = 0; d < n; ++d) {
                const double difference = sample.numbers[step * n + d] - sample.numbers[drawn * n + d];
                if (!is_missing(difference)) squares += difference * difference / seeding.data.variance[d];
            }
            const double weight =
                least_weight + (favours_far_steps ? squares : std::sqrt(std::sqrt(squares)));
            weights[step] = state == 0 ? weight : std::min(weights[step], weight);
        };
        seeding.cpu.for_each(sample.steps(), weigh, grain_for(n));
    }
}

}  // namespace shoal::hmm
