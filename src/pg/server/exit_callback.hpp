#pragma once

#include "pg/server/guard.hpp"

extern "C" {
#include "storage/ipc.h"
}

namespace shoal::pg {

// A FATAL exit unwinds nothing. While this object lives, such an exit runs `action` first. Exit callbacks run
// in reverse order, so the action precedes the abort that frees memory and releases pins.
class ExitCallback {
public:
    explicit ExitCallback(FunctionRef<void()> action) : action_(action) {
        server([&] { before_shmem_exit(run, PointerGetDatum(this)); });
    }
    ExitCallback(const ExitCallback&) = delete;
    ExitCallback& operator=(const ExitCallback&) = delete;
    ~ExitCallback() { cancel_before_shmem_exit(run, PointerGetDatum(this)); }

private:
    static void run(int /*code*/, Datum callback) {
        reinterpret_cast<ExitCallback*>(DatumGetPointer(callback))->action_();
    }

    FunctionRef<void()> action_;
};

}  // namespace shoal::pg
