#include "hmm/starts.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "core/algorithms.hpp"

namespace shoal::hmm {
namespace {

using Random = std::mt19937_64;

// Weights each probability by an exponential draw: from a uniform row, that is uniform on the simplex.
void scatter(Random& random, std::span<double> row) {
    constexpr double least_weight = 0.02;
    std::exponential_distribution<double> draw;
    for (double& p : row) p *= least_weight + draw(random);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& p : row) p /= total;
}

void scatter_transitions(const Job& job, Random& random, Model& model, double stay) {
    for (std::size_t state = 0; state < model.states; ++state) {
        job.check_stop();
        const std::span<double> row(&model.transition[state * model.states], model.states);
        scatter(random, row);
        for (double& p : row) p *= 1 - stay;
        row[state] += stay;
    }
}

void scatter_symbols(const Job& job, Random& random, Model& model, const Sequences& sample) {
    Vector<double> frequencies(1 + model.symbols.size(), 1);
    for (const std::int32_t code : sample.codes) ++frequencies[code];
    for (std::size_t state = 0; state < model.states; ++state) {
        job.check_stop();
        const std::span<double> row(&model.emission[state * model.symbols.size()], model.symbols.size());
        std::copy(frequencies.begin() + 1, frequencies.end(), row.begin());
        scatter(random, row);
    }
}

// Centres each state on a step, drawn with a weight that grows with its distance from the centres so far
// (Arthur and Vassilvitskii, SODA 2007). With `favour_far` that is the square, which finds small clusters but
// also outliers.
void scatter_centres(Cpu& cpu, Random& random, Model& model, const Sequences& sample, const DataSummary& data,
                     bool favour_far) {
    constexpr double least_weight = 1e-12;
    constexpr double share_of_mean = 0.05;  // keeps a rate above zero
    const std::size_t n = model.dimensions;
    Vector<double>& centres = model.family == Family::poisson ? model.rates : model.means;
    Vector<double> weights(sample.steps(), 1);
    for (std::size_t state = 0; state < model.states; ++state) {
        const std::size_t drawn =
            std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random);
        double* centre = &centres[state * n];
        for (std::size_t d = 0; d < n; ++d) {
            const double x = sample.numbers[drawn * n + d];
            if (!is_missing(x)) centre[d] = std::lerp(x, centre[d], share_of_mean);
        }
        const auto weigh = [&](std::size_t step) {
            double squares = 0;
            for (std::size_t d = 0; d < n; ++d) {
                const double gap = sample.numbers[step * n + d] - sample.numbers[drawn * n + d];
                if (!is_missing(gap)) squares += gap * gap / data.variance[d];
            }
            const double weight = least_weight + (favour_far ? squares : std::sqrt(std::sqrt(squares)));
            weights[step] = state == 0 ? weight : std::min(weights[step], weight);
        };
        cpu.for_each(sample.steps(), weigh, divide_up(std::size_t{1} << 16, n));
    }
    cpu.for_each(model.covariances.size(),
                 [&](std::size_t i) { model.covariances[i] /= static_cast<double>(model.states); });
}

// Row i is row order[i], with column(j) in place of column j.
template <class Column>
Vector<double> reordered(Cpu& cpu, const Vector<double>& matrix, std::span<const std::size_t> order,
                         Column column) {
    const std::size_t width = matrix.size() / order.size();
    Vector<double> result(matrix.size());
    cpu.for_each(result.size(),
                 [&](std::size_t i) { result[i] = matrix[order[i / width] * width + column(i % width)]; });
    return result;
}

Vector<double> mean_symbols(Cpu& cpu, const Model& model) {
    const std::size_t symbols = model.symbols.size();
    Vector<double> means(model.states, 0);
    const auto add_up = [&](std::size_t state) {
        for (std::size_t i = 0; i < symbols; ++i)
            means[state] += model.emission[state * symbols + i] * static_cast<double>(i);
    };
    cpu.for_each(model.states, add_up, divide_up(std::size_t{1} << 16, symbols));
    return means;
}

}  // namespace

