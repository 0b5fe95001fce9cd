#include "engine/engines/hmm/training/training_oracles.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace shoal::hmm::oracle {
namespace {

using Row = std::vector<double>;

void set_distribution(double* row, const Row& counts) {
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    for (std::size_t i = 0; i < counts.size() && total > 0; ++i) row[i] = counts[i] / total;
}

struct Average {
    void add(double weight, double value) {
        if (!std::isnan(value)) sum += weight * value, total += weight;
    }
    void write_to(double& average) const {
        if (total > 0) average = sum / total;
    }

    double sum = 0;
    double total = 0;
};

// Divides each state's weight at each step among its components, and updates the components' weights.
Matrix update_weights(const Model& before, const Sequences& sequences, const Matrix& posterior,
                      Model& model) {
    const std::size_t c = model.components;
    Matrix weights(posterior.size(), Row(model.gaussians()));
    for (std::size_t j = 0; j < model.states; ++j) {
        Row counts(c);
        for (std::size_t t = 0; t < weights.size(); ++t) {
            const double* x = &sequences.numbers[t * model.dimensions];
            if (std::all_of(x, x + model.dimensions, is_missing)) continue;
            Row densities(c);
            for (std::size_t i = 0; i < c; ++i) densities[i] = std::exp(log_gaussian(before, x, j * c + i));
            set_distribution(&weights[t][j * c], densities);
            for (std::size_t i = 0; i < c; ++i) counts[i] += weights[t][j * c + i] *= posterior[t][j];
        }
        set_distribution(&model.weights[j * c], counts);
    }
    return weights;
}

void update_means(const Sequences& sequences, const Matrix& weights, std::size_t n, Vector<double>& means) {
    for (std::size_t i = 0; i < means.size(); ++i) {
        Average mean;
        for (std::size_t t = 0; t < weights.size(); ++t)
            mean.add(weights[t][i / n], sequences.numbers[t * n + i % n]);
        mean.write_to(means[i]);
    }
}

void update_covariances(const Sequences& sequences, const Matrix& weights, Model& model) {
    const std::size_t n = model.dimensions;
    const std::size_t entries = model.covariances.size() / model.gaussians();
    const std::size_t tied = model.constraint != Constraint::tied ? 1
                             : model.weights.empty()              ? model.states
                                                                  : model.components;
    const auto pool_of = [&](std::size_t i) {
        return i / entries / tied * entries + (model.constraint == Constraint::spherical ? 0 : i % entries);
    };
    std::vector<Average> pools(model.covariances.size());
    for (std::size_t i = 0; i < pools.size(); ++i) {
        const std::size_t g = i / entries;
        const std::size_t d = i % n;
        const std::size_t e = entries == n ? d : i % entries / n;
        for (std::size_t t = 0; t < weights.size(); ++t) {
            const double* x = &sequences.numbers[t * n];
            pools[pool_of(i)].add(weights[t][g],
                                  (x[d] - model.means[g * n + d]) * (x[e] - model.means[g * n + e]));
        }
    }
    for (std::size_t i = 0; i < pools.size(); ++i) pools[pool_of(i)].write_to(model.covariances[i]);
}

// Solves each state's normal equations by Gauss-Jordan elimination.
void update_regressions(const Sequences& sequences, const Matrix& weights, Model& model) {
    const std::size_t n = 1 + model.lags;
    Matrix rows(weights.size());  // Each row holds 1, the lags, and the number itself.
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        for (std::size_t t = sequences.bounds[i]; t < sequences.bounds[i + 1]; ++t) {
            const Row lags = lags_of(model, sequences, i, t - sequences.bounds[i]);
            if (lags.empty() || is_missing(sequences.numbers[t])) continue;
            rows[t].push_back(1);
            rows[t].insert(rows[t].end(), lags.begin(), lags.end());
            rows[t].push_back(sequences.numbers[t]);
        }
    }
    const bool is_tied = model.constraint == Constraint::tied;
    std::vector<Average> variances(model.states);
    for (std::size_t j = 0; j < model.states; ++j) {
        Matrix equations(n, Row(n + 1));
        for (std::size_t t = 0; t < rows.size(); ++t) {
            for (std::size_t e = 0; e < n * (n + 1) && !rows[t].empty(); ++e)
                equations[e % n][e / n] += weights[t][j] * rows[t][e % n] * rows[t][e / n];
        }
        for (std::size_t e = 0; e < n * n; ++e) {
            const Row& pivot = equations[e / n];
            const double factor = e % n == e / n ? 0 : equations[e % n][e / n] / pivot[e / n];
            for (std::size_t column = 0; column <= n; ++column)
                equations[e % n][column] -= factor * pivot[column];
        }
        Row solution(n);
        for (std::size_t i = 0; i < n; ++i) solution[i] = equations[i][n] / equations[i][i];
        model.intercepts[j] = solution[0];
        std::copy(solution.begin() + 1, solution.end(), &model.coefficients[j * model.lags]);
        for (std::size_t t = 0; t < rows.size(); ++t) {
            if (rows[t].empty()) continue;
            const double error =
                std::inner_product(solution.begin(), solution.end(), rows[t].begin(), -rows[t][n]);
            variances[is_tied ? 0 : j].add(weights[t][j], error * error);
        }
    }
    for (std::size_t j = 0; j < model.states; ++j) variances[is_tied ? 0 : j].write_to(model.variances[j]);
}

// Returns log(x) - digamma(x), from the recurrence and the asymptotic series.
double log_less_digamma(double x) {
    if (x < 100) return log_less_digamma(x + 1) + 1 / x - std::log1p(1 / x);
    return 1 / (2 * x) + 1 / (12 * x * x) - 1 / (120 * std::pow(x, 4));
}

