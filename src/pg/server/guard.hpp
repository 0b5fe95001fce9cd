// The border between the server's errors, which jump over destructors, and exceptions, which must not
// reach C. Every call out goes through server(); every call in, through SHOAL_FUNCTION or entry().
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "core/error.hpp"
#include "core/function_ref.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// An error of the server's on its way through C++ frames. Never swallow one: only the abort that follows
// cleans up after it. For the same reason, a destructor may not call server code that can fail.
struct ServerError {
    ErrorData* data;
};

// Gives a variable, such as one of the server's globals, another value until the end of the scope.
template <class T>
class Override {
public:
    Override(T& variable, std::type_identity_t<T> value)
        : variable_(variable), before_(std::exchange(variable, value)) {}
    Override(const Override&) = delete;
    Override& operator=(const Override&) = delete;
    ~Override() { variable_ = before_; }

private:
    T& variable_;
    T before_;
};

// Within attempt_without_server(), server() throws this and does nothing else.
struct NeedsBackend {};

// Lets any thread attempt work that seldom needs the server. Returns false if the work does need it, or
// throws an Error. The backend must then do it again.
bool attempt_without_server(FunctionRef<void()> body);

// Throws NeedsBackend as server() would. Call it before changing state that threads share.
void require_backend();

// Returns what the body returns, when run(work) calls it through a `work` that returns nothing.
template <class... Arguments, class Body, class Run>
auto result_of(const Body& body, const Run& run) {
    using Result = std::invoke_result_t<Body, Arguments...>;
    if constexpr (std::is_void_v<Result>) {
        run(body);
    } else {
        std::optional<Result> result;
        run([&](Arguments... arguments) { result.emplace(body(arguments...)); });
        return std::move(result).value();
    }
}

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
    return result_of(body, detail::call_server);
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
