#include "engines/hmm/emissions/seeding.hpp"

#include <numeric>

#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

// Draws a position with a probability that follows its weight, or any position if all weights are zero.
std::size_t draw_position(Random& random, std::span<const double> weights) {
    const double total = std::reduce(weights.begin(), weights.end());
    if (total == 0) return random() % weights.size();
    double rest = std::uniform_real_distribution<double>(0, total)(random);
    std::size_t position = 0;
    while (position + 1 < weights.size() && (rest -= weights[position]) >= 0) ++position;
    return position;
}

// Each Gaussian describes the steps that are nearest to one centre. This suits regimes that lie apart.
SeededGaussians fit_cells(const Seeding& seeding, std::size_t count) {
    constexpr double least_steps = 3;
    const std::size_t n = seeding.data.mean.size();
    DrawnCentres drawn = draw_centres(seeding, count);
    Vector<double>& means = drawn.centres;
    Vector<double> variances(means.size());
    const auto fit_dimension = [&](std::size_t d) {
        Vector<WeightedVariance> cells(count, {0, 0});
        Vector<double> sums(count, 0);
        for (std::size_t step = 0; step < drawn.nearest.size(); ++step) {
            const std::size_t cell = drawn.nearest[step];
            const double difference = seeding.sample.numbers[step * n + d] - means[cell * n + d];
            if (is_missing(difference)) continue;
            ++cells[cell].weight;
            sums[cell] += difference;
            cells[cell].variance += square(difference);
        }
        for (std::size_t cell = 0; cell < count; ++cell) {
            auto& [variance, weight] = cells[cell];
            const double shift = weight > 0 ? sums[cell] / weight : 0;
            means[cell * n + d] += shift;
            variance = variances[cell * n + d] =
                weight >= least_steps ? variance / weight - square(shift) : 0;
        }
        // A cell of few or equal values would start collapsed, so it borrows a typical variance.
        std::erase_if(cells, [](const WeightedVariance& cell) { return cell.variance < least_variance; });
        const double typical = cells.empty()
                                   ? seeding.data.robust_variance[d] / square(static_cast<double>(count))
                                   : typical_variance(cells);
        for (std::size_t i = d; i < variances.size(); i += n) {
            if (variances[i] < least_variance) variances[i] = typical;
        }
    };
    seeding.cpu.for_each(n, fit_dimension, grain_for(drawn.nearest.size()));
    return {std::move(means), std::move(variances)};
}

// The Gaussians are wide, and overlap. This leaves it to the transitions to tell the states apart.
SeededGaussians overlap_widely(const Seeding& seeding, std::size_t count) {
    Vector<double> variances = seeding.data.variance;
    for (double& variance : variances) variance /= static_cast<double>(count);
    return {draw_centres(seeding, count).centres, repeated_row(seeding.cpu, variances, count)};
}

// The Gaussians have one mean and different variances. This suits calm and turbulent regimes.
SeededGaussians differ_in_scale(const Seeding& seeding, std::size_t count) {
    const DataSummary& data = seeding.data;
    SeededGaussians seeded{repeated_row(seeding.cpu, data.median, count),
                           repeated_row(seeding.cpu, data.robust_variance, count)};
    const std::size_t n = data.mean.size();
    for (std::size_t g = 0; g < count; ++g) {
        const double rank = (static_cast<double>(g) + std::uniform_real_distribution()(seeding.random)) /
                            static_cast<double>(count);
        for (double& variance : std::span(seeded.variances).subspan(g * n, n))
            variance *= std::exp(4 * rank - 1.5);
    }
    return seeded;
}

}  // namespace

void perturb_distribution(Random& random, std::span<double> row) {
    constexpr double least_factor = 0.02;
    std::exponential_distribution<double> draw;
    for (double& p : row) p *= least_factor + draw(random);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& p : row) p /= total;
}

Vector<double> repeated_row(Cpu& cpu, std::span<const double> row, std::size_t count) {
    return tabulate<double>(cpu, count * row.size(), [&](std::size_t i) { return row[i % row.size()]; });
}

// This is k-means++ seeding (Arthur and Vassilvitskii, SODA 2007): each step is drawn with a weight that
// grows with its distance from the steps drawn so far. Weighting by the squared distance finds small
// clusters, but also outliers, so every second attempt weights by the square root of the distance instead.
DrawnCentres draw_centres(const Seeding& seeding, std::size_t count) {
    constexpr double largest_weight = 1e280;  // The weights must have a finite sum.
    constexpr std::size_t most_steps_at_once = 1024;
    const Sequences& sample = seeding.sample;
    const DataSummary& data = seeding.data;
    const std::size_t n = data.mean.size();
    const std::size_t grain = std::min(grain_for(n), most_steps_at_once);
    const bool favours_far_steps = seeding.attempt % 2 == 0;
    DrawnCentres drawn{repeated_row(seeding.cpu, data.median, count), Vector<Index>(sample.steps())};
    Vector<double> weights(sample.steps(), 0);
    for (std::size_t i = 0; i < count; ++i) {
        const double* chosen = &sample.numbers[draw_position(seeding.random, weights) * n];
        double* centre = &drawn.centres[i * n];
        for (std::size_t d = 0; d < n; ++d) {
            if (!is_missing(chosen[d])) centre[d] = chosen[d];
        }
        // Within a range, the steps are the inner loop, so that it vectorises.
        seeding.cpu.for_ranges(sample.steps(), grain, [&](std::size_t begin, std::size_t end) {
            std::array<double, most_steps_at_once> squares{};
            const std::size_t steps = end - begin;
            for (std::size_t d = 0; d < n; ++d) {
                const double* x = &sample.numbers[begin * n + d];
                for (std::size_t s = 0; s < steps; ++s) {
                    const double term = square(x[s * n] - centre[d]) / data.robust_variance[d];
                    squares[s] += is_missing(term) ? 0 : term;
                }
            }
            for (std::size_t s = 0; s < steps && !favours_far_steps; ++s)
                squares[s] = std::sqrt(std::sqrt(squares[s]));
            for (std::size_t step = begin; step < end; ++step) {
                const double weight = std::min(largest_weight, squares[step - begin]);
                if (i > 0 && weight >= weights[step]) continue;
                weights[step] = weight;
                drawn.nearest[step] = static_cast<Index>(i);
            }
        });
    }
    return drawn;
}

SeededGaussians seed_gaussians(const Seeding& seeding, std::size_t count) {
    if (seeding.attempt % 2 == 0) return fit_cells(seeding, count);
    return seeding.attempt % 4 == 1 ? overlap_widely(seeding, count) : differ_in_scale(seeding, count);
}

std::vector<std::size_t> order_of_rows(std::span<const double> matrix, std::size_t rows) {
    const std::size_t width = matrix.size() / rows;
    std::vector<std::size_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::ranges::lexicographical_compare,
                             [&](std::size_t row) { return matrix.subspan(row * width, width); });
    return order;
}

}  // namespace shoal::hmm
