// Runs the searches of many small fits in rounds.

#include <numeric>

#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/training/batch/batch_training.hpp"
#include "engines/hmm/training/search.hpp"

namespace shoal::hmm {
namespace {

constexpr std::size_t most_starts_at_once = 16;
constexpr std::size_t rows_per_range = 16;

// The search for one row's model, and its place in the arrays that the device reads and writes.
class RowSearch {
public:
    RowSearch(Cpu& cpu, const TrainingRequest& request, std::size_t width)
        : search_(cpu, request),
          rows_(emission_sizes(search_.basis())),
          width_(width),
          all_(cpu, request.sequences, search_.basis()) {
        if (search_.sample().count() > 0) sample_.emplace(cpu, search_.sample(), search_.basis());
        advance(cpu);
    }

    bool has_gaps() const { return all_.sequences.gaps.count() > 0; }
    bool is_done() const { return unfinished_.empty(); }
    TrainingResult take_result(Cpu& cpu) { return search_.take_result(cpu); }

    // Makes room for the row's observations, and then copies them there.
    void place(SequenceStore& store, std::size_t& codes, std::size_t& numbers) {
        all_.place(store, codes, numbers);
        if (sample_) sample_->place(store, codes, numbers);
    }
    void copy_to(SequenceStore& store) const {
        all_.copy_to(store);
        if (sample_) sample_->copy_to(store);
    }

    // The positions in a round's arrays at which the next fit begins.
    struct Positions {
        std::size_t fit = 0;
        std::size_t input = 0;
        std::size_t output = 0;
    };

    // Reserves a fit in the next round for each unfinished candidate.
    void enlist(FitRound& round, Positions& next) {
        first_ = next;
        next = positions_of(unfinished_.size());
        round.longest_sequence = std::max(round.longest_sequence, current().longest);
        round.most_emission_rows =
            std::max(round.most_emission_rows, rows_.centres + rows_.parameters + rows_.statistics);
    }

    void write_inputs(const Job& job, FitRound& round) {
        const Model& basis = search_.basis();
        const Placed& placed = current();
        for (std::size_t i = 0; i < unfinished_.size(); ++i) {
            const Positions at = positions_of(i);
            round.fits[at.fit] = {.first_bound = placed.first_bound,
                                  .first_value = placed.first_value,
                                  .input = at.input,
                                  .output = at.output,
                                  .sequences = static_cast<std::uint32_t>(placed.sequences.count()),
                                  .dimensions = static_cast<std::uint32_t>(placed.sequences.numbers_per_step),
                                  .centre_rows = static_cast<std::uint32_t>(rows_.centres),
                                  .parameter_rows = static_cast<std::uint32_t>(rows_.parameters),
                                  .statistic_rows = static_cast<std::uint32_t>(rows_.statistics),
                                  .components = static_cast<std::uint16_t>(basis.components),
                                  .states = static_cast<std::uint8_t>(basis.states),
                                  .family = basis.family};
            write_model(job, search_.candidates()[unfinished_[i]].model,
                        {&round.inputs[at.input], input_size()});
        }
    }

    // Updates the candidates from a round's outputs. Returns false if one of these cannot be trusted.
    bool take_outputs(Cpu& cpu, const FitRound& round, Counts& counts) {
        const Placed& placed = current();
        std::size_t kept = 0;
        for (std::size_t i = 0; i < unfinished_.size(); ++i) {
            const Positions at = positions_of(i);
            const double log_likelihood = round.log_likelihoods[at.fit] + placed.shared_score;
            if (!std::isfinite(log_likelihood)) return false;
            read_counts(round, at, counts);
            CandidateFit& candidate = search_.candidates()[unfinished_[i]];
            if (search_.updater().take_round(cpu, candidate, log_likelihood, placed.sequences.steps(),
                                             counts))
                unfinished_[kept++] = unfinished_[i];
        }
        unfinished_.resize(kept);
        if (kept == 0) advance(cpu);
        return true;
    }

private:
    // Sequences, and where they lie among those of all rows.
    struct Placed {
        Placed(Cpu& cpu, const Sequences& given, const Model& model)
            : sequences(cpu, given, model),
              shared_score(
                  std::accumulate(sequences.shared_scores.begin(), sequences.shared_scores.end(), 0.0)) {
            for (std::size_t i = 0; i < given.count(); ++i) longest = std::max(longest, given.length(i));
        }

