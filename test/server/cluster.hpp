// Servers of a test's own, beside the one that scripts/with-server provides.
#pragma once

#include <string>

namespace shoal::test {

// Returns a shell command's output, and throws if it fails.
std::string shell(const std::string& command);

// A folder that holds a data directory, a socket and a log.
class Cluster {
public:
    Cluster();
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    ~Cluster();

    // Runs a command in the folder, as its owner, with the server's programs on PATH.
    std::string run(const std::string& command) const;

    void create() const { run("initdb -D data -U postgres -A trust -E UTF8 --no-locale --no-sync"); }
    // `variables` are assignments for the server's environment.
    void start(const std::string& variables = "") const;
    void stop() const { run("pg_ctl -D data -m fast stop"); }

    const std::string& folder() const { return folder_; }
    std::string address() const { return "host=" + folder_; }

private:
    std::string folder_;
};

}  // namespace shoal::test
