#include "engines/hmm/sweep/chunked_sweeps.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace shoal::hmm {
namespace {

// A guess is made from this many steps. They lie within one neighbour, because the chunks of a sequence are
// about equally long.
constexpr std::uint16_t warm_up_steps = 256;
static_assert(warm_up_steps <= longest_chunk / 2);
// All wrong chunks are redone together for this many rounds, and then for as long as each round leaves less
// than this share of the error. After that, the model is taken never to forget its start.
constexpr std::size_t least_parallel_rounds = 4;
constexpr double stalled_error_ratio = 0.7;
constexpr std::uint8_t all_flags = impossible | total_near_underflow | state_near_underflow;

// Measures from 0 to 1 how much two elements of a vector differ. No step magnifies a relative difference
// (Birkhoff, 1957), so rounding noise counts as none. In Max any difference counts in full, because a path
// must not depend on where its sequence was cut.
double difference(Semiring semiring, double a, double b) {
    constexpr double noise = 0x1p-43;
    if (a == b || semiring == Semiring::max) return a == b ? 0 : 1;
    const double larger = std::max(a, b);
    const double relative =
        std::abs(a - b) / (semiring == Semiring::real ? larger : std::max(1.0, -larger / 16));
    return relative <= noise ? 0 : std::min(relative, 1.0);
}

Index next_chunk(Index chunk, Direction direction) {
    return direction == Direction::forward ? chunk + 1 : chunk - 1;
}

Index previous_chunk(Index chunk, Direction direction) {
    return direction == Direction::forward ? chunk - 1 : chunk + 1;
}

// A chunk's effect on its entry vector is linear in the semiring, so it is a matrix, whose row i is the exit
// that the chunk reaches from state i alone. This writes the exit that it would reach from `entry`, which is
// exact in Max. Each row was rescaled on its own, so its weight is the entry times the scale that it lost.
template <class S>
void transfer(std::span<const PassResult> from_state, std::size_t chunk, const double* entry, double* exit) {
    const std::size_t k = from_state.size();
    std::vector<double> log_weights(k);
    for (std::size_t i = 0; i < k; ++i) {
        const ChunkResult& result = from_state[i].results[chunk];
        const double log_entry = S::semiring == Semiring::real ? std::log(entry[i]) : entry[i];
        log_weights[i] = (result.flags & impossible) != 0 ? -infinity : log_entry + result.log_scale;
    }
    std::fill_n(exit, k, S::zero);
    const double peak = std::ranges::max(log_weights);
    if (peak == -infinity) return;
    for (std::size_t i = 0; i < k; ++i) {
        const double weight = S::from_logs(log_weights[i], peak);
        const double* reached = &from_state[i].exits[chunk * k];
        for (std::size_t j = 0; j < k; ++j) exit[j] = S::multiply_add(weight, reached[j], exit[j]);
    }
    const double factor = S::inverse(std::accumulate(exit, exit + k, S::zero, S::plus));
    for (std::size_t j = 0; j < k; ++j) exit[j] = S::floored(S::times(exit[j], factor));
}

}  // namespace

ChunkedSweeps::ChunkedSweeps(const Job& job, Passes& passes, const Sequences& sequences, std::size_t states,
                             Semiring semiring, SequenceResults& results,
                             FunctionRef<bool(std::size_t)> is_wanted)
    : passes_(passes), states_(states), semiring_(semiring), results_(results) {
    const auto add_chunks = [&](std::size_t i) {
        job.check_stop();
        const std::size_t length = sequences.length(i);
        const std::size_t parts = divide_up(length, longest_chunk);
        for (std::size_t part = 0, done = 0; part < parts; ++part) {
            const std::size_t steps =
                part + 1 == parts ? length - done : divide_up(length - done, parts - part);
            chunks_.push_back({.first = sequences.bounds[i] + done,
                               .sequence = static_cast<Index>(i),
                               .length = static_cast<std::uint16_t>(steps),
                               .starts_sequence = part == 0,
                               .ends_sequence = part + 1 == parts});
            done += steps;
        }
    };
    chunks_.reserve(sequences.count());
    for (const bool is_long : {true, false}) {
        for (std::size_t i = 0; i < sequences.count(); ++i) {
            if ((sequences.length(i) > longest_chunk) == is_long && is_wanted(i)) add_chunks(i);
        }
        if (is_long) partial_chunks_ = chunks_.size();
    }
}