Model uniform_model(Cpu& cpu, Model blank, const DataSummary& data) {
    Model model = std::move(blank);
    const std::size_t k = model.states;
    const std::size_t n = model.dimensions;
    if (model.family == Family::full_gaussian && n == 1) model.family = Family::diagonal_gaussian;
    check_size(model.family, k, std::max(n, model.symbols.size()));
    model.start.assign(k, 1 / static_cast<double>(k));
    model.transition = filled(cpu, k * k, 1 / static_cast<double>(k));
    if (model.family == Family::categorical) {
        model.emission = filled(cpu, k * model.symbols.size(), 1 / static_cast<double>(model.symbols.size()));
        return model;
    }
    Vector<double>& centres = model.family == Family::poisson ? model.rates : model.means;
    centres.resize(k * n);
    cpu.for_each(k * n, [&](std::size_t i) { centres[i] = data.mean[i % n]; });
    if (model.family == Family::poisson) return model;
    const bool is_full = model.family == Family::full_gaussian;
    model.covariances = filled(cpu, is_full ? k * n * n : k * n, 0.0);
    cpu.for_each(
        k * n, [&](std::size_t i) { model.covariances[is_full ? i * n + i % n : i] = data.variance[i % n]; });
    return model;
}

Model random_start(Cpu& cpu, Model uniform, const Sequences& sample, const DataSummary& data,
                   const TrainingOptions& options, int attempt) {
    const auto seed = static_cast<std::uint64_t>(options.seed);
    std::seed_seq seeds{seed, seed >> 32U, static_cast<std::uint64_t>(attempt)};
    Random random(seeds);
    Model model = std::move(uniform);
    // States that persist, as regimes do, or that follow one another freely, as letters do.
    if (!options.fixed_transition) scatter_transitions(cpu.job(), random, model, attempt % 3 == 0 ? 0.85 : 0);
    if (model.family == Family::categorical) {
        scatter_symbols(cpu.job(), random, model, sample);
    } else {
        scatter_centres(cpu, random, model, sample, data, attempt % 2 == 0);
    }
    return model;
}

SequenceStore sample_of(const Sequences& sequences, std::size_t dimensions, std::size_t steps) {
    constexpr std::size_t longest_stretch = 512;
    const double share = std::min(1.0, static_cast<double>(steps) / static_cast<double>(sequences.steps()));
    SequenceStore sample;
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        for (std::size_t first = sequences.bounds[i]; first < sequences.bounds[i + 1];
             first += longest_stretch) {
            if (static_cast<double>(sample.bounds.back()) > share * static_cast<double>(first)) continue;
            const std::size_t length = std::min(longest_stretch, sequences.bounds[i + 1] - first);
            const auto append = [&](auto& to, auto from) { to.insert(to.end(), from.begin(), from.end()); };
            if (dimensions == 0) append(sample.codes, sequences.codes.subspan(first, length));
            append(sample.numbers, sequences.numbers.subspan(first * dimensions, length * dimensions));
            sample.close(length);
        }
    }
    return sample;
}

void soften(Cpu& cpu, Model& model, const Model& towards) {
    constexpr double share = 1e-3;
    for (const auto member :
         {&Model::start, &Model::transition, &Model::emission, &Model::covariances, &Model::rates}) {
        Vector<double>& own = model.*member;
        cpu.for_each(own.size(),
                     [&](std::size_t i) { own[i] = std::lerp(own[i], (towards.*member)[i], share); });
    }
}

Model sort_states(Cpu& cpu, Model model) {
    const std::size_t k = model.states;
    const Vector<double> keys =
        model.family == Family::categorical
            ? mean_symbols(cpu, model)
            : copy_of(cpu, model.family == Family::poisson ? model.rates : model.means);
    const auto key = [&](std::size_t state) {
        return std::span(keys).subspan(state * (keys.size() / k), keys.size() / k);
    };
    std::vector<std::size_t> order(k);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::ranges::lexicographical_compare, key);

    for (const auto member :
         {&Model::start, &Model::emission, &Model::means, &Model::covariances, &Model::rates}) {
        model.*member = reordered(cpu, model.*member, order, std::identity());
    }
    model.transition = reordered(cpu, model.transition, order, [&](std::size_t j) { return order[j]; });
    return model;
}

}  // namespace shoal::hmm
