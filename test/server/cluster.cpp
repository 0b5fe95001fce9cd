#include "server/cluster.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>

namespace shoal::test {

std::string shell(const std::string& command) {
    FILE* pipe = popen(("(" + command + ") 2>&1").c_str(), "r");  // NOLINT(bugprone-command-processor)
    std::string output;
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
    if (pclose(pipe) != 0) throw std::runtime_error(command + "\n" + output);
    return output.substr(0, output.find_last_not_of('\n') + 1);
}

Cluster::Cluster() : folder_(shell("mktemp -d")) {
    if (geteuid() == 0) shell("chown nobody " + folder_);
}

Cluster::~Cluster() {
    try {
        run("test ! -f data/postmaster.pid || pg_ctl -D data -m immediate stop");
        shell("rm -rf " + folder_);
    } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
    }
}

std::string Cluster::run(const std::string& command) const {
    const std::string as_owner =
        geteuid() == 0 ? "setpriv --reuid=nobody --regid=nogroup --clear-groups " : "";
    return shell("cd " + folder_ + " && HOME=$PWD PGHOST=$PWD PATH=$SERVER_BIN:$PATH " + as_owner +
                 "sh -e <<'END'\n" + command + "\nEND\n");
}

void Cluster::start(const std::string& variables) const {
    run(variables +
        " pg_ctl -D data -l log -w start -o \"-k $PWD -c listen_addresses= -c fsync=off -c jit=off "
        "-c shoal.device=${SHOAL_DEVICE:-auto}\"");
}

}  // namespace shoal::test