void ChunkedSweeps::likelihood() {
    if (!begin(all_flags)) return;
    Boundaries entries = guess_entries(Direction::forward);
    PassResult pass = passes_.sweep(semiring_, Direction::forward, chunks_, entries);
    record_all(std::move(pass.results));
    correct_entries(Direction::forward, entries, pass.exits);
    sum_log_likelihoods();
}

void ChunkedSweeps::filter() {
    if (!begin(all_flags)) return;
    Boundaries entries = guess_entries(Direction::forward);
    PassResult pass = passes_.filter(semiring_, chunks_, entries);
    record_all(std::move(pass.results));
    const Vector<Index> wrong = correct_entries(Direction::forward, entries, pass.exits);
    if (!wrong.empty()) passes_.filter(semiring_, select(wrong), select(entries, wrong));
    sum_log_likelihoods();
}

void ChunkedSweeps::filter_in_order() {
    Boundaries entries(partial_chunks_ * states_, Log::zero);
    Vector<Index> chosen;
    for (Index p = 0; p < partial_chunks_; ++p) {
        if (chunks_[p].starts_sequence) chosen.push_back(p);
    }
    while (!chosen.empty()) {
        const PassResult pass = passes_.filter(semiring_, select(chosen), select(entries, chosen));
        Vector<Index> next;
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            if (chunks_[chosen[i]].ends_sequence || (pass.results[i].flags & impossible) != 0) continue;
            next.push_back(chosen[i] + 1);
            std::copy_n(&pass.exits[i * states_], states_, &entries[next.back() * states_]);
        }
        chosen = std::move(next);
    }
    if (partial_chunks_ < chunks_.size())
        passes_.filter(semiring_, std::span(chunks_).subspan(partial_chunks_), {});
}

void ChunkedSweeps::smooth(FunctionRef<Counts*()> fresh_counts) {
    if (!begin(impossible | total_near_underflow)) return;
    Boundaries forward = guess_entries(Direction::forward);
    Boundaries backward = guess_entries(Direction::backward);
    PassResult pass = passes_.smooth(semiring_, chunks_, forward, backward, fresh_counts());
    record_all(std::move(pass.results));
    const std::size_t wrong = correct_entries(Direction::forward, forward, pass.exits).size() +
                              correct_entries(Direction::backward, backward, pass.backward_exits).size();
    if (wrong > 0) record_all(passes_.smooth(semiring_, chunks_, forward, backward, fresh_counts()).results);
    sum_log_likelihoods();
}

// Decoding needs two guesses for each chunk. The forward sweep needs an entry vector, as in the other
// algorithms. Backtracking needs the path's state at the chunk's last step, which only the next chunk knows.
//
// Paths that end in different states usually merge within a few steps when they are followed back. So each
// chunk sweeps on into the next, and backtracks from the best state there. The steps of this lookahead are
// not output. The entries are corrected first, from left to right, because they fix the trellis. The end
// states are then corrected from right to left, since the last chunk's is certain.
void ChunkedSweeps::decode() {
    assert(semiring_ == Semiring::max);
    if (!begin(all_flags)) return;
    Boundaries entries = guess_entries(Direction::forward);
    for (Chunk& chunk : std::span(chunks_).first(partial_chunks_)) {
        chunk.lookahead = chunk.ends_sequence ? 0 : warm_up_steps;
        chunk.length += chunk.lookahead;
    }
    PassResult pass = passes_.decode(chunks_, entries);
    record_all(std::move(pass.results));

    const Vector<Index> wrong = correct_entries(Direction::forward, entries, pass.exits);
    if (!wrong.empty()) decode_again(wrong, entries);
    correct_end_states(entries);
    sum_log_likelihoods();
}

void ChunkedSweeps::decode_again(std::span<const Index> chosen, const Boundaries& entries) {
    const PassResult again = passes_.decode(select(chosen), select(entries, chosen));
    for (std::size_t i = 0; i < chosen.size(); ++i) record(chosen[i], again.results[i]);
}

// A chunk's path is right if it ends in the state from which the next chunk's path came.
void ChunkedSweeps::correct_end_states(const Boundaries& entries) {
    const auto end_in = [](Chunk& chunk, std::size_t state) {
        chunk.end_state = static_cast<std::int16_t>(state);
        chunk.length -= std::exchange(chunk.lookahead, 0);
    };
    const auto adopt = [&](Index p, Index after) {
        if (chunk_results_[p].last_state == chunk_results_[after].state_before) return 0.0;
        end_in(chunks_[p], chunk_results_[after].state_before);
        return 1.0;
    };
    const auto redo = [&](std::span<const Index> chosen) { decode_again(chosen, entries); };
    // Backtracking a chunk from every state maps its end state to that of the chunk before. Following these
    // maps from the right needs no further sweep.
    const auto scan = [&](std::span<const Index> chosen) {
        std::vector<Vector<ChunkResult>> by_end_state;
        Vector<Chunk> tried = select(chosen);
        for (std::size_t state = 0; state < states_; ++state) {
            for (Chunk& chunk : tried) end_in(chunk, state);
            by_end_state.push_back(passes_.decode(tried, select(entries, chosen)).results);
        }
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            const std::size_t state = chunk_results_[chosen[i] + 1].state_before;
            end_in(chunks_[chosen[i]], state);
            chunk_results_[chosen[i]] = by_end_state[state][i];
        }
    };
    repair_guesses(Direction::backward, {adopt, redo, scan});
}

