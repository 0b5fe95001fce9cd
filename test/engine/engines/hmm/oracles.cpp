#include "engine/engines/hmm/oracles.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "engines/hmm/hmm.hpp"

namespace shoal::hmm::oracle {
namespace {

using Row = std::vector<double>;

constexpr std::size_t symbols = 5;
constexpr std::size_t dimensions = 3;
constexpr std::size_t components = 2;
constexpr std::size_t lags = 2;

double uniform(Random& random, double low = 0, double high = 1) {
    return std::uniform_real_distribution(low, high)(random);
}

Tensor random_tensor(Random& random, std::vector<std::size_t> shape, double low, double high) {
    Vector<double> values(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()));
    for (double& value : values) value = uniform(random, low, high);
    return {std::move(shape), std::move(values)};
}

Tensor random_distributions(Random& random, const std::vector<std::size_t>& shape, double density) {
    Tensor tensor = random_tensor(random, shape, 0.05, 1);
    for (std::size_t first = 0; first < tensor.values.size(); first += shape.back()) {
        const std::span<double> row(&tensor.values[first], shape.back());
        for (double& p : row) p = uniform(random) < density ? p : 0;
        row[random() % row.size()] += 0.5;
        const double sum = std::accumulate(row.begin(), row.end(), 0.0);
        for (double& p : row) p /= sum;
    }
    return tensor;
}

// There is one column of each family, in an order that depends on the number of states.
Vector<ColumnFields> random_columns(Random& random, std::size_t states) {
    const auto from = [&](double low, double high) { return random_tensor(random, {states}, low, high); };
    Vector<ColumnFields> columns = {
        {"gaussian", {{"mean", from(-3, 3)}, {"variance", from(0.5, 2)}}},
        {"student_t", {{"location", from(-2, 2)}, {"scale", from(0.5, 2)}, {"degrees", from(3, 9)}}},
        {"gamma", {{"mean", from(1, 4)}, {"variance", from(0.5, 2)}, {"zero", from(0.05, 0.3)}}},
        {"von_mises", {{"mean", from(-3, 3)}, {"concentration", from(0, 5)}}},
        {"bernoulli", {{"probability", from(0.1, 0.9)}}},
        {"poisson", {{"rate", from(1, 5)}}}};
    std::ranges::rotate(columns, columns.begin() + states % columns.size());
    return columns;
}

// Conditions the remaining dimensions on each seen one in turn.
double log_density(Row x, Matrix covariance) {
    double sum = 0;
    for (std::size_t d = 0; d < x.size(); ++d) {
        if (std::isnan(x[d])) continue;
        sum -= (std::log(2 * std::numbers::pi * covariance[d][d]) + x[d] * x[d] / covariance[d][d]) / 2;
        for (std::size_t e = d + 1; e < x.size(); ++e) {
            const double slope = covariance[e][d] / covariance[d][d];
            x[e] -= slope * x[d];
            for (std::size_t f = d + 1; f < x.size(); ++f) covariance[e][f] -= slope * covariance[d][f];
        }
    }
    return sum;
}

double log_sum(const Row& terms) {
    const double top = *std::ranges::max_element(terms);
    if (top == -infinity) return top;
    double sum = 0;
    for (const double term : terms) sum += term == -infinity ? 0 : std::exp(term - top);
    return top + std::log(sum);
}

double log_emission(const Model& model, const Sequences& sequences, std::size_t sequence, std::size_t t,
                    std::size_t state) {
    const std::size_t step = sequences.bounds[sequence] + t;
    if (model.family == Family::categorical) {
        const std::int32_t code = sequences.codes[step];
        return code == 0 ? 0 : std::log(model.emission[state * model.symbols.size() + code - 1]);
    }
    const std::size_t n = model.dimensions;
    const double* x = &sequences.numbers[step * n];
    if (model.family == Family::scores) return std::isnan(x[state]) ? 0 : x[state];
    if (model.family == Family::poisson || model.family == Family::columns) {
        double sum = 0;
        for (std::size_t d = 0; d < n; ++d) {
            if (std::isnan(x[d])) continue;
            sum += model.columns.empty()
                       ? log_column(ColumnFamily::poisson, {model.rates[state * n + d]}, x[d])
                       : log_column(model.column_families[d], model.columns[state * n + d], x[d]);
        }
        return sum;
    }
    if (model.family == Family::autoregressive) {
        const Row before = lags_of(model, sequences, sequence, t);
        const double mean = std::inner_product(
            before.begin(), before.end(), &model.coefficients[state * model.lags], model.intercepts[state]);
        return before.empty() ? 0 : log_density({x[0] - mean}, {{model.variances[state]}});
    }
    Row terms(model.components);
    for (std::size_t c = 0; c < terms.size(); ++c)
        terms[c] = log_gaussian(model, x, state * model.components + c);
    return std::all_of(x, x + n, is_missing) ? 0 : log_sum(terms);
}

// Returns the log of the sum that the row had.
double normalise(Row& row) {
    const double sum = log_sum(row);
    for (double& value : row) value -= sum == -infinity ? 0 : sum;
    return sum;
}

Row exponentials(Row row) {
    for (double& value : row) value = std::exp(value);
    return row;
}

double on_grid(double score) {
    return std::ldexp(std::nearbyint(std::ldexp(score, 32)), -32);
}

Matrix log_transitions(const Model& model) {
    Matrix logs(model.states, Row(model.states));
    for (std::size_t i = 0; i < model.transition.size(); ++i) {
        logs[i / model.states][i % model.states] = std::log(model.transition[i]);
    }
    return logs;
}

std::vector<std::int32_t> viterbi(const Model& model, const Matrix& emissions) {
    const std::size_t k = model.states;
    Matrix transition = log_transitions(model);
    for (Row& row : transition) std::ranges::transform(row, row.begin(), on_grid);
    std::vector<std::vector<std::size_t>> from(emissions.size(), std::vector<std::size_t>(k));
    std::vector<long double> best(k);
    for (std::size_t t = 0; t < emissions.size(); ++t) {
        const std::vector<long double> before = best;
        for (std::size_t j = 0; j < k; ++j) {
            best[j] = t == 0 ? on_grid(std::log(model.start[j])) : -infinity;
            for (std::size_t i = 0; i < k && t > 0; ++i) {
                if (transition[i][j] == -infinity || before[i] + transition[i][j] <= best[j]) continue;
                best[j] = before[i] + transition[i][j];
                from[t][j] = i;
            }
            best[j] += on_grid(emissions[t][j]);
        }
    }
    std::vector<std::int32_t> path(emissions.size());
    std::size_t state = std::ranges::max_element(best) - best.begin();
    for (std::size_t t = path.size(); t-- > 0; state = from[t][state])
        path[t] = static_cast<std::int32_t>(state + 1);
    return path;
}

}  // namespace

