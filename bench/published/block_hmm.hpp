// Forward, Viterbi and Baum-Welch a step at a time, with a thread block and a parallel reduction per state.
#pragma once

#include "core/cpu.hpp"
#include "core/gpu_access.hpp"

namespace shoal::published {

struct Hmm {
    Index states = 0;
    Index symbols = 0;
    Vector<double> start;
    Vector<double> transition;  // It is indexed as [from][to].
    Vector<double> emission;    // It is indexed as [state][symbol].

    // Turns each row of counts into probabilities.
    void normalise();
};

// All of one length. States and symbols count from 0.
struct Sequences {
    Index count = 0;
    Index steps = 0;
    Vector<Index> symbols;  // They are indexed as [sequence][step].
};

// For Cpu and Gpu.
template <class Device>
struct BlockHmm {
    // The log-likelihood of each sequence.
    static Vector<double> forward(Device& device, const Hmm& model, const Sequences& sequences);
    // [sequence][step]
    static Vector<Index> viterbi(Device& device, const Hmm& model, const Sequences& sequences);
    // The model after one update.
    static Hmm baum_welch(Device& device, const Hmm& model, const Sequences& sequences);
};

}  // namespace shoal::published
