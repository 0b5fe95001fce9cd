#include <random>

#include "block_hmm.hpp"
#include "engines/hmm/hmm.hpp"
#include "trial.hpp"

namespace shoal::published {
namespace {

constexpr Index published_size = 512;
constexpr Index symbol_count = 8;
// The products in one serial sweep of a sample.
constexpr std::size_t sample_products = std::size_t{1} << 30;

template <class Device>
using Method = BlockHmm<std::remove_reference_t<Device>>;

Hmm random_model(Index states) {
    std::mt19937_64 random(states);
    std::uniform_real_distribution<double> weight(0.01, 1);
    const auto weights = [&](std::size_t count) {
        Vector<double> values(count);
        std::ranges::generate(values, [&] { return weight(random); });
        return values;
    };
    Hmm model{states, symbol_count, weights(states), weights(states * states),
              weights(states * symbol_count)};
    model.normalise();
    return model;
}

Sequences random_sequences(Index count, Index steps) {
    std::mt19937_64 random(steps);
    Sequences sequences{count, steps, Vector<Index>(count * steps)};
    std::ranges::generate(sequences.symbols, [&] { return random() % symbol_count; });
    return sequences;
}

hmm::Model for_engine(const Hmm& model) {
    hmm::Fields fields;
    fields.kind = "categorical";
    fields.start = {{model.states}, model.start};
    fields.transition = {{model.states, model.states}, model.transition};
    fields.emission = {{model.states, model.symbols}, model.emission};
    return hmm::make_model(std::move(fields));
}

hmm::SequenceStore for_engine(const Sequences& sequences) {
    hmm::SequenceStore store;
    for (const Index symbol : sequences.symbols) store.codes.push_back(static_cast<std::int32_t>(symbol + 1));
    for (Index i = 0; i < sequences.count; ++i) store.close(sequences.steps);
    return store;
}

constexpr auto probabilities = [](const auto& model) {
    Answer answer;
    for (const Vector<double>* part : {&model.start, &model.transition, &model.emission}) {
        answer.insert(answer.end(), part->begin(), part->end());
    }
    return answer;
};

Answer states_from_0(const Vector<std::int32_t>& paths) {
    Answer answer;
    for (const std::int32_t state : paths) answer.push_back(state - 1);
    return answer;
}

Problem problem(const Hmm& model, const Sequences& sequences, Solver method, Solver engine) {
    return {concat(model.states, " states × ", sequences.count, " × ", sequences.steps, " steps"),
            sequences.steps - 1.0, std::move(method), std::move(engine)};
}

Problem forward(const Hmm& model, const Sequences& sequences) {
    const auto method = [=](auto& device) {
        return Method<decltype(device)>::forward(device, model, sequences);
    };
    const auto engine = [model = for_engine(model), store = for_engine(sequences)](auto& device) {
        hmm::PreparedModel prepared(model);
        return hmm::solve(device, hmm::InferenceRequest{hmm::Task::likelihood, prepared, store.view(), {}})
            .log_likelihoods;
    };
    return problem(model, sequences, solver(method), solver(engine));
}

Problem viterbi(const Hmm& model, const Sequences& sequences) {
    const auto method = [=](auto& device) {
        return Method<decltype(device)>::viterbi(device, model, sequences);
    };
    const auto engine = [model = for_engine(model), store = for_engine(sequences)](auto& device) {
        hmm::PreparedModel prepared(model);
        Vector<std::int32_t> paths(store.codes.size());
        hmm::solve(device, hmm::InferenceRequest{hmm::Task::path, prepared, store.view(), {paths, {}}});
        return paths;
    };
    return problem(model, sequences, solver(method), solver(engine, states_from_0));
}

Problem baum_welch(const Hmm& model, const Sequences& sequences) {
    const auto method = [=](auto& device) {
        return Method<decltype(device)>::baum_welch(device, model, sequences);
    };
    const auto engine = [model = for_engine(model), store = for_engine(sequences)](auto& device) {
        hmm::TrainingOptions options;
        options.max_iter = 1;
        return hmm::solve(device, hmm::TrainingRequest{model, store.view(), options, {}}).model;
    };
    return problem(model, sequences, solver(method, probabilities), solver(engine, probabilities));
}

}  // namespace

std::vector<Trial> hmm_trials(double scale) {
    const Index size = scaled(published_size, scale);
    const std::size_t products_per_step = std::size_t{size} * size * size;
    const auto sample_steps =
        static_cast<Index>(std::min<std::size_t>(size, 1 + sample_products / products_per_step));
    const Hmm model = random_model(size);
    const Sequences whole = random_sequences(size, size);
    const Sequences sample = random_sequences(size, sample_steps);
    return {{"Block per state, forward", "640×", forward(model, whole), forward(model, sample)},
            {"Block per state, Viterbi", "–", viterbi(model, whole), viterbi(model, sample)},
            {"Block per state, Baum-Welch", "150×", baum_welch(model, whole), baum_welch(model, sample)}};
}

}  // namespace shoal::published
