#pragma once

#include <unordered_map>

#include "pg/functions/hmm/model_cache.hpp"
#include "pg/input/column.hpp"

namespace shoal::pg {

// Many sequences under any number of models. Those that share a model go to the engine as one request.
class SequenceBatch {
public:
    explicit SequenceBatch(hmm::Task task) : task_(task) {}

    // Begins the next sequence, which the caller appends to the returned store and closes.
    hmm::SequenceStore& add(const SharedModel& model);
    // Adds a sequence whose results are all NULL.
    void add_null() { places_.emplace_back(); }
    std::size_t size() const { return places_.size(); }

    // Returns the bytes of the observations so far.
    std::size_t observation_bytes() const;
    // Makes room for this many times the observations so far.
    void reserve(std::size_t factor);

    // Frees the observations and the models.
    void solve(Call& call);

    // Returns the result as the function for one sequence would.
    NullableDatum result(std::size_t sequence) const;
    // Returns the state, the probabilities or the score at one step.
    NullableDatum step_result(std::size_t sequence, std::size_t step) const;

private:
    struct Group {
        void solve(Call& call, hmm::Task task);

        SharedPreparedModel model;  // It is null once the group is solved.
        std::size_t states;
        hmm::SequenceStore sequences{};
        Vector<double> log_likelihoods{};
        Vector<std::int32_t> path{};
        Vector<double> probabilities{};
        Vector<double> scores{};
    };

    struct Place {
        Index group = no_index;
        Index sequence = 0;
    };

    hmm::Task task_;
    Vector<Group> groups_;
    std::unordered_map<const hmm::PreparedModel*, Index> group_of_;
    Vector<Place> places_;
};

// Finds the model of each row of a window, or null.
class RowModels {
public:
    // Rows must be asked for in order.
    const SharedModel& of(Values models, std::size_t i) {
        if (models.repeats(i)) return model_;
        return model_ = models[i].isnull ? nullptr : cache_.get(models[i].value);
    }

private:
    ModelCache cache_;
    SharedModel model_;
};

}  // namespace shoal::pg
