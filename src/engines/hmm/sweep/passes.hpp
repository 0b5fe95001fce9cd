// All that the algorithms ask of a device. A pass sweeps some chunks of the sequences, which stay in the
// device's memory, and returns only what it found at the ends of each chunk.
#pragma once

#include <memory>

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/sweep/model_tables.hpp"

namespace shoal::hmm {

// One vector of states for each chunk: the entry from which its sweep starts, or the exit that it reaches. A
// chunk that is a whole sequence needs neither, so such chunks come last and are left out.
using Boundaries = Vector<double>;

struct PassResult {
    Vector<ChunkResult> results;
    Boundaries exits;
    Boundaries backward_exits{};  // Smoothing has these too.
};

class Passes {
public:
    virtual ~Passes() = default;

    // Returns about how many chunks of a small model the device sweeps in the time of one.
    virtual std::size_t chunks_at_once() const = 0;

    // Sets the model of the passes that follow. It must outlive them.
    virtual void use(ModelTables& tables) = 0;

    // Sweeps in one direction, and outputs nothing for the steps.
    virtual PassResult sweep(Semiring semiring, Direction direction, std::span<const Chunk> chunks,
                             const Boundaries& entries) = 0;
    // Outputs the likeliest path.
    virtual PassResult decode(std::span<const Chunk> chunks, const Boundaries& entries) = 0;
    // Outputs what follows from the steps so far: the probabilities of the states, or the steps' scores. Last
    // probabilities are left in the semiring.
    virtual PassResult filter(Semiring semiring, std::span<const Chunk> chunks,
                              const Boundaries& entries) = 0;
    // Sweeps both ways. It adds to `counts`, or, if that is null, outputs the probabilities given all steps.
    virtual PassResult smooth(Semiring semiring, std::span<const Chunk> chunks,
                              const Boundaries& forward_entries, const Boundaries& backward_entries,
                              Counts* counts) = 0;

    // The outputs reach the request's StepOutputs only with this call.
    virtual void download_outputs() = 0;
};

// Does Task::step_forecasts, by way of the filter.
InferenceResult forecast_steps(const SweepDevice& device, const InferenceRequest& request);

}  // namespace shoal::hmm
