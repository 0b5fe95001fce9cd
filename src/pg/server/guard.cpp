#include "pg/server/guard.hpp"

#include <exception>
#include <new>

namespace shoal::pg {
namespace {

// The strings point into the exception, which stays alive until the next one is remembered.
struct Remembered {
    std::exception_ptr exception;
    ErrorData* server_error = nullptr;
    SqlState state = sqlstate::internal_error;
    const char* message = "unknown exception";
    const char* hint = "";
    const char* detail = "";
};

Remembered remembered;

thread_local bool is_without_server = false;

}  // namespace

bool attempt_without_server(FunctionRef<void()> body) {
    try {
        const Override without_server(is_without_server, true);
        body();
        return true;
    } catch (const NeedsBackend&) {
        return false;
    } catch (const Error&) {
        return false;
    }
}

void require_backend() {
    if (is_without_server) throw NeedsBackend();
}

void detail::call_server(FunctionRef<void()> body) {
    require_backend();
    MemoryContext caller = CurrentMemoryContext;
    {
        // This is PG_TRY, with destructors for its bookkeeping, so that the body may throw as well as jump.
        sigjmp_buf handler;
        const Override with_handler(PG_exception_stack, &handler);
        const Override same_context(error_context_stack, error_context_stack);
        if (sigsetjmp(handler, 0) == 0) return body();
    }
    // The caller's own context may be deleted as the exception passes. This one lasts until the abort.
    MemoryContextSwitchTo(CurTransactionContext);
    ErrorData* error = CopyErrorData();
    FlushErrorState();
    MemoryContextSwitchTo(caller);
    throw ServerError{error};
}

void detail::remember_current_exception() noexcept {
    remembered = {.exception = std::current_exception()};
    try {
        throw;
    } catch (const ServerError& error) {
        remembered.server_error = error.data;
    } catch (const Error& error) {
        remembered.state = error.state;
        remembered.message = error.message.c_str();
        remembered.hint = error.hint.c_str();
        remembered.detail = error.detail.c_str();
    } catch (const std::bad_alloc&) {
        remembered.state = sqlstate::out_of_memory;
        remembered.message = "out of memory";
    } catch (const std::exception& error) {
        remembered.message = error.what();
    } catch (...) {
        remembered.state = sqlstate::internal_error;
    }
}

void detail::raise_remembered_exception() {
    if (remembered.server_error != nullptr) ReThrowError(remembered.server_error);
    const std::string_view code = remembered.state.code;
    ereport(ERROR, errcode(MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4])),
            errmsg_internal("%s", remembered.message),
            *remembered.detail != '\0' ? errdetail_internal("%s", remembered.detail) : 0,
            *remembered.hint != '\0' ? errhint("%s", remembered.hint) : 0);
    pg_unreachable();
}

void report(int level, const std::string& message, const std::string& hint) {
    server([&] {
        ereport(level, errmsg_internal("%s", message.c_str()),
                hint.empty() ? 0 : errhint("%s", hint.c_str()));
    });
}

}  // namespace shoal::pg
