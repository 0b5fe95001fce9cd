// The inference algorithms, in a form that sweeps one long sequence in parallel.
//
// 1. Each long sequence is cut into chunks.
// 2. Each chunk guesses its entry vector, by sweeping the few steps just before it from a flat vector. Most
//    models forget where they began within those steps (Maleki, Musuvathi and Mytkowicz, PPoPP 2014).
// 3. All chunks are swept at once.
// 4. Each guess is compared with the exit that the chunk before really reached. Wrong chunks are swept again,
//    until none is left, so the answer is that of one unbroken sweep.
//
// For a small model that never forgets, a scan over transfer matrices replaces the guesses. The entry vectors
// are also checkpoints: a slab can be recomputed from them, so no trellis is kept for a whole sequence.
#pragma once

#include "engines/hmm/sweep/passes.hpp"

namespace shoal::hmm {

inline constexpr std::size_t longest_chunk = 2048;

struct SequenceResults {
    explicit SequenceResults(std::size_t sequences) : log_likelihoods(sequences, 0), flags(sequences, 0) {}

    // Returns true if the sequence is possible, but came too near underflow for its results to be trusted.
    bool needs_logarithms(std::size_t i) const { return flags[i] != 0 && (flags[i] & impossible) == 0; }
    bool any_needs_logarithms() const {
        for (std::size_t i = 0; i < flags.size(); ++i) {
            if (needs_logarithms(i)) return true;
        }
        return false;
    }

    Vector<double> log_likelihoods;
    Vector<std::uint8_t> flags;  // Each holds bits of SweepFlag.
};

// Runs the algorithms in one semiring, on the sequences that are wanted, and sets the results of those. The
// step outputs of a sequence that gets a flag mean nothing. An object can be used again, except after
// decode().
class ChunkedSweeps {
public:
    ChunkedSweeps(const Job& job, Passes& passes, const Sequences& sequences, std::size_t states,
                  Semiring semiring, SequenceResults& results, FunctionRef<bool(std::size_t)> is_wanted);

    void likelihood();
    void decode();
    void filter();
    // This takes each sequence's chunks in turn, so the outputs before an impossible step are right too.
    void filter_in_order();
    // This may take two passes, of which only the last is right. So each pass calls fresh_counts() for the
    // counts to add to. If that returns null, the pass outputs the posterior instead.
    void smooth(FunctionRef<Counts*()> fresh_counts);

private:
    // The operations by which repair_guesses corrects one kind of guess.
    struct Repair {
        // Replaces a chunk's guess by what its neighbour found. Returns how wrong it was, from 0 to 1.
        FunctionRef<double(Index chunk, Index before)> adopt;
        // Sweeps these chunks again.
        FunctionRef<void(std::span<const Index>)> redo;
        // Gives right guesses to runs of chunks, each of which follows a right chunk, by trying every state.
        FunctionRef<void(std::span<const Index>)> scan;
    };

    bool begin(std::uint8_t relevant_flags);
    Boundaries guess_entries(Direction direction);
    void correct_end_states(const Boundaries& entries);
    void decode_again(std::span<const Index> chosen, const Boundaries& entries);
    Vector<Index> correct_entries(Direction direction, Boundaries& entries, Boundaries& exits);
    void repair_guesses(Direction direction, const Repair& repair);
    Vector<Index> chunks_after(std::span<const Index> frontier, Direction direction) const;
    bool is_scan_quicker(std::size_t scanned_chunks, std::size_t serial_chunks, std::size_t sequences) const;

    Vector<Chunk> select(std::span<const Index> chosen) const;
    Boundaries select(const Boundaries& boundaries, std::span<const Index> chosen) const;
    void record(Index chunk, const ChunkResult& result);
    void record_all(Vector<ChunkResult> results);
    void sum_log_likelihoods();

    Passes& passes_;
    std::size_t states_;
    Semiring semiring_;
    SequenceResults& results_;
    std::uint8_t relevant_flags_ = 0;
    // The partial_chunks_ chunks of long sequences come first, in order. Whole sequences follow.
    Vector<Chunk> chunks_;
    std::size_t partial_chunks_ = 0;
    Vector<ChunkResult> chunk_results_;
};

}  // namespace shoal::hmm
