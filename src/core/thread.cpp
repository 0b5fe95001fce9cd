#include "core/thread.hpp"

#include <csignal>
#include <exception>
#include <system_error>

#include "core/error.hpp"

namespace shoal {
namespace {

// A new thread inherits the signal mask of the thread that starts it.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

// glibc allocates a thread's exception state at its first use, and ends the process if that fails. The first
// use must therefore not be the throwing of std::bad_alloc.
void allocate_exception_state() {
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

}  // namespace

std::jthread start_thread(std::function<void()> body) {
    try {
        const SignalsBlocked blocked;
        return std::jthread([body = std::move(body)] {
            allocate_exception_state();
            body();
        });
    } catch (const std::system_error& error) {
        throw Error(sqlstate::insufficient_resources, concat("could not start a thread: ", error.what()),
                    "Raise the server's limit on processes or on address space.");
    }
}

}  // namespace shoal
