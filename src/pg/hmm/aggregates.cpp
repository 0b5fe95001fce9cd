// The aggregates hmm_baum_welch and hmm_fit_labeled. Their transition functions only collect the rows, and
// the final function trains.
#include "pg/hmm/model_values.hpp"
#include "pg/hmm/observations.hpp"
#include "pg/hmm/training_options.hpp"
#include "pg/input/number_array.hpp"
#include "pg/server/call.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "utils/fmgrprotos.h"
}

namespace shoal::pg {
namespace {

using hmm::Family;

// These are positions among the arguments of a transition function, the first of which is its state.
constexpr int obs_argument = 1;
constexpr int basis_argument = 2;
constexpr int options_argument = 3;

// What training is based on, as the aggregate's second argument gives it.
enum class Basis { initial_model, state_count, labels };

// An argument that must be the same in every row of a group. Values that are stored differently are compared
// by their canonical form.
class GroupSetting {
public:
    using Canonical = std::string_view (*)(Datum);

    GroupSetting(const char* name, Canonical canonical) : name_(name), canonical_(canonical) {}

    void check(NullableDatum value, std::size_t row) {
        const std::string_view identity = value.isnull ? "" : identity_of(value.value);
        if (row > 0 && identity == view_of(identity_)) return;
        const std::string_view content = value.isnull ? "" : canonical_(value.value);
        if (row == 0) content_.assign(content.begin(), content.end());
        if (content != view_of(content_)) reject_change(name_, row);
        identity_.assign(identity.begin(), identity.end());
    }

    [[noreturn]] static void reject_change(std::string_view name, std::size_t row) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat(name, " changes, in row ", row + 1, " of the group"),
                    "It must be the same throughout a group. Add what it depends on to GROUP BY.");
    }

private:
    static std::string_view view_of(const Vector<char>& bytes) { return {bytes.data(), bytes.size()}; }

    const char* name_;
    Canonical canonical_;
    Vector<char> identity_;
    Vector<char> content_;
};

std::string_view json_of(Datum jsonb) {
    return server([&] { return DatumGetCString(DirectFunctionCall1(jsonb_out, jsonb)); });
}

NullableDatum options_of(FunctionCallInfo fcinfo) {
    return PG_NARGS() > options_argument ? fcinfo->args[options_argument] : null_datum;
}

// Returns the initial model, or else what is known of the model before any row is read.
hmm::Model outline(FunctionCallInfo fcinfo, Basis basis, const hmm::TrainingOptions& options) {
    hmm::Model model;
    if (basis == Basis::initial_model) {
        model = read_model(text_view(required(fcinfo->args[basis_argument], "init")));
        const Family asked = options.family(model.family);
        const bool is_same =
            asked == model.family || (asked == Family::full_gaussian && model.means.size() == model.states);
        if (!is_same) {
            throw Error(sqlstate::invalid_parameter_value,
                        "the options \"emission\" and \"covariance\" must agree with init",
                        "Leave them out: the initial model decides both.");
        }
    } else {
        const ValueText elements(element_type_of(fcinfo, obs_argument, "obs"), "obs");
        const bool is_measured = is_number_type(elements.base_type()) && !elements.is_integer();
        model.family = options.family(is_measured ? Family::diagonal_gaussian : Family::categorical);
    }
    if (basis == Basis::state_count) {
        model.states = read_count(fcinfo->args[basis_argument], "n_states", 1);
        hmm::check_size(model.family, model.states, 1);
    }
    model.unknown_is_missing = options.unknown_is_missing.value_or(model.unknown_is_missing);
    return model;
}

class TrainingRows {
public:
    TrainingRows(FunctionCallInfo fcinfo, Basis basis)
        : basis_(basis),
          options_(read_training_options(options_of(fcinfo))),
          outline_(outline(fcinfo, basis, options_)),
          init_(basis == Basis::initial_model ? prepare_model(std::exchange(outline_, {})) : nullptr),
          reader_(init_ ? ObservationReader(*init_) : ObservationReader(outline_.family)) {}

    void add(FunctionCallInfo fcinfo) {
        const auto start = std::chrono::steady_clock::now();
        read_row(fcinfo);
        read_time_ += std::chrono::steady_clock::now() - start;
    }

