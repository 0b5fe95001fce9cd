// The functions that take or return one sequence for each row.
#include "pg/functions/hmm/model_cache.hpp"
#include "pg/functions/hmm/sequence_batch.hpp"
#include "pg/output/result.hpp"
#include "pg/server/array.hpp"
#include "pg/server/call.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

using hmm::Task;

// The arguments are obs, and a model or its three arrays. The engine writes straight into the result.
Datum answer_row(FunctionCallInfo fcinfo, Task task) {
    Call call(fcinfo);
    LoadedModel& model = model_argument(fcinfo, 1, PG_NARGS() - 1);
    hmm::SequenceStore store;
    const hmm::Sequences sequence = model.reader.only_sequence(array_of(PG_GETARG_DATUM(0)), store);
    call.count_rows(1);

    const std::size_t states = model.model().states;
    ArrayType* result = allocate_result(task, sequence.steps(), states);
    hmm::StepOutputs outputs;
    if (task == Task::path) {
        outputs.path = {elements_of<std::int32_t>(result), sequence.steps()};
    } else if (task != Task::likelihood) {
        outputs.probabilities = {elements_of<double>(result), sequence.steps() * states};
    }
    const double log_likelihood =
        call.run(hmm::InferenceRequest{task, *model.prepared, sequence, outputs}).log_likelihoods[0];
    if (task == Task::likelihood) PG_RETURN_FLOAT8(log_likelihood);
    if (log_likelihood == -infinity) PG_RETURN_NULL();
    PG_RETURN_ARRAYTYPE_P(result);
}

void check_state(std::int32_t state, std::size_t states, FunctionRef<std::string()> place) {
    if (state >= 1 && static_cast<std::size_t>(state) <= states) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat(place(), " is ", state, ", but the model's states are 1 to ", states));
}

// Reads a path and checks its states. NULL elements become 0, if they are allowed.
Vector<std::int32_t> read_path(Datum path, std::size_t states, bool allow_nulls) {
    ArrayType* array = array_of(path);
    require_list(array, "path");
    Vector<std::int32_t> result(size_of(array));
    for_elements(array, [&](std::size_t position, NullableDatum element) {
        if (element.isnull && !allow_nulls) required(element, place_text("path", array, position, {}));
        const std::int32_t state = result[position] = element.isnull ? 0 : DatumGetInt32(element.value);
        if (!element.isnull)
            check_state(state, states, [&] { return place_text("path", array, position, {}); });
    });
    return result;
}

// Returns the bytes that the shortest of these names takes in an array, or 0 if there is none.
std::size_t least_element_bytes(const hmm::Names& names) {
    if (names.empty()) return 0;
    std::size_t shortest = names[0].size();
    for (std::size_t i = 1; i < names.size(); ++i) shortest = std::min(shortest, names[i].size());
    return text_element_bytes(shortest);
}

// The state counts from 0. One without a name is known by its number.
std::string state_name(const hmm::Model& model, std::size_t state) {
    return model.state_names.empty() ? to_text(state + 1) : std::string(from_utf8(model.state_names[state]));
}

// An empty matrix gives NULLs.
ResultColumn matrix_rows(std::span<const double> matrix, std::size_t rows) {
    return [=](std::size_t row) {
        return only_if(!matrix.empty(), matrix.subspan(row * (matrix.size() / rows), matrix.size() / rows));
    };
}

}  // namespace

SHOAL_FUNCTION(hmm_viterbi) {
    return answer_row(fcinfo, Task::path);
}

SHOAL_FUNCTION(hmm_forward) {
    return answer_row(fcinfo, Task::likelihood);
}

SHOAL_FUNCTION(hmm_posterior) {
    return answer_row(fcinfo, Task::posterior);
}

SHOAL_FUNCTION(hmm_filter) {
    return answer_row(fcinfo, Task::filter);
}

SHOAL_FUNCTION(hmm_advance) {
    Call call(fcinfo);
    LoadedModel& model = model_argument(fcinfo, 1);
    hmm::SequenceStore store;
    const hmm::Sequences sequence = model.reader.only_sequence(array_of(PG_GETARG_DATUM(0)), store);
    call.count_rows(1);
    const std::optional<hmm::Model> advanced = call.run(hmm::AdvanceRequest{*model.prepared, sequence});
    if (!advanced) PG_RETURN_NULL();
    return model_datum(*advanced);
}

SHOAL_FUNCTION(hmm_forecast) {
    const Call call(fcinfo);
    const hmm::ForecastRequest request{model_argument(fcinfo, 0).model(),
                                       read_count(fcinfo->args[1], "steps", 0)};
    const hmm::ForecastResult forecast = call.run_on_cpu(request);
    return return_rows(
        fcinfo,
        {request.steps,
         {[](std::size_t step) { return step + 1; }, matrix_rows(forecast.state_probabilities, request.steps),
          matrix_rows(forecast.means, request.steps), matrix_rows(forecast.variances, request.steps),
          matrix_rows(forecast.symbol_probabilities, request.steps)}});
}

