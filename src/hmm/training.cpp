#include "hmm/training.hpp"

#include "core/algorithms.hpp"
#include "hmm/emissions/families.hpp"
#include "hmm/starts.hpp"
#include "hmm/state_order.hpp"
#include "hmm/trainer.hpp"

namespace shoal::hmm {
namespace {

constexpr double labeled_pseudocount = 0.1;

// Unlike the copy constructor, this can be stopped while it copies the arrays.
Model copy_of(const Cpu& cpu, const Model& model) {
    Model copy;
    copy.family = model.family;
    copy.states = model.states;
    copy.dimensions = model.dimensions;
    copy.state_names = model.state_names;
    copy.symbols = model.symbols;
    copy.unknown_is_missing = model.unknown_is_missing;
    for (const TensorField& field : tensor_fields)
        copy.*field.values = shoal::copy_of(cpu, model.*field.values);
    return copy;
}

// Takes about `steps` steps, in stretches that are spread evenly over the sequences.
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

double log_likelihood_of(const Model& fitted) {
    return fitted.fit->log_likelihood;
}

// Returns the most promising of the seeded starts, best first.
std::vector<Model> screen_starts(Cpu& cpu, OpenPasses open_passes, const TrainingRequest& request,
                                 const DataSummary& data, const Model& uniform) {
    const TrainingOptions& options = request.options;
    const SequenceStore sample = sample_of(request.sequences, uniform.dimensions, screening_steps(uniform));
    Trainer trainer(cpu, open_passes, sample.view(), data, uniform, options);
    std::vector<Model> best;
    for (int attempt = 0; attempt < options.restarts; ++attempt) {
        Model start = random_start(cpu, copy_of(cpu, uniform), sample.view(), data, options, attempt);
        const std::int32_t updates = options.restarts > 1 ? std::min(options.max_iter, screening_updates) : 0;
        Model model = trainer.baum_welch(std::move(start), updates, "screening starts");
        mix_with_uniform(cpu, model, uniform);
        const auto place = std::ranges::upper_bound(best, log_likelihood_of(model), std::ranges::greater(),
                                                    log_likelihood_of);
        best.insert(place, std::move(model));
        if (best.size() > finalists) best.pop_back();
    }
    return best;
}

Model fit(Cpu& cpu, OpenPasses open_passes, const TrainingRequest& request) {
    TrainingOptions options = request.options;
    const Sequences& sequences = request.sequences;
    // Log-likelihoods may be infinite, and no parameter is estimated from them.
    const bool has_scores = observation_kind(request.model.family) == ObservationKind::log_likelihoods;
    cpu.job().enter("summarising the observations");
    const DataSummary data(cpu, has_scores ? Sequences{} : sequences, request.model.dimensions);
    if (request.has_initial_model()) {
        return Trainer(cpu, open_passes, sequences, data, request.model, options)
            .baum_welch(copy_of(cpu, request.model), options.max_iter, "updating the model");
    }
    Model uniform = uniform_model(cpu, copy_of(cpu, request.model), data);
    if (!request.labels.empty()) {
        options.pseudocount = options.pseudocount.value_or(labeled_pseudocount);
        Trainer trainer(cpu, open_passes, sequences, data, uniform, options);
        return trainer.fit_labels(std::move(uniform), request.labels);
    }
    std::vector<Model> starts = screen_starts(cpu, open_passes, request, data, uniform);
    Trainer trainer(cpu, open_passes, sequences, data, uniform, options);
    for (Model& model : starts)
        model = trainer.baum_welch(std::move(model), options.max_iter, "updating the model");
    Model best = std::move(*std::ranges::max_element(starts, {}, log_likelihood_of));
    reorder_states(cpu, best,
                   with_family(best.family, [&]<class F>(F) { return F::state_order(cpu, best); }));
    return best;
}

void check_trainable(const TrainingRequest& request) {
    const Sequences& sequences = request.sequences;
    if (request.options.fixed_emission && !request.has_initial_model()) {
        throw Error(sqlstate::invalid_parameter_value, "a fixed emission needs an initial model",
                    "Pass hmm_baum_welch a model in place of the number of states.");
    }
    if (std::ranges::all_of(sequences.codes, [](std::int32_t code) { return code == missing_code; }) &&
        std::ranges::all_of(sequences.numbers, is_missing)) {
        throw Error(sqlstate::data_exception, "there are no observations to train on");
    }
    const auto has_a_transition = [](std::size_t begin, std::size_t end) { return end - begin > 1; };
    if (request.model.states > 1 &&
        std::ranges::adjacent_find(sequences.bounds, has_a_transition) == sequences.bounds.end()) {
        throw Error(sqlstate::data_exception, "no sequence has two steps, so transitions cannot be learned",
                    "Each row must hold a whole sequence. Make one with array_agg(value ORDER BY time) in a "
                    "subquery.");
    }
}

}  // namespace

Model train(Cpu& cpu, OpenPasses open_passes, const TrainingRequest& request) {
    check_trainable(request);
    // Passing through make_model gives the result the bits that it has after being stored and read.
    return make_model(fields_of(fit(cpu, open_passes, request)), cpu.job());
}

}  // namespace shoal::hmm
