// The aggregates hmm_fit, hmm_baum_welch, hmm_fit_labeled, hmm_counts and hmm_update. Their transition
// functions only collect the rows, and the final function does the work or hands it to ShoalBatch.
#include "pg/functions/hmm/training_data.hpp"
#include "pg/output/values.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/call.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

// These are positions among the arguments of a transition function, the first of which is its state.
constexpr int obs_argument = 1;
constexpr int basis_argument = 2;
constexpr int options_argument = 3;

// What training is based on, as the aggregate's second argument gives it.
enum class Basis { initial_model, state_count, labels, counted_model };

enum class RowHolds { sequence, step };

bool has_model(Basis basis) {
    return basis == Basis::initial_model || basis == Basis::counted_model;
}

const char* model_name(Basis basis) {
    return basis == Basis::initial_model ? "init" : "model";
}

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

NullableDatum options_of(FunctionCallInfo fcinfo) {
    return PG_NARGS() > options_argument ? fcinfo->args[options_argument] : null_datum;
}

// Returns the type of one number or symbol.
Oid value_type(FunctionCallInfo fcinfo, RowHolds holds) {
    if (holds == RowHolds::sequence) return element_type_of(fcinfo, obs_argument, "obs");
    const Oid type = CallSite(fcinfo->flinfo).argument_type(obs_argument);
    const Oid element = server([&] { return get_base_element_type(type); });
    return element != InvalidOid ? element : type;
}

// ARRAY[temp, co2] is a sequence of two steps, but its writer most likely meant one step of two dimensions.
void notice_columns_as_steps(Call& call, FunctionCallInfo fcinfo) {
    const Aggref* aggregate = AggGetAggref(fcinfo);
    if (aggregate == nullptr) return;
    Node* obs = reinterpret_cast<Node*>(linitial_node(TargetEntry, aggregate->args)->expr);
    if (IsA(obs, ArrayCoerceExpr)) obs = reinterpret_cast<Node*>(castNode(ArrayCoerceExpr, obs)->arg);
    if (!IsA(obs, ArrayExpr)) return;
    const List* elements = castNode(ArrayExpr, obs)->elements;
    int columns = 0;
    for (int i = 0; i < list_length(elements); ++i)
        columns +=
            server([&] { return contain_var_clause(static_cast<Node*>(list_nth(elements, i))); }) ? 1 : 0;
    if (columns < 2) return;
    call.notice_once(
        "columns as steps",
        concat(call.name(), " takes each row's ARRAY[...] as a whole sequence, whose steps are the columns"),
        "If each row is one step, use hmm_fit(ARRAY[...], ... ORDER BY ...).");
}

// Most types are symbols by default, but many different values of these types are most likely amounts.
void notice_amounts_as_symbols(Call& call, const hmm::TrainingRequest& request, Oid type) {
    constexpr std::size_t usual_symbols = 12;
    const std::size_t symbols = request.model.symbols.size();
    if (request.options.emission || request.options.symbols || symbols <= usual_symbols) return;
    const auto notice = [&](std::string_view values, const char* hint) {
        call.notice_once(
            "amounts as symbols",
            concat(call.name(), " takes the ", symbols, " different ", values, " as symbols, in no order"),
            hint);
    };
    const ValueText value(type, "obs");
    if (is_integer_type(value.base_type())) {
        notice("integers",
               "Set the option emission to poisson for counts, to gaussian for measurements, or to "
               "categorical for symbols.");
    }
    if (value.base_type() == INTERVALOID) notice("intervals", "For durations, pass extract(epoch FROM obs).");
    if (value.base_type() == MONEYOID) notice("sums of money", "For amounts, cast them to numeric.");
    if (value.base_type() == RECORDOID) notice("rows", "For several numbers a step, write ARRAY[a, b].");
}

// Returns true under GROUP BY and in a window, where one call trains many models.
bool has_many_groups(FunctionCallInfo fcinfo) {
    return !IsA(fcinfo->context, AggState) || castNode(AggState, fcinfo->context)->aggstrategy != AGG_PLAIN;
}