// Clears the results of the wanted sequences, and returns true if there is anything to sweep.
bool ChunkedSweeps::begin(std::uint8_t relevant_flags) {
    relevant_flags_ = relevant_flags;
    for (const Chunk& chunk : chunks_) {
        results_.log_likelihoods[chunk.sequence] = 0;
        results_.flags[chunk.sequence] = 0;
    }
    return !chunks_.empty();
}

// A guess starts with every state possible, so it rules out no state that the truth allows. A sequence that
// is impossible from a guess is therefore impossible.
Boundaries ChunkedSweeps::guess_entries(Direction direction) {
    if (partial_chunks_ == 0) return {};
    Vector<Chunk> warm_ups(chunks_.begin(), chunks_.begin() + static_cast<std::ptrdiff_t>(partial_chunks_));
    for (Chunk& chunk : warm_ups) {
        // The first chunk needs no guess. It sweeps one step, only to keep the others at their positions.
        const bool is_first = chunk.is_first(direction);
        if (!is_first)
            chunk.first =
                direction == Direction::forward ? chunk.first - warm_up_steps : chunk.first + chunk.length;
        chunk.length = is_first ? 1 : warm_up_steps;
        chunk.starts_sequence = chunk.ends_sequence = false;
    }
    const Boundaries flat(partial_chunks_ * states_, semiring_ == Semiring::real ? Real::one : Log::one);
    return passes_.sweep(semiring_, direction, warm_ups, flat).exits;
}

// Makes each chunk's entry the exit of the chunk before, and returns the chunks whose entry was wrong. Their
// step outputs are still to be redone.
Vector<Index> ChunkedSweeps::correct_entries(Direction direction, Boundaries& entries, Boundaries& exits) {
    Vector<Index> wrong;
    const auto adopt = [&](Index p, Index before) {
        const std::span<const double> reached(&exits[before * states_], states_);
        const std::span<double> entry(&entries[p * states_], states_);
        double error = 0;
        for (std::size_t j = 0; j < states_; ++j)
            error = std::max(error, difference(semiring_, reached[j], entry[j]));
        if (error > 0) {
            std::ranges::copy(reached, entry.begin());
            wrong.push_back(p);
        }
        return error;
    };
    const auto redo = [&](std::span<const Index> chosen) {
        const PassResult again = passes_.sweep(semiring_, direction, select(chosen), select(entries, chosen));
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            record(chosen[i], again.results[i]);
            std::copy_n(&again.exits[i * states_], states_, &exits[chosen[i] * states_]);
        }
    };
    const auto scan = [&](std::span<const Index> chosen) {
        Vector<Chunk> tried = select(chosen);
        for (Chunk& chunk : tried) chunk.length -= std::exchange(chunk.lookahead, 0);
        with_semiring(semiring_, [&]<class S>(S) {
            std::vector<PassResult> from_state;
            for (std::size_t state = 0; state < states_; ++state) {
                Boundaries alone(tried.size() * states_, S::zero);
                for (std::size_t i = state; i < alone.size(); i += states_) alone[i] = S::one;
                from_state.push_back(passes_.sweep(semiring_, direction, tried, alone));
            }
            for (std::size_t i = 0; i < chosen.size(); ++i) {
                const Index p = chosen[i];
                std::copy_n(&exits[previous_chunk(p, direction) * states_], states_, &entries[p * states_]);
                if (!chunks_[p].is_last(direction))
                    transfer<S>(from_state, i, &entries[p * states_], &exits[p * states_]);
                wrong.push_back(p);
            }
        });
    };
    repair_guesses(direction, {adopt, redo, scan});
    std::ranges::sort(wrong);
    wrong.erase(std::unique(wrong.begin(), wrong.end()), wrong.end());
    return wrong;
}

