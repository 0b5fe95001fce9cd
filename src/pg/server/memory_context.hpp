// C++ lifetimes tied to the server's memory contexts.
#pragma once

#include <memory>
#include <utility>

#include "pg/server/guard.hpp"

namespace shoal::pg {

// Keeps make()'s result until `context` is reset or deleted, which also happens after an error, under a
// LIMIT and when a cursor is abandoned.
template <class Make>
auto& create_in(MemoryContext context, const Make& make) {
    using T = decltype(make());
    std::unique_ptr<T> object(new T(make()));
    auto* callback = static_cast<MemoryContextCallback*>(
        server([&] { return MemoryContextAlloc(context, sizeof(MemoryContextCallback)); }));
    callback->func = [](void* owned) { delete static_cast<T*>(owned); };
    callback->arg = object.get();
    MemoryContextRegisterResetCallback(context, callback);
    return *object.release();
}

// Most rows allocate nothing, and this test is far cheaper than the call.
inline void reset_if_used(MemoryContext context) {
    if (!context->isReset || context->firstchild != nullptr) MemoryContextReset(context);
}

// While this lives, the server allocates in the given context.
struct ContextSwitch : Override<MemoryContext> {
    explicit ContextSwitch(MemoryContext context) : Override(CurrentMemoryContext, context) {}
};

// Returns the state of one call site in a query, which its first call makes in the query's memory. A function
// has only one such state.
template <class Make>
auto& call_site_state(FunctionCallInfo fcinfo, const Make& make) {
    FmgrInfo* site = fcinfo->flinfo;
    if (site->fn_extra == nullptr) {
        const ContextSwitch for_the_query(site->fn_mcxt);
        site->fn_extra = &create_in(site->fn_mcxt, make);
    }
    return *static_cast<decltype(make())*>(site->fn_extra);
}

// The name must be a literal.
inline MemoryContext new_context(MemoryContext parent, const char* name) {
    return server([&] { return AllocSetContextCreateInternal(parent, name, ALLOCSET_DEFAULT_SIZES); });
}

// While this lives, the server allocates in a context of its own, which reset() empties.
class ScratchContext {
public:
    void reset() const { reset_if_used(memory_.get()); }

private:
    std::unique_ptr<MemoryContextData, void (*)(MemoryContext)> memory_{
        new_context(CurrentMemoryContext, "pg_shoal scratch"), MemoryContextDelete};
    ContextSwitch in_use_{memory_.get()};
};

// Calls step(i) for i from `begin` up to `end`, or until it returns false. After each step it frees what the
// server has allocated, since computed and detoasted values would otherwise pile up, and serves interrupts.
template <class Step>
void for_each_on_backend(std::size_t begin, std::size_t end, const Step& step) {
    const ScratchContext scratch;
    for (std::size_t i = begin; i < end; ++i) {
        if constexpr (std::is_void_v<decltype(step(i))>) {
            step(i);
        } else if (!step(i)) {
            return;
        }
        scratch.reset();
        check_for_interrupts();
    }
}

}  // namespace shoal::pg