NullableDatum trained_model(Call& call, const hmm::TrainingResult& trained,
                            const hmm::TrainingOptions& options, Doubts doubts = {}) {
    doubts.add(trained, options);
    doubts.notice(call);
    return not_null(model_datum(trained.model));
}

TrainingReader reader_for(FunctionCallInfo fcinfo, Basis basis, RowHolds holds) {
    hmm::TrainingOptions options = read_training_options(options_of(fcinfo));
    const NullableDatum given = fcinfo->args[basis_argument];
    if (has_model(basis))
        return {std::move(options), read_model(text_view(required(given, model_name(basis))))};
    return {std::move(options), value_type(fcinfo, holds),
            basis == Basis::state_count ? read_count(given, "n_states", 1) : 0};
}

// The sequences of one group.
class TrainingRows {
public:
    TrainingRows(FunctionCallInfo fcinfo, Basis basis, RowHolds holds = RowHolds::sequence)
        : basis_(basis),
          holds_(holds),
          type_(CallSite(fcinfo->flinfo).argument_type(obs_argument)),
          is_array_(server([&] { return type_is_array_domain(type_); })),
          reader_(reader_for(fcinfo, basis, holds)),
          first_basis_(fcinfo->args[basis_argument].value) {}

    void add(FunctionCallInfo fcinfo) {
        const auto start = std::chrono::steady_clock::now();
        read_row(fcinfo);
        read_time_ += std::chrono::steady_clock::now() - start;
    }

    // This leaves the rows as they are, because a window frame may add more and ask again.
    NullableDatum result(FunctionCallInfo fcinfo) {
        if (!has_a_sequence_) return null_datum;
        Call call(fcinfo);
        call.count_rows(rows_);
        const TrainingData& data = reader_.finish();
        const hmm::TrainingRequest request = data.request();
        if (holds_ == RowHolds::sequence && (basis_ == Basis::initial_model || basis_ == Basis::state_count))
            notice_columns_as_steps(call, fcinfo);
        if (holds_ == RowHolds::step && basis_ == Basis::state_count)
            notice_amounts_as_symbols(call, request, type_);
        if (is_finished_in_batch(fcinfo)) return not_null(PointerGetDatum(&data));

        current_statement(fcinfo->flinfo->fn_mcxt).usage.read_time += std::exchange(read_time_, {});
        if (basis_ == Basis::counted_model) {
            const Vector<double> counts = call.run(hmm::CountsRequest{request.model, request.sequences});
            return to_datum(counts, in_current_context);
        }
        Doubts doubts;
        doubts.add(request);
        try {
            return trained_model(call, call.run(request), request.options, doubts);
        } catch (const Error& error) {
            // As in a batch, observations that allow no model must not cost the other groups theirs.
            if (error.state != sqlstate::data_exception || !has_many_groups(fcinfo)) throw;
            notice_untrained(call, "group", 1, error);
            return null_datum;
        }
    }

private:
    void read_row(FunctionCallInfo fcinfo) {
        const std::size_t row = rows_++;
        check_row_count(rows_);
        const NullableDatum basis = fcinfo->args[basis_argument];
        same_options_.check(options_of(fcinfo), row);
        if (has_model(basis_)) same_model_.check(basis, row);
        if (basis_ == Basis::state_count &&
            (basis.isnull || DatumGetInt32(basis.value) != DatumGetInt32(first_basis_)))
            GroupSetting::reject_change("n_states", row);
        const NullableDatum obs = fcinfo->args[obs_argument];
        holds_ == RowHolds::step ? reader_.add_step(obs, type_, is_array_, row)
                                 : reader_.add_sequence(obs, row);
        if (obs.isnull) return;
        has_a_sequence_ = true;
        if (basis_ == Basis::labels) reader_.add_labels(basis, row);
    }

    Basis basis_;
    RowHolds holds_;
    Oid type_;  // These two describe obs.
    bool is_array_;
    TrainingReader reader_;
    Datum first_basis_;  // Only a number of states is read from this.
    GroupSetting same_options_{"options", json_of};
    GroupSetting same_model_{model_name(basis_), text_view};
    std::size_t rows_ = 0;
    bool has_a_sequence_ = false;
    Usage::Duration read_time_{};
};