        void place(SequenceStore& store, std::size_t& codes, std::size_t& numbers) {
            first_bound = store.bounds.size();
            store.bounds.insert(store.bounds.end(), sequences.bounds.begin(), sequences.bounds.end());
            first_value = sequences.codes.empty() ? numbers : codes;
            codes += sequences.codes.size();
            numbers += sequences.numbers.size();
        }
        void copy_to(SequenceStore& store) const {
            if (sequences.codes.empty()) {
                std::ranges::copy(sequences.numbers, &store.numbers[first_value]);
            } else {
                std::ranges::copy(sequences.codes, &store.codes[first_value]);
            }
        }

        PreparedSequences sequences;
        double shared_score;
        std::size_t longest = 0;
        std::size_t first_bound = 0;
        std::size_t first_value = 0;
    };

    const Placed& current() const { return search_.is_on_sample() ? *sample_ : all_; }
    std::size_t input_size() const {
        return (ChainRows::count(width_) + rows_.centres + rows_.parameters) * width_;
    }
    std::size_t output_size() const { return (ChainRows::count(width_) + rows_.statistics) * width_; }
    Positions positions_of(std::size_t i) const {
        return {first_.fit + i, first_.input + i * input_size(), first_.output + i * output_size()};
    }

    void advance(Cpu& cpu) {
        search_.advance(cpu, most_starts_at_once);
        unfinished_.resize(search_.candidates().size());
        std::iota(unfinished_.begin(), unfinished_.end(), 0);
    }

    void write_model(const Job& job, const Model& model, std::span<double> input) const {
        const std::size_t k = model.states;
        std::ranges::fill(input, 0);
        double* centres = input.data() + ChainRows::count(width_) * width_;
        search_.updater().write_centres(model, centres, width_);
        for (std::size_t state = 0; state < k; ++state) {
            input[ChainRows::start * width_ + state] = Real::from_probability(model.start[state]);
            for (std::size_t to = 0; to < k; ++to)
                input[(ChainRows::transitions + state) * width_ + to] =
                    Real::from_probability(model.transition[state * k + to]);
            std::size_t row = rows_.centres;
            const auto append = [&](double value) { centres[row++ * width_ + state] = value; };
            with_family(model.family, [&]<class F>(F) { F::write_parameters(job, model, state, append); });
        }
    }

    void read_counts(const FitRound& round, const Positions& at, Counts& counts) const {
        const std::size_t k = search_.basis().states;
        const auto append = [&](Vector<double>& to, const double* from, std::size_t first_row,
                                std::size_t rows) {
            std::size_t next = to.size();
            to.resize(next + rows * k);
            for (std::size_t row = first_row; row < first_row + rows; ++row) {
                for (std::size_t state = 0; state < k; ++state) to[next++] = from[row * width_ + state];
            }
        };
        for (Vector<double>* matrix : {&counts.centres, &counts.sums, &counts.transitions}) matrix->clear();
        const double* output = &round.outputs[at.output];
        append(counts.centres, &round.inputs[at.input], ChainRows::count(width_), rows_.centres);
        append(counts.sums, output, ChainRows::start, 1);
        append(counts.sums, output, ChainRows::count(width_), rows_.statistics);
        append(counts.transitions, output, ChainRows::transitions, k);
    }

