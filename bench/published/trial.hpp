// A published method and the engine that does the same job, ready to run on the same input.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/dispatch.hpp"

namespace shoal::published {

// Ids, paths, log-likelihoods or probabilities.
using Answer = std::vector<double>;

struct Outcome {
    Answer answer;
    double seconds = 0;
};

// Runs work on one of the devices.
using Place = FunctionRef<void(const Work&)>;
using Solver = std::function<Outcome(Place)>;

// Times solve(device), from host arrays to host arrays. to_answer(its result) is not timed.
template <class Solve, class ToAnswer>
Solver solver(const Solve& solve, ToAnswer to_answer) {
    return [=](Place place) {
        Outcome outcome;
        const auto timed = [&](auto& device) {
            const auto start = std::chrono::steady_clock::now();
            const auto result = solve(device);
            outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
            outcome.answer = to_answer(result);
        };
        as_work(timed, place);
        return outcome;
    };
}

template <class Solve>
Solver solver(const Solve& solve) {
    return solver(solve, [](const auto& numbers) { return Answer(numbers.begin(), numbers.end()); });
}

struct Problem {
    std::string size;
    double work = 0;  // This counts the published method's work, in any unit.
    Solver method;
    Solver engine;
};

struct Trial {
    std::string name;
    std::string published_speedup;
    Problem whole;
    Problem sample;  // It is small enough for the serial version.
};

inline Index scaled(Index published_size, double scale) {
    return std::max<Index>(2, static_cast<Index>(std::lround(published_size * scale)));
}

std::vector<Trial> cocluster_trials(double scale);
std::vector<Trial> dbscan_trials(double scale);
std::vector<Trial> hmm_trials(double scale);

}  // namespace shoal::published