Model random_model(Random& random, Family family, std::size_t states, double density) {
    Fields fields;
    fields.kind = traits_of(family).kind;
    fields.start = random_distributions(random, {states}, density);
    fields.transition = random_distributions(random, {states, states}, density);
    if (family == Family::categorical) fields.emission = random_distributions(random, {states, symbols}, 0.9);
    if (family == Family::columns) fields.columns = random_columns(random, states);
    if (family == Family::poisson) fields.rates = random_tensor(random, {states, dimensions}, 0.5, 20);
    if (family == Family::autoregressive) {
        fields.intercepts = random_tensor(random, {states}, -2, 2);
        fields.coefficients = random_tensor(random, {states, lags}, -0.45, 0.45);
        fields.variances = random_tensor(random, {states}, 0.5, 2);
        fields.history = random_tensor(random, {1 + random() % lags}, -2, 2);
    }
    Shape shape = is_mixture(family) ? Shape{states, components} : Shape{states};
    if (is_mixture(family)) fields.weights = random_distributions(random, shape, 1);
    shape.push_back(dimensions);
    if (fields.kind == "gaussian" || is_mixture(family)) fields.means = random_tensor(random, shape, -3, 3);
    if (family == Family::diagonal_gaussian || family == Family::diagonal_mixture)
        fields.covariances = random_tensor(random, shape, 0.5, 2);
    if (family == Family::full_gaussian || family == Family::full_mixture) {
        shape.push_back(dimensions);
        fields.covariances = random_tensor(random, shape, -0.6, 0.6);
        for (std::size_t row = 0; row < fields.means->values.size(); ++row) {
            double* matrix = &fields.covariances->values[row / dimensions * dimensions * dimensions];
            const std::size_t d = row % dimensions;
            for (std::size_t e = 0; e < d; ++e) matrix[e * dimensions + d] = matrix[d * dimensions + e];
            matrix[d * dimensions + d] += 2;
        }
    }
    return make_model(std::move(fields));
}