SHOAL_FUNCTION(hmm_states) {
    const Call call(fcinfo);
    const hmm::Model& model = model_argument(fcinfo, 0).model();
    const hmm::StateDescriptions states = call.run_on_cpu(hmm::StatesRequest{model});
    hmm::Names names;
    for (std::size_t state = 0; state < model.states; ++state) names.push_back(state_name(model, state));
    return return_rows(
        fcinfo,
        {model.states,
         {[](std::size_t state) { return state + 1; }, [&](std::size_t state) { return names[state]; },
          [&](std::size_t state) { return states.shares[state]; },
          [&](std::size_t state) { return states.durations[state]; }, matrix_rows(states.means, model.states),
          matrix_rows(states.variances, model.states),
          [&](std::size_t state) { return std::ranges::binary_search(model.floored_states, state); }}});
}

SHOAL_FUNCTION(hmm_path_log_prob) {
    const Call call(fcinfo);
    LoadedModel& model = model_argument(fcinfo, 1);
    hmm::SequenceStore store;
    const hmm::Sequences sequence = model.reader.only_sequence(array_of(PG_GETARG_DATUM(0)), store);
    const Vector<std::int32_t> path = read_path(PG_GETARG_DATUM(2), model.model().states, false);
    if (path.size() != sequence.steps()) {
        throw Error(sqlstate::array_subscript_error,
                    concat("path has length ", path.size(), ", but obs has length ", sequence.steps()));
    }
    PG_RETURN_FLOAT8(call.run_on_cpu(hmm::PathScoreRequest{*model.prepared, sequence, path}));
}

SHOAL_FUNCTION(hmm_state_name) {
    apply_memory_limit();
    const hmm::Model& model = model_argument(fcinfo, 1).model();
    const std::int32_t state = PG_GETARG_INT32(0);
    check_state(state, model.states, [] { return std::string("state"); });
    return text_datum(state_name(model, state - 1));
}

SHOAL_FUNCTION(hmm_state_names) {
    const Call call(fcinfo);
    const hmm::Model& model = model_argument(fcinfo, 1).model();
    const Vector<std::int32_t> path = read_path(PG_GETARG_DATUM(0), model.states, true);
    if (model.state_names.empty())
        PG_RETURN_ARRAYTYPE_P(name_array(hmm::Names::counting(model.states), path));
    PG_RETURN_ARRAYTYPE_P(name_array(model.state_names, path));
}

SHOAL_FUNCTION(hmm_segments) {
    ArrayType* array = array_of(PG_GETARG_DATUM(0));
    require_list(array, "path");
    const NumberArray path(PointerGetDatum(array));
    const std::int32_t* next_state =
        elements_of<std::int32_t>(array);  // NULLs take no room among the elements.
    struct Segment {
        std::int32_t state;
        bool is_null;
        std::size_t end;
    };
    Vector<Segment> segments;
    for (std::size_t first = 0, end = 0; first < path.size(); first = end) {
        const bool is_null = path.is_null(first);
        const std::int32_t state = is_null ? 0 : *next_state;
        for (; end < path.size() && path.is_null(end) == is_null && (is_null || *next_state == state);
             ++end) {
            if (!is_null) ++next_state;
        }
        segments.push_back({state, is_null, end});
        check_for_interrupts();
    }
    return return_rows(fcinfo,
                       {segments.size(),
                        {[&](std::size_t i) { return only_if(!segments[i].is_null, segments[i].state); },
                         [&](std::size_t i) { return i == 0 ? 1 : segments[i - 1].end + 1; },
                         [&](std::size_t i) { return segments[i].end; }}});
}

SHOAL_FUNCTION(hmm_sample) {
    const Call call(fcinfo);
    const hmm::Model& model = model_argument(fcinfo, 0).model();
    const std::size_t steps = read_count(fcinfo->args[1], "steps", 0);
    const hmm::ObservationKind kind = hmm::traits_of(model.family).observations;
    const bool has_symbols = kind == hmm::ObservationKind::symbol;
    const std::size_t n = kind == hmm::ObservationKind::log_likelihoods ? 0 : model.dimensions;
    // The row is formed by copying its arrays, so it takes their memory twice.
    const std::size_t least_bytes =
        steps * (sizeof(std::int32_t) + n * sizeof(double) + least_element_bytes(model.symbols));
    check_result_bytes(least_bytes);
    require_host_memory(2 * least_bytes);

    ArrayType* path = allocate_array(INT4OID, sizeof(std::int32_t), {steps});
    ArrayType* numbers = n == 1 ? allocate_array(FLOAT8OID, sizeof(double), {steps})
                                : allocate_array(FLOAT8OID, sizeof(double), {steps, n});
    Vector<std::int32_t> codes(has_symbols ? steps : 0);
    const hmm::SampleRequest request{.model = model,
                                     .seed = PG_GETARG_INT64(2),
                                     .path = {elements_of<std::int32_t>(path), steps},
                                     .codes = codes,
                                     .numbers = {elements_of<double>(numbers), steps * n}};
    call.run_on_cpu(request);
    ArrayType* symbols = name_array(model.symbols, std::exchange(codes, {}));

    const std::size_t bytes = std::size_t{VARSIZE(path)} + VARSIZE(symbols) + VARSIZE(numbers);
    check_result_bytes(bytes);
    require_host_memory(bytes);
    return result_record(fcinfo, {not_null(PointerGetDatum(path)),
                                  {PointerGetDatum(symbols), !has_symbols},
                                  {PointerGetDatum(numbers), n == 0}});
}

}  // namespace shoal::pg