// Redoes wrong chunks in rounds until none is left. In each sequence, the chunks up to the frontier are
// right. The first wrong chunk after it gets a right guess, so every round moves the frontier on.
//
// 1. At first a round redoes all wrong chunks at once. Each round gives the model one more chunk in
//    which to forget a wrong guess.
// 2. If the error stops shrinking, a round redoes only the first wrong chunk of each sequence.
// 3. From then on, a scan over the remaining chunks is used if it would be quicker. That is weighed again
//    whenever the number of rounds has doubled.
void ChunkedSweeps::repair_guesses(Direction direction, const Repair& repair) {
    Vector<Index> frontier;  // This is the last chunk of each sequence that is known to be right.
    for (Index p = 0; p < partial_chunks_; ++p) {
        if (chunks_[p].is_first(direction)) frontier.push_back(p);
    }
    Vector<Index> pending;
    bool all_at_once = true;
    bool may_scan = states_ <= small_model_states;
    double error = 0;
    for (std::size_t round = 1; !frontier.empty(); ++round) {
        pending.clear();
        const double error_before = std::exchange(error, 0);
        Vector<Index> unfinished;
        for (Index before : frontier) {
            if (results_.flags[chunks_[before].sequence] != 0) continue;
            for (bool is_right = true; !chunks_[before].is_last(direction) && (is_right || all_at_once);) {
                const Index p = next_chunk(before, direction);
                if (const double own_error = repair.adopt(p, before); own_error > 0) {
                    error += own_error;
                    pending.push_back(p);
                    if (std::exchange(is_right, false)) unfinished.push_back(p);
                }
                before = p;
            }
        }
        if (pending.empty()) return;
        repair.redo(pending);
        frontier = std::move(unfinished);
        const bool has_stalled =
            all_at_once && round >= least_parallel_rounds && error > stalled_error_ratio * error_before;
        if (has_stalled) all_at_once = false;
        if (all_at_once || !may_scan || !(has_stalled || std::has_single_bit(round))) continue;

        // Right chunks cost no round. So the number of rounds to come is estimated from how many chunks are
        // wrong now, or have been so far.
        const Vector<Index> open = chunks_after(frontier, direction);
        const std::size_t serial_chunks =
            std::min(open.size(), std::max(pending.size(), round * frontier.size()));
        if (!is_scan_quicker(open.size(), serial_chunks, frontier.size())) continue;
        repair.scan(open);
        repair.redo(open);
        // Only Max has sums exact enough to check the scan by another round.
        if (semiring_ != Semiring::max) return;
        may_scan = false;
    }
}

Vector<Index> ChunkedSweeps::chunks_after(std::span<const Index> frontier, Direction direction) const {
    Vector<Index> after;
    for (Index p : frontier) {
        if (results_.flags[chunks_[p].sequence] != 0) continue;
        while (!chunks_[p].is_last(direction)) after.push_back(p = next_chunk(p, direction));
    }
    return after;
}

// A scan sweeps each chunk once from every state, and once more for its results.
bool ChunkedSweeps::is_scan_quicker(std::size_t scanned_chunks, std::size_t serial_chunks,
                                    std::size_t sequences) const {
    const std::size_t width = passes_.chunks_at_once();
    return (states_ + 1) * divide_up(scanned_chunks, width) < serial_chunks / std::min(sequences, width);
}

Vector<Chunk> ChunkedSweeps::select(std::span<const Index> chosen) const {
    Vector<Chunk> selected;
    for (const Index p : chosen) selected.push_back(chunks_[p]);
    return selected;
}

Boundaries ChunkedSweeps::select(const Boundaries& boundaries, std::span<const Index> chosen) const {
    Boundaries selected(chosen.size() * states_);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        std::copy_n(&boundaries[chosen[i] * states_], states_, &selected[i * states_]);
    }
    return selected;
}

void ChunkedSweeps::record(Index chunk, const ChunkResult& result) {
    chunk_results_[chunk] = result;
    results_.flags[chunks_[chunk].sequence] |= result.flags & relevant_flags_;
}

void ChunkedSweeps::record_all(Vector<ChunkResult> results) {
    assert(results.size() == chunks_.size());
    chunk_results_ = std::move(results);
    for (Index p = 0; p < chunks_.size(); ++p) record(p, chunk_results_[p]);
}

void ChunkedSweeps::sum_log_likelihoods() {
    for (Index p = 0; p < chunks_.size(); ++p) {
        double& sum = results_.log_likelihoods[chunks_[p].sequence];
        sum = (results_.flags[chunks_[p].sequence] & impossible) != 0 ? -infinity
                                                                      : sum + chunk_results_[p].log_scale;
    }
}

}  // namespace shoal::hmm
