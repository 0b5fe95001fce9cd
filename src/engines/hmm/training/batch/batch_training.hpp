// Trains a model for each of many rows.
//
// Small fits advance together in rounds. In a round, the device does one E step for each candidate of each
// row, and host threads then do the M steps and carry each row's search on. So a batch shares all but the E
// step with a single fit. The other rows are trained as single fits, either one on each thread, or in turn on
// the whole device.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "engines/hmm/training/batch/small_fit.hpp"

namespace shoal::hmm {

// Returns true if the row's model and sequences are small enough for one thread to sweep.
bool is_small_fit(const TrainingRequest& row);
// Returns true if a row that is no small fit is long enough to keep a whole device busy.
bool needs_whole_device(const TrainingRequest& row);

// One round's work, in host memory.
struct FitRound {
    Vector<SmallFit> fits;
    std::size_t width = 0;
    std::size_t longest_sequence = 0;
    std::size_t most_emission_rows = 0;
    Vector<double> inputs;
    Vector<double> outputs;
    Vector<double> log_likelihoods;
};

// All that a batch asks of a device. This class is the CPU, and the GPU's derives from it.
class BatchDevice {
public:
    explicit BatchDevice(Cpu& host) : host(host) {}
    virtual ~BatchDevice() = default;

    virtual std::size_t available_bytes() const { return Cpu::available_bytes(); }
    // Sets the observations of the rounds that follow, which must outlive them. The bounds of each fit count
    // from 0.
    virtual void use(const Sequences& observations) { observations_ = observations; }
    // Fills the round's outputs and log-likelihoods.
    virtual void sweep(FitRound& round);
    // Frees what the rounds needed.
    virtual void release() {}
    virtual TrainingResult train_alone(const TrainingRequest& row) { return solve(SweepDevice(host), row); }

    Cpu& host;

private:
    Sequences observations_;
};

BatchTrainingResult train_batch(BatchDevice& device, const BatchTrainingRequest& request);

// Estimates the memory that a row takes during the rounds.
std::size_t lockstep_bytes(const TrainingRequest& row);

// Trains the chosen rows, which must be small fits of one width, and sets their results. Returns those that
// need what only a single fit has: sweeps in logarithms, gaps, or the error that explains why they allow no
// model.
Vector<Index> run_in_lockstep(BatchDevice& device, const BatchTrainingRequest& request,
                              std::span<const Index> chosen, BatchTrainingResult& results);

}  // namespace shoal::hmm
