// Trains many models side by side: one for each row of hmm_baum_welch_batch, or for each group of hmm_fit and
// hmm_baum_welch. Every argument may differ between them.
#include "pg/functions/hmm/training_data.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

class BatchTraining : public WindowFunction {
public:
    // Messages call a row by the noun.
    explicit BatchTraining(const char* noun) : noun_(noun) {}

    Scope scope() const override { return Scope::rows; }

    // Takes as many rows as fit comfortably in memory, with their models.
    WindowResult solve(Call& call, Rows& rows) override {
        const std::size_t room = std::min(host_budget().available() / 4, std::size_t{512} << 20);
        std::size_t bytes_to_come = 0;
        Vector<TrainingData> inputs;
        Vector<Index> input_of_row;
        const std::size_t solved = rows.take_fitting(room, [&](const Block& block, std::size_t i) {
            std::optional<TrainingData> input = read_row(block, i, rows.number(block.first + i));
            input_of_row.push_back(input ? static_cast<Index>(inputs.size()) : no_index);
            return bytes_to_come += input ? result_bytes(inputs.emplace_back(std::move(*input))) : 0;
        });

        Vector<hmm::TrainingRequest> requests;
        requests.reserve(inputs.size());
        for (const TrainingData& input : inputs) requests.push_back(input.request());
        const auto results = share(call.run(hmm::BatchTrainingRequest{requests}));
        raise_notices(call, requests, *results);
        return {solved, [results, input_of_row = std::move(input_of_row)](std::size_t row) {
                    const Index input = input_of_row[row];
                    const auto* trained =
                        input == no_index ? nullptr : std::get_if<hmm::TrainingResult>(&(*results)[input]);
                    return trained != nullptr ? std::optional(model_bytes(trained->model)) : std::nullopt;
                }};
    }

private:
    virtual std::optional<TrainingData> read_row(const Block& block, std::size_t i,
                                                 std::size_t row_number) const = 0;

    static std::size_t result_bytes(const TrainingData& input) {
        constexpr std::size_t bytes_per_model = 1024;
        const hmm::Model& model = input.basis->model();
        return bytes_per_model + model.symbols.text_bytes() + hmm::counts_size(model) * sizeof(double);
    }

    void raise_notices(Call& call, std::span<const hmm::TrainingRequest> requests,
                       const hmm::BatchTrainingResult& results) const {
        const Error* first_failure = nullptr;
        std::size_t failures = 0;
        Doubts doubts;
        for_each_on_backend(0, results.size(), [&](std::size_t i) {
            doubts.add(requests[i]);
            if (const auto* trained = std::get_if<hmm::TrainingResult>(&results[i])) {
                doubts.add(*trained, requests[i].options);
            } else if (failures++ == 0) {
                first_failure = &std::get<Error>(results[i]);
            }
        });
        doubts.notice(call);
        if (first_failure != nullptr) notice_untrained(call, noun_, failures, *first_failure);
    }

    const char* noun_;
};

class RowTraining final : public BatchTraining {
public:
    explicit RowTraining(const WindowSite& site)
        : BatchTraining("row"), has_init_(site.argument_type(basis) != INT4OID) {}

private:
    enum Argument : std::uint8_t { obs, basis, options };

    std::optional<TrainingData> read_row(const Block& block, std::size_t i,
                                         std::size_t row_number) const override {
        if (block[obs][i].isnull || block[basis][i].isnull) return std::nullopt;
        hmm::TrainingOptions own_options = read_training_options(block[options][i]);
        ArrayType* array = array_of(block[obs][i].value);
        TrainingReader reader =
            has_init_ ? TrainingReader(std::move(own_options), read_model(text_view(block[basis][i].value)))
                      : TrainingReader(std::move(own_options), ARR_ELEMTYPE(array),
                                       read_count(block[basis][i], "n_states", 1));
        reader.add_sequence(not_null(PointerGetDatum(array)), row_number);
        return std::move(reader.finish());
    }

    bool has_init_;
};

class GroupTraining final : public BatchTraining {
public:
    GroupTraining() : BatchTraining("group") {}

    static std::unique_ptr<WindowFunction> make(const WindowSite& /*site*/) {
        return std::make_unique<GroupTraining>();
    }

    static Datum keep(Datum group, MemoryContext context) {
        return PointerGetDatum(&create_in(context, [&] { return data_of(group); }));
    }

private:
    static TrainingData data_of(Datum group) {
        return *reinterpret_cast<const TrainingData*>(DatumGetPointer(group));
    }

    std::optional<TrainingData> read_row(const Block& block, std::size_t i,
                                         std::size_t /*row_number*/) const override {
        const NullableDatum group = block[0][i];
        return group.isnull ? std::nullopt : std::optional(data_of(group.value));
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(hmm_baum_welch_batch, RowTraining);

SHOAL_BATCHED_AGGREGATE(hmm_add_row_with_init, GroupTraining::make, GroupTraining::keep);
SHOAL_BATCHED_AGGREGATE(hmm_add_row_with_states, GroupTraining::make, GroupTraining::keep);
SHOAL_BATCHED_AGGREGATE(hmm_add_step_with_init, GroupTraining::make, GroupTraining::keep);
SHOAL_BATCHED_AGGREGATE(hmm_add_step_with_states, GroupTraining::make, GroupTraining::keep);

}  // namespace shoal::pg
