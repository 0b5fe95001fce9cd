// The results for the steps of sequences, as SQL gets them.
#pragma once

#include <unordered_map>

#include "engines/hmm/hmm.hpp"
#include "pg/functions/hmm/model_cache.hpp"
#include "pg/output/result_column.hpp"
#include "pg/output/values.hpp"

namespace shoal::pg {

// Returns an array for the caller to fill, or null for Task::likelihood.
ArrayType* allocate_result(hmm::Task task, std::size_t steps, std::size_t states);

// Throws now what allocate_result would throw after the work.
void check_result_size(hmm::Task task, std::size_t steps, std::size_t states);

std::size_t output_bytes_per_step(hmm::Task task, std::size_t states);

// This is a float8[] that has NULL for each missing number. If all are missing, it is NULL itself.
struct KnownNumbers {
    std::span<const double> numbers;
};

NullableDatum to_datum(const KnownNumbers& list, Allocate allocate);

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

    // Each sequence has a row, with the result that the function for one sequence would give.
    static ResultColumn results(const std::shared_ptr<const SequenceBatch>& batch);
    // Each step has a row, with its state, its probabilities, its score or its forecast. Sequence i begins at
    // starts[i].
    static ResultColumn step_results(const std::shared_ptr<const SequenceBatch>& batch, Vector<Index> starts);

private:
    struct Group {
        void solve(Call& call, hmm::Task task);
        bool is_possible(Index sequence) const { return log_likelihoods[sequence] != -infinity; }

        SharedPreparedModel model;  // It is null once the group is solved.
        std::size_t states;
        std::size_t dimensions;
        hmm::SequenceStore sequences{};
        Vector<double> log_likelihoods{};
        Vector<std::int32_t> path{};
        Vector<double> probabilities{};
        Vector<double> scores{};
        Vector<double> forecasts{};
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

}  // namespace shoal::pg
