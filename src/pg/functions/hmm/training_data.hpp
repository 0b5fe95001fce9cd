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

// Raises a NOTICE if training did not converge, or left a collapsed state.
void notice_doubts(Call& call, const hmm::TrainingResult& result, const hmm::TrainingOptions& options);

}  // namespace shoal::pg
