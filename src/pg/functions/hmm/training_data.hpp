// Reads what one model is trained on, for the aggregates and for each row of a batch.
#pragma once

#include "pg/functions/hmm/model_values.hpp"
#include "pg/functions/hmm/observations.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

// Reads the jsonb object of options that the training functions take. NULL stands for the default, both as
// the whole argument and as the value of one option.
hmm::TrainingOptions read_training_options(NullableDatum jsonb);

// Owns what a TrainingRequest refers to.
struct TrainingData {
    hmm::TrainingOptions options;
    SharedPreparedModel basis{};  // This is the initial model, or one without parameters.
    hmm::SequenceStore sequences{};
    Vector<std::int32_t> labels{};

    hmm::TrainingRequest request() const { return {basis->model(), sequences.view(), options, labels}; }
};

class TrainingReader {
public:
    TrainingReader(hmm::TrainingOptions options, hmm::Model initial);
    // The observations' type suggests the family. With 0 states, the labels name them.
    TrainingReader(hmm::TrainingOptions options, Oid element_type, std::size_t states);

    // A NULL sequence is kept as an empty one, so that sequences are numbered as rows are.
    void add_sequence(NullableDatum array, std::size_t row);
    // Makes the sequence of all rows so far one step longer. The rows must count from 0.
    void add_step(NullableDatum value, Oid type, bool is_array, std::size_t row);
    // Adds the labels of the latest sequence.
    void add_labels(NullableDatum array, std::size_t row);

    // Unless the result is moved away, more rows may be added and this may be called again.
    TrainingData& finish();

private:
    TrainingData data_;
    // Without an initial model, this is what is known before any row is read.
    std::optional<hmm::Model> outline_;
    SharedPreparedModel known_;  // This is the initial model, or an outline that has its symbols.
    ObservationReader reader_;
    Vocabulary label_names_{"labels"};
};

// Checks the options against a model, and gives it the properties that they set.
hmm::Model adapt_to_options(hmm::Model model, const hmm::TrainingOptions& options);

// Reports that so many rows or groups got NULL in place of a model.
void notice_untrained(Call& call, std::string_view noun, std::size_t count, const Error& first_cause);

// Collects the doubts about some trained models, and raises a NOTICE for each kind of doubt.
class Doubts {
public:
    void add(const hmm::TrainingResult& result, const hmm::TrainingOptions& options);
    void add(const hmm::TrainingRequest& request);
    void notice(Call& call) const;

private:
    std::optional<std::int32_t> exhausted_max_iter_;
    std::size_t collapsed_models_ = 0;
    std::optional<double> large_angle_;
};

}  // namespace shoal::pg