    // This leaves the rows as they are, because a window frame may add more and train again.
    NullableDatum train(FunctionCallInfo fcinfo) {
        if (!has_a_sequence_) return null_datum;
        Call call(fcinfo);
        call.count_rows(sequences_.view().count());
        current_statement(fcinfo->flinfo->fn_mcxt).usage.read_time += std::exchange(read_time_, {});
        if (basis_ != Basis::initial_model) {
            reader_.vocabulary().sort(sequences_.codes);
            outline_.symbols = reader_.vocabulary().names();
            outline_.dimensions = reader_.dimensions();
        }
        if (basis_ == Basis::labels) {
            label_names_.sort(labels_);
            outline_.state_names = label_names_.names();
            outline_.states = outline_.state_names.size();
        }
        const hmm::TrainingRequest request{init_ ? init_->model() : outline_, sequences_.view(), options_,
                                           labels_};
        const hmm::Model model =
            call.run(hmm::estimate(request), [&](auto& device) { return hmm::solve(device, request); });
        if (!model.fit->converged) {
            call.notice_once(
                "max_iter",
                concat("training stopped at max_iter (", options_.max_iter, ") without converging"),
                "Raise the option max_iter, or train on from the result.");
        }
        return not_null(model_datum(model));
    }

private:
    // A NULL sequence is kept as an empty one, so that sequences are numbered as rows are.
    void read_row(FunctionCallInfo fcinfo) {
        const std::size_t row = sequences_.view().count();
        check_row_count(row + 1);
        const NullableDatum basis = fcinfo->args[basis_argument];
        same_options_.check(options_of(fcinfo), row);
        if (basis_ == Basis::initial_model) same_init_.check(basis, row);
        if (basis_ == Basis::state_count &&
            (basis.isnull || DatumGetInt32(basis.value) != static_cast<int>(outline_.states))) {
            GroupSetting::reject_change("n_states", row);
        }
        if (PG_ARGISNULL(obs_argument)) return sequences_.close(0);
        has_a_sequence_ = true;
        reader_.add_sequence(array_of(PG_GETARG_DATUM(obs_argument)), row, sequences_);
        if (basis_ == Basis::labels) add_labels(basis, row);
    }

    void add_labels(NullableDatum labels, std::size_t row) {
        const auto name = [&] { return place_text("labels", nullptr, 0, row); };
        if (labels.isnull) required(labels, name());
        ArrayType* array = array_of(labels.value);
        if (ARR_NDIM(array) > 1) require_list(array, name());
        const std::size_t steps = sequences_.view().length(row);
        if (size_of(array) != steps) {
            throw Error(sqlstate::array_subscript_error,
                        concat(name(), " has length ", size_of(array), ", but obs has length ", steps));
        }
        label_names_.set_type(ARR_ELEMTYPE(array));
        for_elements(array, [&](std::size_t position, NullableDatum label) {
            if (label.isnull) required(label, place_text("labels", array, position, row));
            labels_.push_back(label_names_.code_of(label.value));
        });
        hmm::check_size(outline_.family, label_names_.names().size(), 1);
    }

    Basis basis_;
    hmm::TrainingOptions options_;
    hmm::Model outline_;  // the family, sizes and names of a model that is trained without init
    SharedPreparedModel init_;
    ObservationReader reader_;
    GroupSetting same_options_{"options", json_of};
    GroupSetting same_init_{"init", text_view};
    hmm::SequenceStore sequences_;
    bool has_a_sequence_ = false;
    Vocabulary label_names_{"labels"};
    Vector<std::int32_t> labels_;
    Usage::Duration read_time_{};
};

MemoryContext aggregate_context(FunctionCallInfo fcinfo) {
    MemoryContext context = nullptr;
    if (AggCheckCallContext(fcinfo, &context) != 0) return context;
    throw Error(sqlstate::feature_not_supported, "this function can only be called by its aggregate");
}

Datum add_row(FunctionCallInfo fcinfo, Basis basis) {
    MemoryContext context = aggregate_context(fcinfo);
    if (PG_ARGISNULL(0)) apply_memory_limit();
    TrainingRows& rows = PG_ARGISNULL(0) ? create_in(context, [&] { return TrainingRows(fcinfo, basis); })
                                         : *reinterpret_cast<TrainingRows*>(PG_GETARG_POINTER(0));
    rows.add(fcinfo);
    PG_RETURN_POINTER(&rows);
}

}  // namespace

SHOAL_FUNCTION(hmm_add_row_with_init) {
    return add_row(fcinfo, Basis::initial_model);
}

SHOAL_FUNCTION(hmm_add_row_with_states) {
    return add_row(fcinfo, Basis::state_count);
}

SHOAL_FUNCTION(hmm_add_row_with_labels) {
    return add_row(fcinfo, Basis::labels);
}

SHOAL_FUNCTION(hmm_train) {
    aggregate_context(fcinfo);
    return returned(fcinfo, reinterpret_cast<TrainingRows*>(PG_GETARG_POINTER(0))->train(fcinfo));
}

}  // namespace shoal::pg
