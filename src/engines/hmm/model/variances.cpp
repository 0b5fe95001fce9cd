#include "engines/hmm/model/variances.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/fields.hpp"

namespace shoal::hmm {
namespace {

// Returns the array that holds the variances.
auto& array_in(auto& model) {
    return model.family == Family::autoregressive ? model.variances : model.covariances;
}

double column_variance(ColumnFamily family, const ColumnParameters& p) {
    constexpr double flat_concentration = 0.3;  // Uniform angles have about the variance 1 / 0.3.
    if (family == ColumnFamily::student_t) return square(p[1]);
    if (family == ColumnFamily::von_mises) return 1 / std::max(p[1], flat_concentration);
    return traits_of(family).parameter_count() > 1 ? p[1] : infinity;
}

void raise_column_variance(ColumnFamily family, ColumnParameters& p, double floor) {
    if (column_variance(family, p) >= floor) return;
    p[1] = family == ColumnFamily::student_t   ? std::sqrt(floor)
           : family == ColumnFamily::von_mises ? std::min(p[1], 1 / floor)
                                               : floor;
}

// Replaces each run of `count` values by their mean.
void average_runs(Vector<double>& values, std::size_t count) {
    for (std::size_t first = 0; first < values.size() && count > 1; first += count) {
        double mean = 0;
        for (std::size_t i = first; i < first + count; ++i) mean += values[i] / static_cast<double>(count);
        std::fill_n(&values[first], count, mean);
    }
}

// Lowers each dimension's floor to this share of the least variance that the model has there.
void lower_floors(const Model& model, double share, std::span<double> floors) {
    for (std::size_t g = 0; g < model.gaussians(); ++g) {
        for (std::size_t d = 0; d < floors.size(); ++d)
            floors[d] = std::min(floors[d], std::max(share * variance_of(model, g, d), least_variance));
    }
}

}  // namespace

double variance_of(const Model& model, std::size_t gaussian, std::size_t dimension) {
    const std::size_t i = gaussian * model.dimensions + dimension;
    if (model.family == Family::columns)
        return column_variance(model.column_families[dimension], model.columns[i]);
    return array_in(model)[model.has_matrices() ? i * model.dimensions + dimension : i];
}

double rounding_floor(const Model& model, std::size_t gaussian, std::size_t dimension) {
    if (model.has_matrices()) return least_conditional_share * variance_of(model, gaussian, dimension);
    if (model.family != Family::columns) return 0;
    const ColumnFamily family = model.column_families[dimension];
    if (family == ColumnFamily::von_mises) return least_conditional_share;
    const double mean = model.columns[gaussian * model.dimensions + dimension][0];
    return family == ColumnFamily::gamma ? least_conditional_share * square(mean) : 0;
}

void set_variances(Cpu& cpu, Model& model, Vector<double> variances) {
    const std::size_t n = model.dimensions;
    const std::size_t tied = tied_gaussians(model);
    assert(variances.size() == model.gaussians() * n);
    for (std::size_t first = 0; first < variances.size() && tied > 1; first += tied * n) {
        cpu.job().check_stop();
        const std::span<double> rows(&variances[first], tied * n);
        for (std::size_t i = n; i < rows.size(); ++i) rows[i % n] += rows[i];
        for (std::size_t i = rows.size(); i-- > 0;) rows[i] = rows[i % n] / static_cast<double>(tied);
    }
    if (model.constraint == Constraint::spherical) average_runs(variances, n);
    if (model.has_matrices()) {
        model.covariances = filled(cpu, variances.size() * n, 0.0);
        cpu.for_each(variances.size(),
                     [&](std::size_t i) { model.covariances[i * n + i % n] = variances[i]; });
    } else {
        array_in(model) = std::move(variances);
    }
}

std::size_t tied_gaussians(const Model& model) {
    if (model.constraint != Constraint::tied) return 1;
    return is_mixture(model.family) ? model.components : model.states;
}

std::size_t free_variances(const Model& model) {
    const std::size_t n = model.dimensions;
    const std::size_t each = model.has_matrices()                        ? n * (n + 1) / 2
                             : model.constraint == Constraint::spherical ? 1
                                                                         : n;
    return model.gaussians() / tied_gaussians(model) * each;
}

void constrain(const Job& job, Model& model, Constraint constraint) {
    const std::size_t n = model.dimensions;
    if (constraint != Constraint::none && array_in(model).empty())
        reject_model(concat(a_model_of(model.family), " has no covariance"));
    // One dimension is always spherical.
    model.constraint = constraint == Constraint::spherical && n == 1 ? Constraint::none : constraint;
    if (model.constraint == Constraint::none) return;

    const bool is_tied = constraint == Constraint::tied;
    const auto reject = [&](std::string_view why) {
        reject_model(concat("covariance is \"", name_of(constraint), "\", but ", why));
    };
    if (n > 1 && is_tied != model.has_matrices())
        reject(is_tied ? "the covariances are not D x D matrices" : "the covariances are matrices");
    const Vector<double>& values = array_in(model);
    const std::size_t size = is_tied ? values.size() / model.gaussians() : 1;
    const std::size_t copies = is_tied ? tied_gaussians(model) : n;
    for (std::size_t first = 0; first < values.size(); first += size * copies) {
        job.check_stop();
        const std::span<const double> all(&values[first], size * copies);
        if (!std::ranges::equal(all.subspan(size), all.first(all.size() - size)))
            reject("the variances that should be equal differ");
    }
}

// N values that are not all equal have a variance of about spacing^2 / N or more. A floor above an initial
// variance would force a worse model, so it is lowered to that variance.
Vector<double> floors_from_data(const Model& initial, const DataSummary& data) {
    constexpr double share = 1e-9;
    if (!initial.has_variances()) return {};
    Vector<double> floors = data.spacing;
    for (double& floor : floors) floor = std::max(share * square(floor), least_variance);
    lower_floors(initial, 1, floors);
    return floors;
}

Vector<double> floors_from_model(const Model& model) {
    constexpr double share = 1e-12;
    if (!model.has_variances()) return {};
    Vector<double> floors(model.dimensions, infinity);
    lower_floors(model, share, floors);
    return floors;
}

// Rounding to steps of h adds the variance h^2 / 12. Data with only a few levels is exact rather than coarse,
// so h is at most a tenth of the range.
double resolution_variance(const DataSummary& data, std::size_t dimension) {
    const double range = data.highest[dimension] - data.lowest[dimension];
    return square(range > 0 ? std::min(data.spacing[dimension], range / 10) : data.spacing[dimension]) / 12;
}

void raise_variances(Cpu& cpu, Model& model, std::span<const double> floors) {
    if (floors.empty()) return;
    const std::size_t n = model.dimensions;
    Vector<double>& values = array_in(model);
    const auto raise = [&](std::size_t g) {
        const std::span<const double> own = floors.subspan(g / model.components * n % floors.size(), n);
        if (model.has_matrices()) return floor_covariance(cpu.job(), &values[g * n * n], own);
        const double least = std::ranges::min(own);
        for (std::size_t d = 0; d < n; ++d) {
            const double floor = model.constraint == Constraint::spherical ? least : own[d];
            if (model.family == Family::columns) {
                raise_column_variance(model.column_families[d], model.columns[g * n + d], floor);
            } else {
                values[g * n + d] = std::max(values[g * n + d], floor);
            }
        }
    };
    cpu.for_each(model.gaussians(), raise, model.has_matrices() ? 1 : grain_for(n));
}

double typical_variance(std::span<WeightedVariance> variances) {
    std::ranges::sort(variances, {}, &WeightedVariance::variance);
    double rest = 0;
    for (const WeightedVariance& each : variances) rest += each.weight / 2;
    for (const WeightedVariance& each : variances) {
        rest -= each.weight;
        if (rest < 0) return each.variance;
    }
    return variances.back().variance;
}

}  // namespace shoal::hmm