// Returns where a falling function crosses 0, or the nearer bound.
template <class F>
double bisect(double low, double high, const F& f) {
    for (int i = 0; i < 60; ++i) (f(std::sqrt(low * high)) > 0 ? low : high) = std::sqrt(low * high);
    return low;
}

// average(f) is the weighted mean of f(x) over the values for which that is a number.
template <class Mean>
ColumnParameters updated_column(ColumnFamily family, const ColumnParameters& p, double weight,
                                const Mean& average) {
    const double mean = average([](double x) { return x; });
    if (family == ColumnFamily::gaussian)
        return {mean, average([&](double x) { return (x - mean) * (x - mean); })};
    if (family == ColumnFamily::student_t) {
        const auto u = [&](double x) { return (p[2] + 1) / (p[2] + std::pow((x - p[0]) / p[1], 2)); };
        const double location = average([&](double x) { return u(x) * x; }) / average(u);
        const double gap = average([&](double x) { return u(x) - std::log(u(x)) - 1; });
        return {location, std::sqrt(average([&](double x) { return u(x) * std::pow(x - location, 2); })),
                bisect(1, 1000, [&](double v) {
                    return log_less_digamma(v / 2) - log_less_digamma((v + 1) / 2) - gap;
                })};
    }
    if (family == ColumnFamily::gamma) {
        const double zero = average([](double x) { return x == 0 ? 1 : 0; });
        const double positive = mean / (1 - zero);
        const double gap =
            std::log(positive) - average([](double x) { return x == 0 ? missing_number : std::log(x); });
        const double shape = weight * (1 - zero) < 2
                                 ? p[0] * p[0] / p[1]
                                 : bisect(1e-3, 1e6, [&](double a) { return log_less_digamma(a) - gap; });
        return {positive, positive * positive / shape, zero};
    }
    if (family == ColumnFamily::von_mises) {
        const double angle = std::atan2(average([](double x) { return std::sin(x); }),
                                        average([](double x) { return std::cos(x); }));
        const double length = average([&](double x) { return std::cos(x - angle); });
        return {angle, bisect(1e-9, 700, [&](double c) {
                    return length - std::cyl_bessel_i(1, c) / std::cyl_bessel_i(0, c);
                })};
    }
    return {mean};
}

void update_columns(const Sequences& sequences, const Matrix& weights, Model& model) {
    const std::size_t n = model.dimensions;
    for (std::size_t i = 0; i < model.columns.size(); ++i) {
        const auto sum_of = [&](const auto& f) {
            Average average;
            for (std::size_t t = 0; t < weights.size(); ++t) {
                if (const double x = sequences.numbers[t * n + i % n]; !is_missing(x))
                    average.add(weights[t][i / n], f(x));
            }
            return average;
        };
        model.columns[i] =
            updated_column(model.column_families[i % n], model.columns[i], sum_of(std::identity()).total,
                           [&](const auto& f) { return sum_of(f).sum / sum_of(f).total; });
    }
}

}  // namespace

Model updated(const Model& before, const Sequences& sequences) {
    Model model = before;
    const std::size_t k = model.states;
    Row start(k);
    Matrix transitions(k, Row(k));
    Matrix weights;
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        const Expected expected = by_recurrence(model, log_emissions(model, sequences, i));
        weights.insert(weights.end(), expected.posterior.begin(), expected.posterior.end());
        for (std::size_t j = 0; j < k && sequences.length(i) > 0; ++j) start[j] += expected.posterior[0][j];
        for (std::size_t e = 0; e < k * k; ++e)
            transitions[e / k][e % k] += expected.transition_counts[e / k][e % k];
    }
    set_distribution(model.start.data(), start);
    for (std::size_t j = 0; j < k; ++j) {
        set_distribution(&model.transition[j * k], transitions[j]);
        Row symbols(model.symbols.size());
        for (std::size_t t = 0; t < sequences.codes.size(); ++t) {
            if (sequences.codes[t] != missing_code) symbols[sequences.codes[t] - 1] += weights[t][j];
        }
        set_distribution(model.emission.data() + j * symbols.size(), symbols);
    }
    if (!model.weights.empty()) weights = update_weights(before, sequences, weights, model);
    update_means(sequences, weights, model.dimensions, model.rates.empty() ? model.means : model.rates);
    if (!model.covariances.empty()) update_covariances(sequences, weights, model);
    update_columns(sequences, weights, model);
    if (model.lags > 0) update_regressions(sequences, weights, model);
    return model;
}

Model outline_of(Model model) {
    for (const TensorField& field : tensor_fields) (model.*field.values).clear();
    model.columns.clear();
    return model;
}

TrainingOptions updates(std::int32_t count) {
    TrainingOptions options;
    options.max_iter = count;
    options.tol = 0;
    return options;
}

void expect_close(const Model& actual, const Model& expected, double tolerance) {
    ASSERT_EQ(actual.column_families, expected.column_families);
    for (std::size_t i = 0; i < 3 * expected.columns.size(); ++i) {
        const double value = expected.columns[i / 3][i % 3];
        ASSERT_NEAR(actual.columns[i / 3][i % 3], value, tolerance * std::max(1.0, std::abs(value)))
            << traits_of(actual.column_families[i / 3 % actual.dimensions]).name << ", parameter " << i % 3;
    }
    for (const TensorField& field : tensor_fields) {
        const Vector<double>& values = expected.*field.values;
        ASSERT_EQ((actual.*field.values).size(), values.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            ASSERT_NEAR((actual.*field.values)[i], values[i], tolerance * std::max(1.0, std::abs(values[i])))
                << traits_of(actual.family).kind << ", " << actual.states << " states, " << field.name
                << ", element " << i;
        }
    }
}

}  // namespace shoal::hmm::oracle
