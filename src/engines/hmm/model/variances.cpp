#include "engines/hmm/model/variances.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/fields.hpp"

namespace shoal::hmm {
namespace {

bool has_matrices(const Model& model) {
    return traits_of(model.family).variance_form == VarianceForm::matrix;
}

// Returns the array that holds the variances.
auto& array_in(auto& model) {
    return model.family == Family::autoregressive ? model.variances : model.covariances;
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
    return array_in(model)[has_matrices(model) ? i * model.dimensions + dimension : i];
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
    if (has_matrices(model)) {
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
    const std::size_t each = has_matrices(model)                         ? n * (n + 1) / 2
                             : model.constraint == Constraint::spherical ? 1
                                                                         : n;
    return model.gaussians() / tied_gaussians(model) * each;
}

void constrain(const Job& job, Model& model, Constraint constraint) {
    const std::size_t n = model.dimensions;
    if (constraint != Constraint::none && traits_of(model.family).variance_form == VarianceForm::none)
        reject_model(concat(a_model_of(model.family), " has no covariance"));
    // One dimension is always spherical.
    model.constraint = constraint == Constraint::spherical && n == 1 ? Constraint::none : constraint;
    if (model.constraint == Constraint::none) return;

    const bool is_tied = constraint == Constraint::tied;
    const auto reject = [&](std::string_view why) {
        reject_model(concat("covariance is \"", name_of(constraint), "\", but ", why));
    };
    if (n > 1 && is_tied != has_matrices(model))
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
    if (traits_of(initial.family).variance_form == VarianceForm::none) return {};
    Vector<double> floors = data.spacing;
    for (double& floor : floors) floor = std::max(share * square(floor), least_variance);
    lower_floors(initial, 1, floors);
    return floors;
}

Vector<double> floors_from_model(const Model& model) {
    constexpr double share = 1e-12;
    if (traits_of(model.family).variance_form == VarianceForm::none) return {};
    Vector<double> floors(model.dimensions, infinity);
    lower_floors(model, share, floors);
    return floors;
}

void raise_variances(Cpu& cpu, Model& model, double floor) {
    if (floor > 0) raise_variances(cpu, model, Vector<double>(model.dimensions, floor));
}

void raise_variances(Cpu& cpu, Model& model, std::span<const double> floors) {
    Vector<double>& values = array_in(model);
    if (has_matrices(model)) {
        const std::size_t size = model.dimensions * model.dimensions;
        cpu.for_each(
            model.gaussians(), [&](std::size_t g) { floor_covariance(cpu.job(), &values[g * size], floors); },
            1);
    } else {
        cpu.for_each(values.size(),
                     [&](std::size_t i) { values[i] = std::max(values[i], floors[i % floors.size()]); });
    }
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
