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

// State of one call site in a query, made on its first call.
template <class Make>
auto& call_site_state(FunctionCallInfo fcinfo, const Make& make) {
    FmgrInfo* site = fcinfo->flinfo;
    if (site->fn_extra == nullptr) site->fn_extra = &create_in(site->fn_mcxt, make);
    return *static_cast<decltype(make())*>(site->fn_extra);
}

// While this lives, the server allocates in a context of its own, which reset() empties.
class ScratchContext {
public:
    ScratchContext()
        : outer_(CurrentMemoryContext), scratch_(server([] {
              return AllocSetContextCreateInternal(CurrentMemoryContext, "pg_shoal scratch",
                                                   ALLOCSET_DEFAULT_SIZES);
          })) {
        MemoryContextSwitchTo(scratch_);
    }
    ScratchContext(const ScratchContext&) = delete;
    ScratchContext& operator=(const ScratchContext&) = delete;
    ~ScratchContext() {
        MemoryContextSwitchTo(outer_);
        MemoryContextDelete(scratch_);
    }

    void reset() const {
        if (!scratch_->isReset || scratch_->firstchild != nullptr) MemoryContextReset(scratch_);
    }

private:
    MemoryContext outer_;
    MemoryContext scratch_;
};

}  // namespace shoal::pg
