#pragma once

#include <libpq-fe.h>

#include <string>
#include <vector>

namespace shoal::test {

struct Outcome {
    std::string value;  // This is the last result's first cell.
    std::string sqlstate;
    std::string message;
};

// By default it connects to the server that the PG* variables name.
class Connection {
public:
    explicit Connection(const std::string& parameters = "");
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { PQfinish(connection_); }

    void send(const std::string& sql) { PQsendQuery(connection_, sql.c_str()); }
    bool is_busy() const { return PQconsumeInput(connection_) == 1 && PQisBusy(connection_) == 1; }
    Outcome finish();

    Outcome attempt(const std::string& sql) {
        send(sql);
        return finish();
    }
    // Throws if the statement fails.
    std::string value(const std::string& sql);

    std::string pid() const { return std::to_string(PQbackendPID(connection_)); }
    const std::vector<std::string>& notices() const { return notices_; }

private:
    PGconn* connection_;
    std::vector<std::string> notices_;
};

}  // namespace shoal::test
