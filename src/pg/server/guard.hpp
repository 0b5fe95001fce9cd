// The border between the server's errors, which jump over destructors, and exceptions, which must not
// reach C. Every call out goes through server(); every call in, through SHOAL_FUNCTION or entry().
#pragma once

#include <string>
#include <type_traits>

#include "core/error.hpp"
#include "core/function_ref.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// An error of the server's on its way through C++ frames. Never swallow one: only the abort that follows
// cleans up after it. For the same reason, a destructor may not call server code that can fail.
struct ServerError {
    ErrorData* data;
};

// server() throws this, and does nothing else, where a WithoutServer is in force.
struct NeedsBackend {};

// Lets a thread attempt work that seldom needs the server. If the work turns out to need it, it ends with
// NeedsBackend, and the backend must do it again.
class WithoutServer {
public:
    WithoutServer();
    WithoutServer(const WithoutServer&) = delete;
    WithoutServer& operator=(const WithoutServer&) = delete;
    ~WithoutServer();
};

// Runs the body in that way, and returns false if it fails in a way that the backend should meet again.
bool attempt_without_server(FunctionRef<void()> body);

// Throws NeedsBackend as server() would. Call it before changing state that threads share.
void require_backend();

namespace detail {
void call_server(FunctionRef<void()> body);
// Remembering and raising are separate steps, because the server must not jump out of an exception handler.
void remember_current_exception() noexcept;
[[noreturn]] void raise_remembered_exception();
}  // namespace detail

// Runs body, which calls the server, and throws ServerError if that raises an error. It costs a few
// nanoseconds. While the server runs, body must own nothing that has a destructor.
template <class Body>
auto server(const Body& body) {
    using Result = decltype(body());
    if constexpr (std::is_void_v<Result>) {
        detail::call_server(body);
    } else {
        Result result{};
        detail::call_server([&] { result = body(); });
        return result;
    }
}

// Runs body for the server, and raises any exception as an error once the C++ frames have unwound.
template <class Body>
auto entry(const Body& body) {
    try {
        return body();
    } catch (...) {
        detail::remember_current_exception();
    }
    detail::raise_remembered_exception();
}

inline void check_for_interrupts() {
    if (INTERRUPTS_PENDING_CONDITION()) server([] { CHECK_FOR_INTERRUPTS(); });
}

// Raises a NOTICE, or a message of another level below ERROR.
void report(int level, const std::string& message, const std::string& hint = {});

}  // namespace shoal::pg

// Defines a version-1 function, whose body follows and sees fcinfo. Use it outside unnamed namespaces.
#define SHOAL_FUNCTION(name)                                            \
    static Datum name##_body(FunctionCallInfo fcinfo);                  \
    extern "C" {                                                        \
    PG_FUNCTION_INFO_V1(name);                                          \
    PGDLLEXPORT Datum name(PG_FUNCTION_ARGS) {                          \
        return ::shoal::pg::entry([=] { return name##_body(fcinfo); }); \
    }                                                                   \
    }                                                                   \
    static Datum name##_body([[maybe_unused]] FunctionCallInfo fcinfo)