SequenceStore random_sequences(Random& random, const Model& model, const std::vector<std::size_t>& lengths,
                               double missing) {
    SequenceStore store;
    for (const std::size_t length : lengths) {
        std::vector<std::int32_t> path(length);
        std::vector<std::int32_t> codes(model.family == Family::categorical ? length : 0);
        Row numbers(length * model.dimensions);
        const bool has_scores = model.family == Family::scores;
        Job job;
        Cpu cpu(job, 1);
        solve(cpu, SampleRequest{model, static_cast<std::int64_t>(random()), path, codes,
                                 has_scores ? std::span<double>() : numbers});
        for (const std::int32_t code : codes)
            store.codes.push_back(uniform(random) < missing ? missing_code : code);
        for (const double x : numbers) {
            store.numbers.push_back(has_scores                  ? uniform(random, -4, 1)
                                    : uniform(random) < missing ? missing_number
                                                                : x);
        }
        store.close(length);
    }
    return store;
}

double log_gaussian(const Model& model, const double* x, std::size_t gaussian) {
    const std::size_t n = model.dimensions;
    Row centred(n);
    Matrix covariance(n, Row(n));
    for (std::size_t d = 0; d < n; ++d) {
        centred[d] = x[d] - model.means[gaussian * n + d];
        if (model.covariances.size() > model.means.size()) {
            std::copy_n(&model.covariances[(gaussian * n + d) * n], n, covariance[d].begin());
        } else {
            covariance[d][d] = model.covariances[gaussian * n + d];
        }
    }
    return log_density(centred, covariance) + (model.weights.empty() ? 0 : std::log(model.weights[gaussian]));
}

double log_column(ColumnFamily family, const ColumnParameters& p, double x) {
    using std::numbers::pi;
    const double shape = p[0] * p[0] / p[1];
    switch (family) {
        case ColumnFamily::gaussian:
            return log_density({x - p[0]}, {{p[1]}});
        case ColumnFamily::student_t:
            return -std::log(std::beta(p[2] / 2, 0.5) * std::sqrt(p[2]) * p[1]) -
                   (p[2] + 1) / 2 * std::log1p(std::pow((x - p[0]) / p[1], 2) / p[2]);
        case ColumnFamily::gamma:
            return x == 0 ? std::log(p[2])
                          : std::log((1 - p[2]) / x) + shape * (std::log(x * shape / p[0]) - x / p[0]) -
                                std::lgamma(shape);
        case ColumnFamily::von_mises:
            return p[1] * std::cos(x - p[0]) - std::log(2 * pi * std::cyl_bessel_i(0, p[1]));
        case ColumnFamily::bernoulli:
            return std::log(x == 1 ? p[0] : 1 - p[0]);
        case ColumnFamily::poisson:
            return x * std::log(p[0]) - p[0] - std::lgamma(x + 1);
    }
    return missing_number;
}