// The sum of one group's arrays of counts.
class CountRows {
public:
    explicit CountRows(FunctionCallInfo fcinfo)
        : options_(read_training_options(options_of(fcinfo))),
          model_(adapt_to_options(read_model(text_view(required(fcinfo->args[basis_argument], "model"))),
                                  options_)) {}

    void add(FunctionCallInfo fcinfo) {
        const std::size_t row = rows_++;
        same_options_.check(options_of(fcinfo), row);
        same_model_.check(fcinfo->args[basis_argument], row);
        if (PG_ARGISNULL(obs_argument)) return;
        const hmm::Tensor counts = read_tensor(PG_GETARG_DATUM(obs_argument), "counts");
        const std::size_t size = hmm::counts_size(model_);
        if (counts.shape != hmm::Shape{size}) {
            throw Error(sqlstate::array_subscript_error,
                        concat(place_text("counts", nullptr, 0, row), " must be a list of ", size,
                               " numbers for this model"),
                        "Pass hmm_counts and hmm_update the same model.");
        }
        sums_.resize(size, 0);
        for_each_on_backend(0, size, [&](std::size_t i) { sums_[i] += counts.values[i]; });
    }

    NullableDatum result(FunctionCallInfo fcinfo) const {
        if (sums_.empty()) return null_datum;
        Call call(fcinfo);
        call.count_rows(rows_);
        return trained_model(call, call.run_on_cpu(hmm::UpdateRequest{model_, sums_, options_}), options_);
    }

private:
    hmm::TrainingOptions options_;
    hmm::Model model_;
    GroupSetting same_options_{"options", json_of};
    GroupSetting same_model_{"model", text_view};
    std::size_t rows_ = 0;
    Vector<double> sums_;
};

MemoryContext aggregate_context(FunctionCallInfo fcinfo) {
    MemoryContext context = nullptr;
    if (AggCheckCallContext(fcinfo, &context) != 0) return context;
    throw Error(sqlstate::feature_not_supported, "this function can only be called by its aggregate");
}

template <class State, class... Arguments>
Datum add_row(FunctionCallInfo fcinfo, Arguments... arguments) {
    MemoryContext context = aggregate_context(fcinfo);
    if (PG_ARGISNULL(0)) apply_memory_limit();
    State& rows = PG_ARGISNULL(0) ? create_in(context, [&] { return State(fcinfo, arguments...); })
                                  : *reinterpret_cast<State*>(PG_GETARG_POINTER(0));
    rows.add(fcinfo);
    PG_RETURN_POINTER(&rows);
}

template <class State>
Datum final_result(FunctionCallInfo fcinfo) {
    aggregate_context(fcinfo);
    return returned(fcinfo, reinterpret_cast<State*>(PG_GETARG_POINTER(0))->result(fcinfo));
}

}  // namespace

SHOAL_FUNCTION(hmm_add_row_with_init) {
    return add_row<TrainingRows>(fcinfo, Basis::initial_model);
}

SHOAL_FUNCTION(hmm_add_row_with_states) {
    return add_row<TrainingRows>(fcinfo, Basis::state_count);
}

SHOAL_FUNCTION(hmm_add_step_with_init) {
    return add_row<TrainingRows>(fcinfo, Basis::initial_model, RowHolds::step);
}

SHOAL_FUNCTION(hmm_add_step_with_states) {
    return add_row<TrainingRows>(fcinfo, Basis::state_count, RowHolds::step);
}

SHOAL_FUNCTION(hmm_add_row_with_labels) {
    return add_row<TrainingRows>(fcinfo, Basis::labels);
}

SHOAL_FUNCTION(hmm_add_row_to_count) {
    return add_row<TrainingRows>(fcinfo, Basis::counted_model);
}

SHOAL_FUNCTION(hmm_train) {
    return final_result<TrainingRows>(fcinfo);
}

SHOAL_FUNCTION(hmm_add_counts) {
    return add_row<CountRows>(fcinfo);
}

SHOAL_FUNCTION(hmm_update) {
    return final_result<CountRows>(fcinfo);
}

}  // namespace shoal::pg
