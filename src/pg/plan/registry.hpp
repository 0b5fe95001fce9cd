#pragma once

#include <cstring>

#include "pg/server/call_site.hpp"

namespace shoal::pg {

// Lets the planner find the description of a function from its OID. Objects of this class have static
// storage, and link themselves into a list when the library is loaded.
template <class Description>
class Registered {
public:
    Registered(const char* symbol, PGFunction address, Description description) noexcept
        : symbol_(symbol), address_(address), description_(description), next_(first_) {
        first_ = this;
    }

    // Returns null for a function that is not ours. It does so too for one that was given SECURITY DEFINER or
    // a SET clause, which only the server's own call applies. This calls the server without a guard.
    static const Description* find(Oid function) {
        // The name is compared first, because asking for an address loads the function's library.
        const char* symbol = c_symbol_of(function);
        for (const Registered* entry = first_; entry != nullptr && symbol != nullptr; entry = entry->next_) {
            if (std::strcmp(entry->symbol_, symbol) != 0) continue;
            FmgrInfo called{};
            fmgr_info(function, &called);
            return called.fn_addr == entry->address_ && !called.fn_strict ? &entry->description_ : nullptr;
        }
        return nullptr;
    }

private:
    static inline constinit const Registered* first_ = nullptr;

    const char* symbol_;
    PGFunction address_;
    Description description_;
    const Registered* next_;
};

}  // namespace shoal::pg
