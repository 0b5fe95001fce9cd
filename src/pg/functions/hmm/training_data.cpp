#include "pg/functions/hmm/training_data.hpp"

#include <numbers>

#include "pg/server/array.hpp"

namespace shoal::pg {
namespace {

hmm::Model outline_for(const hmm::TrainingOptions& options, Oid element_type, std::size_t states) {
    const Oid type = ValueText(element_type, "obs").base_type();
    const bool is_measured = is_number_type(type) && !is_integer_type(type);
    hmm::Model model = handle_model(options.symbols ? options.symbols->text_bytes() : 0, [&](const Job& job) {
        return options.outline(job, is_measured ? hmm::Family::diagonal_gaussian : hmm::Family::categorical);
    });
    model.states = states;
    hmm::check_size(model.family, {.states = states});
    return model;
}

}  // namespace

TrainingReader::TrainingReader(hmm::TrainingOptions options, hmm::Model initial)
    : data_{std::move(options)},
      known_(prepare_model(adapt_to_options(std::move(initial), data_.options))),
      reader_(*known_) {
    data_.basis = known_;
}

TrainingReader::TrainingReader(hmm::TrainingOptions options, Oid element_type, std::size_t states)
    : data_{std::move(options)},
      outline_(outline_for(data_.options, element_type, states)),
      known_(data_.options.symbols ? prepare_model(*outline_) : nullptr),
      reader_(known_ ? ObservationReader(*known_) : ObservationReader(*outline_)) {}

void TrainingReader::add_sequence(NullableDatum array, std::size_t row) {
    if (array.isnull) return data_.sequences.close(0);
    reader_.add_sequence(array_of(array.value), row, data_.sequences);
}

void TrainingReader::add_step(NullableDatum value, Oid type, bool is_array, std::size_t row) {
    hmm::SequenceStore& store = data_.sequences;
    reader_.add_step(value, type, is_array, row, store);
    store.bounds = {0, row + 1};
    // The first value tells how many numbers the NULLs before it stand for.
    store.numbers.insert(store.numbers.begin(), (row + 1) * reader_.dimensions() - store.numbers.size(),
                         hmm::missing_number);
}

void TrainingReader::add_labels(NullableDatum labels, std::size_t row) {
    const auto name = [&] { return place_text("labels", nullptr, 0, row); };
    if (labels.isnull) required(labels, name());
    ArrayType* array = array_of(labels.value);
    if (ARR_NDIM(array) > 1) require_list(array, name());
    const std::size_t steps = data_.sequences.view().length(row);
    if (size_of(array) != steps) {
        throw Error(sqlstate::array_subscript_error,
                    concat(name(), " has length ", size_of(array), ", but obs has length ", steps));
    }
    label_names_.set_type(ARR_ELEMTYPE(array));
    for_elements(array, [&](std::size_t position, NullableDatum label) {
        if (label.isnull) required(label, place_text("labels", array, position, row));
        data_.labels.push_back(label_names_.code_of(label.value));
    });
    hmm::check_size(outline_->family, {.states = label_names_.names().size()});
}

TrainingData& TrainingReader::finish() {
    if (!outline_) return data_;
    hmm::Model model = *outline_;
    if (!known_) {
        reader_.vocabulary().sort(data_.sequences.codes);
        model.symbols = reader_.vocabulary().names();
        model.dimensions = reader_.dimensions();
    }
    if (model.states == 0) {
        label_names_.sort(data_.labels);
        model.state_names = label_names_.names();
        model.states = model.state_names.size();
    }
    data_.basis = prepare_model(std::move(model));
    return data_;
}

hmm::Model adapt_to_options(hmm::Model model, const hmm::TrainingOptions& options) {
    return handle_model(options.covariance ? model.numbers() * sizeof(double) : 0,
                        [&](const Job& job) { return options.applied_to(job, std::move(model)); });
}

void notice_untrained(Call& call, std::string_view noun, std::size_t count, const Error& first_cause) {
    call.notice_count("models that could not be trained", count,
                      concat(count, " ", noun, count == 1 ? "" : "s", " could not be trained, and got NULL",
                             count == 1 ? ": " : "; in the first, ", first_cause.message));
}

void Doubts::add(const hmm::TrainingResult& result, const hmm::TrainingOptions& options) {
    if (!exhausted_max_iter_ && result.model.fit && !result.model.fit->converged)
        exhausted_max_iter_ = options.max_iter;
    if (result.has_collapsed_state) ++collapsed_models_;
}

// Any number is an angle, but one beyond two turns is most likely in degrees. A few steps show that.
void Doubts::add(const hmm::TrainingRequest& request) {
    constexpr std::size_t enough_steps = 64;
    const auto& families = request.model.column_families;
    const std::size_t size = std::min(request.sequences.numbers.size(), enough_steps * families.size());
    for (std::size_t i = 0; i < size && !large_angle_; ++i) {
        const double value = request.sequences.numbers[i];
        if (families[i % families.size()] == hmm::ColumnFamily::von_mises &&
            std::abs(value) > 4 * std::numbers::pi)
            large_angle_ = value;
    }
}

void Doubts::notice(Call& call) const {
    if (large_angle_) {
        call.notice_once("angles in degrees",
                         concat("the angle ", *large_angle_, " of a von_mises column was read as radians"),
                         "For degrees, pass radians(angle).");
    }
    if (exhausted_max_iter_) {
        call.notice_once(
            "max_iter",
            concat("training stopped at max_iter (", *exhausted_max_iter_, ") without converging"),
            "Raise the option max_iter.");
    }
    if (collapsed_models_ == 0) return;
    call.notice_count("models with a state on repeated values or a few points", collapsed_models_,
                      concat(collapsed_models_, collapsed_models_ == 1 ? " model has" : " models have",
                             " a state whose variance has collapsed onto repeated values or a few points"),
                      "hmm_states marks it with is_floored. The option min_variance sets the least variance "
                      "that a state can have.");
}

}  // namespace shoal::pg
