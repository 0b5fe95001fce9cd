// Decides which models are trained, and which of them wins. The caller does the training, so the same search
// serves one large fit and thousands of small ones side by side.
//
// Without labels or an initial model, each seeded start gets a few updates on a sample of the data, which is
// called screening. A start that collapses is replaced by another. The best few then converge on all the
// data, and only they get a stationary start, whose updates cost more. A fit with twin states comes last. Of
// the others, the one with the fewest collapsed variances wins, and among equals the likeliest.
#pragma once

#include "engines/hmm/training/update.hpp"

namespace shoal::hmm {

inline constexpr std::int32_t screening_updates = 50;
inline constexpr std::size_t finalists = 3;

// Returns the number of steps in the sample.
inline std::size_t screening_steps(const Model& model) {
    return std::max<std::size_t>(16384, 256 * model.states);
}

// Returns the memory that a fit is certain to need, apart from its observations.
std::size_t least_training_bytes(const TrainingRequest& request);

class Search {
public:
    enum class Stage : std::uint8_t { new_search, screening, converging, counting_labels, done };

    // Throws if the observations allow no model. The request must outlive the search.
    Search(Cpu& cpu, const TrainingRequest& request);
    Search(const Search&) = delete;
    Search& operator=(const Search&) = delete;

    // All candidates have this model's family and size.
    const Model& basis() const { return request_.has_initial_model() ? request_.model : uniform_; }
    const Updater& updater() const { return updater_; }
    // Returns no sequences if the starts are screened on all the data.
    Sequences sample() const { return sample_.view(); }

    // Takes in the candidates, which the caller has trained, and replaces them by the next. At most
    // `most_starts` are screened at a time, which does not change the result.
    void advance(Cpu& cpu, std::size_t most_starts);
    Stage stage() const { return stage_; }
    std::span<CandidateFit> candidates() { return candidates_; }
    bool is_on_sample() const { return stage_ == Stage::screening && sample().count() > 0; }

    // The search must be done.
    TrainingResult take_result(Cpu& cpu);

private:
    void begin(Cpu& cpu, std::size_t most_starts);
    void add_candidate(Cpu& cpu, CandidateFit candidate, std::int32_t more_updates);
    void keep_promising(Cpu& cpu, std::vector<CandidateFit> screened);
    void screen_or_converge(Cpu& cpu, std::size_t most_starts);
    bool allow_more_starts(int count);
    void avoid_collapse(Cpu& cpu, std::size_t most_starts);

    const TrainingRequest& request_;
    DataSummary data_;
    Model uniform_;
    SequenceStore sample_;
    Updater updater_;

    Stage stage_ = Stage::new_search;
    StartRule start_rule_;
    bool has_tried_last_resort_ = false;
    int attempts_ = 0;
    int wanted_attempts_;
    std::vector<CandidateFit> candidates_;
    std::vector<CandidateFit> promising_;  // The best comes first.
    std::optional<CandidateFit> best_;
};

}  // namespace shoal::hmm
