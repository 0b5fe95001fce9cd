// The functions that take or give one sequence a row.
#include "hmm/sample.hpp"
#include "pg/hmm/answers.hpp"
#include "pg/hmm/model_cache.hpp"
#include "pg/input/number_array.hpp"
#include "pg/server/result_rows.hpp"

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
    hmm::Outputs outputs;
    if (task == Task::path) {
        outputs.path = {elements_of<std::int32_t>(result), sequence.steps()};
    } else if (task != Task::likelihood) {
        outputs.probabilities = {elements_of<double>(result), sequence.steps() * states};
    }
    const double log_likelihood = run_query(call, {task, *model.prepared, sequence, outputs})[0];
    if (task == Task::likelihood) PG_RETURN_FLOAT8(log_likelihood);
    if (log_likelihood == -infinity) PG_RETURN_NULL();
    PG_RETURN_ARRAYTYPE_P(result);
}

// NULL elements become 0, if they are allowed.
Vector<std::int32_t> read_path(Datum path, std::size_t states, bool allow_nulls) {
    ArrayType* array = array_of(path);
    require_list(array, "path");
    Vector<std::int32_t> result(size_of(array));
    for_elements(array, [&](std::size_t position, NullableDatum element) {
        if (element.isnull && !allow_nulls) required(element, place_text("path", array, position, {}));
        const std::int32_t state = result[position] = element.isnull ? 0 : DatumGetInt32(element.value);
        if (element.isnull || (state >= 1 && static_cast<std::size_t>(state) <= states)) return;
        throw Error(sqlstate::invalid_parameter_value,
                    concat(place_text("path", array, position, {}), " is ", state,
                           ", but the model's states are 1 to ", states));
    });
    return result;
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
    double result = 0;
    call.run_on_cpu(2e-8 * static_cast<double>(path.size() + sequence.numbers.size()), [&](Cpu& cpu) {
        result = hmm::path_log_probability(cpu, *model.prepared, sequence, path);
    });
    PG_RETURN_FLOAT8(result);
}

SHOAL_FUNCTION(hmm_state_names) {
    const Call call(fcinfo);
    const hmm::Model& model = model_argument(fcinfo, 1).model();
    const Vector<std::int32_t> path = read_path(PG_GETARG_DATUM(0), model.states, true);
    hmm::Names numbers;
    while (model.state_names.empty() && numbers.size() < model.states)
        numbers.push_back(to_text(numbers.size() + 1));
    return name_array(numbers.empty() ? model.state_names : numbers, path.size(), [&](std::size_t step) {
        return path[step] == 0 ? std::nullopt : std::optional<std::size_t>(path[step] - 1);
    });
}

SHOAL_FUNCTION(hmm_segments) {
    ArrayType* array = array_of(PG_GETARG_DATUM(0));
    require_list(array, "path");
    const NumberArray path(PointerGetDatum(array));
    const std::int32_t* next_state = elements_of<std::int32_t>(array);  // NULLs take no room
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
    return_rows(fcinfo, segments.size(), [&](std::size_t row, RowBuilder& builder) {
        const Segment& segment = segments[row];
        builder.add({{Int32GetDatum(segment.state), segment.is_null},
                     Int32GetDatum(row == 0 ? 1 : segments[row - 1].end + 1),
                     Int32GetDatum(segment.end)});
    });
    return Datum{0};
}

SHOAL_FUNCTION(hmm_sample) {
    const Call call(fcinfo);
    const hmm::Model& model = model_argument(fcinfo, 0).model();
    const std::size_t steps = read_count(fcinfo->args[1], "steps", 0);
    const std::int64_t seed = PG_GETARG_INT64(2);
    const std::size_t n = model.family == hmm::Family::scores ? 0 : model.dimensions;
    ArrayType* path = allocate_array(INT4OID, sizeof(std::int32_t), {steps});
    ArrayType* numbers = n == 1 ? allocate_array(FLOAT8OID, sizeof(double), {steps})
                                : allocate_array(FLOAT8OID, sizeof(double), {steps, n});
    Vector<std::int32_t> codes(model.symbols.empty() ? 0 : steps);
    const hmm::Sample sample{
        {elements_of<std::int32_t>(path), steps}, codes, {elements_of<double>(numbers), steps * n}};
    call.run_on_cpu(5e-8 * static_cast<double>(steps * (1 + n)),
                    [&](Cpu& cpu) { hmm::draw_sample(cpu.job(), model, seed, sample); });
    const auto symbol_at = [&](std::size_t step) { return std::optional<std::size_t>(codes[step] - 1); };
    return result_record(
        fcinfo, {not_null(PointerGetDatum(path)),
                 model.symbols.empty() ? null_datum : not_null(name_array(model.symbols, steps, symbol_at)),
                 n == 0 ? null_datum : not_null(PointerGetDatum(numbers))});
}

}  // namespace shoal::pg