Row lags_of(const Model& model, const Sequences& sequences, std::size_t sequence, std::size_t step) {
    Row before;
    for (std::size_t t = step; t-- > 0 && before.size() < model.lags;)
        before.push_back(sequences.numbers[sequences.bounds[sequence] + t]);
    before.insert(before.end(), model.history.rbegin(), model.history.rend());
    before.resize(model.lags, missing_number);
    return std::ranges::any_of(before, is_missing) ? Row() : before;
}

Matrix log_emissions(const Model& model, const Sequences& sequences, std::size_t sequence) {
    Matrix logs(sequences.length(sequence), Row(model.states));
    for (std::size_t t = 0; t < logs.size(); ++t) {
        for (std::size_t j = 0; j < model.states; ++j) {
            logs[t][j] = log_emission(model, sequences, sequence, t, j);
        }
    }
    return logs;
}

Expected by_recurrence(const Model& model, const Matrix& emissions) {
    const std::size_t k = model.states;
    const std::size_t steps = emissions.size();
    const Matrix transition = log_transitions(model);
    Expected expected{0, viterbi(model, emissions), {}, Matrix(steps), Matrix(k, Row(k))};
    Matrix forward(steps, Row(k));
    Row terms(k);
    for (std::size_t t = 0; t < steps; ++t) {
        for (std::size_t j = 0; j < k; ++j) {
            for (std::size_t i = 0; i < k && t > 0; ++i) terms[i] = forward[t - 1][i] + transition[i][j];
            forward[t][j] = (t == 0 ? std::log(model.start[j]) : log_sum(terms)) + emissions[t][j];
        }
        expected.log_likelihood += expected.step_scores.emplace_back(normalise(forward[t]));
        expected.filtered.push_back(exponentials(forward[t]));
    }
    Row backward(k, 0);
    for (std::size_t t = steps; t-- > 0;) {
        const Row after = backward;
        // Each row has the chances of the next states, given the state at t.
        Matrix onward(k, Row(k, -infinity));
        for (std::size_t i = 0; i < k && t + 1 < steps; ++i) {
            for (std::size_t j = 0; j < k; ++j)
                onward[i][j] = transition[i][j] + emissions[t + 1][j] + after[j];
            backward[i] = normalise(onward[i]);
        }
        normalise(backward);
        std::ranges::transform(forward[t], backward, terms.begin(), std::plus());
        normalise(terms);
        expected.posterior[t] = exponentials(terms);
        for (std::size_t i = 0; i < k; ++i) {
            for (std::size_t j = 0; j < k; ++j) {
                if (onward[i][j] > -infinity)
                    expected.transition_counts[i][j] += std::exp(terms[i] + onward[i][j]);
            }
        }
    }
    return expected;
}

Expected by_enumeration(const Model& model, const Matrix& emissions) {
    const std::size_t k = model.states;
    const std::size_t steps = emissions.size();
    Expected expected{0, {}, {}, Matrix(steps, Row(k)), Matrix(k, Row(k))};
    double total = 0;
    double best = -infinity;
    // The last step is the most significant digit, so of tied paths the one that the rule prefers comes
    // first.
    for (std::size_t number = 0; static_cast<double>(number) < std::pow(k, steps); ++number) {
        std::vector<std::int32_t> path;
        double probability = 1;
        double score = 0;
        for (std::size_t t = 0, rest = number; t < steps; ++t, rest /= k) {
            const std::size_t state = rest % k;
            const double entering =
                t == 0 ? model.start[state] : model.transition[(path.back() - 1) * k + state];
            probability *= entering * std::exp(emissions[t][state]);
            score += on_grid(std::log(entering)) + on_grid(emissions[t][state]);
            path.push_back(static_cast<std::int32_t>(state + 1));
        }
        total += probability;
        for (std::size_t t = 0; t < steps; ++t) expected.posterior[t][path[t] - 1] += probability;
        if (score > best) best = score, expected.path = path;
    }
    for (Row& row : expected.posterior) {
        for (double& p : row) p /= total;
    }
    expected.log_likelihood = std::log(total);
    return expected;
}

}  // namespace shoal::hmm::oracle