    Search search_;
    EmissionSizes rows_;
    std::size_t width_;
    Placed all_;
    std::optional<Placed> sample_;
    std::vector<std::uint8_t> unfinished_;  // These are positions among the search's candidates.
    Positions first_;
};

// A row whose search is null has left the rounds.
struct Member {
    Index row;
    std::unique_ptr<RowSearch> search{};
    bool has_result = false;
};

// Calls body(thread, member, counts) for each member. The counts are scratch memory.
void for_members(Cpu& host, std::span<Member> members, FunctionRef<void(Cpu&, Member&, Counts&)> body) {
    host.for_ranges(members.size(), rows_per_range, [&](std::size_t begin, std::size_t end) {
        Job job(host.stop_token());
        Cpu thread(job, 1);
        Counts counts;
        for (Member& member : members.subspan(begin, end - begin)) body(thread, member, counts);
    });
}

SequenceStore gather_observations(Cpu& host, std::span<Member> members) {
    SequenceStore store;
    std::size_t codes = 0;
    std::size_t numbers = 0;
    for (const Member& member : members) member.search->place(store, codes, numbers);
    store.codes.resize(codes);
    store.numbers.resize(numbers);
    host.for_each(members.size(), [&](std::size_t i) { members[i].search->copy_to(store); }, rows_per_range);
    return store;
}

void write_round(Cpu& host, std::span<Member> members, FitRound& round) {
    RowSearch::Positions next;
    round.longest_sequence = round.most_emission_rows = 0;
    for (const Member& member : members) member.search->enlist(round, next);
    round.fits.resize(next.fit);
    round.log_likelihoods.resize(next.fit);
    round.inputs.resize(next.input);
    round.outputs.resize(next.output);
    host.for_each(
        members.size(), [&](std::size_t i) { members[i].search->write_inputs(host.job(), round); },
        rows_per_range);
}

std::size_t width_for(const Model& model) {
    return model.states <= narrow_fit ? narrow_fit : wide_fit;
}

}  // namespace

std::size_t lockstep_bytes(const TrainingRequest& row) {
    constexpr std::size_t bytes_per_model = 2048;
    constexpr std::size_t copies = 4;  // The model, its input and its output may each be in two places.
    const Model& model = row.model;
    const std::size_t width = width_for(model);
    const std::size_t models =
        row.has_initial_model()
            ? 2
            : finalists + std::min<std::size_t>(row.options.restarts, most_starts_at_once);
    const std::size_t rows = ChainRows::count(width) + emission_sizes(model).statistics;
    const std::size_t values =
        row.sequences.steps() *
        (1 + (model.family == Family::columns ? 2 : 1) * model.dimensions + model.lags);
    return models * (bytes_per_model + model.symbols.text_bytes() + copies * rows * width * sizeof(double)) +
           2 * values * sizeof(double);
}

Vector<Index> run_in_lockstep(BatchDevice& device, const BatchTrainingRequest& request,
                              std::span<const Index> chosen, BatchTrainingResult& results) {
    Cpu& host = device.host;
    FitRound round;
    round.width = width_for(request.rows[chosen.front()].model);
    Vector<Member> members;
    for (const Index row : chosen) members.push_back({row});
    Vector<Index> left_over;
    const auto drop_leavers = [&] {
        for (const Member& member : members) {
            if (!member.search && !member.has_result) left_over.push_back(member.row);
        }
        std::erase_if(members, [](const Member& member) { return !member.search; });
    };

    host.job().enter("seeding the models");
    for_members(host, members, [&](Cpu& thread, Member& member, Counts& /*counts*/) {
        try {
            member.search = std::make_unique<RowSearch>(thread, request.rows[member.row], round.width);
            if (member.search->has_gaps()) member.search.reset();
        } catch (const Error&) {
            member.search.reset();
        }
    });
    drop_leavers();
    const SequenceStore observations = gather_observations(host, members);
    device.use(observations.view());

    while (!members.empty()) {
        const std::size_t done = chosen.size() - members.size();
        host.job().enter("laying out the models", done, chosen.size());
        write_round(host, members, round);
        host.job().enter("sweeping sequences", done, chosen.size());
        device.sweep(round);
        host.job().enter("updating the models", done, chosen.size());
        for_members(host, members, [&](Cpu& thread, Member& member, Counts& counts) {
            const bool is_trusted = member.search->take_outputs(thread, round, counts);
            member.has_result = is_trusted && member.search->is_done();
            if (member.has_result) results[member.row] = member.search->take_result(thread);
            if (member.has_result || !is_trusted) member.search.reset();
        });
        drop_leavers();
    }
    device.release();
    return left_over;
}

}  // namespace shoal::hmm
