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

thread_local int scopes_without_server = 0;

// Does PG_TRY's bookkeeping. A destructor undoes it, so that the body may throw as well as jump.
class HandlerScope {
public:
    HandlerScope() = default;
    HandlerScope(const HandlerScope&) = delete;
    HandlerScope& operator=(const HandlerScope&) = delete;
    ~HandlerScope() { restore(); }

    void restore() const {
        PG_exception_stack = handler_;
        error_context_stack = context_;
    }

private:
    sigjmp_buf* const handler_ = PG_exception_stack;
    ErrorContextCallback* const context_ = error_context_stack;
};

}  // namespace

WithoutServer::WithoutServer() {
    ++scopes_without_server;
}

WithoutServer::~WithoutServer() {
    --scopes_without_server;
}

bool attempt_without_server(FunctionRef<void()> body) {
    try {
        const WithoutServer without_server;
        body();
        return true;
    } catch (const NeedsBackend&) {
        return false;
    } catch (const Error&) {
        return false;
    }
}

void require_backend() {
    if (scopes_without_server > 0) throw NeedsBackend();
}

void detail::call_server(FunctionRef<void()> body) {
    require_backend();
    MemoryContext caller = CurrentMemoryContext;
    const HandlerScope scope;
    sigjmp_buf handler;
    if (sigsetjmp(handler, 0) == 0) {
        PG_exception_stack = &handler;
        body();
        return;
    }
    scope.restore();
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
