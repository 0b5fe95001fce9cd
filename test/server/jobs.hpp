// A statement for each function that runs an engine, over the tables of tables.sql.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "server/connection.hpp"

namespace shoal::test {

struct JobStatement {
    std::string name;
    // This is SQL with @ in place of "small" or "large". It returns one value, a digest of the result.
    std::string pattern;

    std::string on(const std::string& size) const;
    friend std::ostream& operator<<(std::ostream& out, const JobStatement& job) { return out << job.name; }
};

const std::vector<JobStatement>& every_job();
const JobStatement& job_named(const std::string& name);

// These do each engine's costliest kind of work. None would end within a minute on one thread.
const std::vector<JobStatement>& endless_jobs();

// On one thread, auto chooses the GPU for this statement. All states of its model tie, so the lowest wins at
// each step, and the result is the number of sequences.
std::string job_worth_a_gpu(int sequences);

// Makes the extension and the tables whose names start with small_.
void create_small_tables(Connection& connection);

bool has_cuda();
bool gpu_is_under_test();

// Returns true if the condition holds within ten seconds.
bool eventually(const std::function<bool()>& holds);

}  // namespace shoal::test
