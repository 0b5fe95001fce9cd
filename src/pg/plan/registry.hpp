#pragma once

#include <cstring>

#include "pg/server/call_site.hpp"

namespace shoal::pg {

// Lets the planner find the description of a function from its OID. Objects of this class have static
// storage, and link themselves into a list when the library is loaded.
template <class Description>
class Registered {
public:
    Registered(const char* symbol, PGFunction address, Description description,
               bool is_strict = false) noexcept
        : symbol_(symbol),
          address_(address),
          description_(description),
          is_strict_(is_strict),
          next_(first_) {
        first_ = this;
    }

    // Returns null for a function that is not ours. It does so too for one that was given SECURITY DEFINER or
    // a SET clause, which only the server's own call applies. This calls the server without a guard.
    static const Description* find(Oid function) {
        // The name is compared first, because asking for an address loads the function's library.
        const Registered* entry = with_symbol_of(function);
        if (entry == nullptr) return nullptr;
        FmgrInfo called{};
        fmgr_info(function, &called);
        return called.fn_addr == entry->address_ && called.fn_strict == entry->is_strict_
                   ? &entry->description_
                   : nullptr;
    }

    // Returns what find() gave the planner, even if the function has been altered since.
    static Description planned(Oid function) {
        if (const Registered* entry = server([&] { return with_symbol_of(function); }))
            return entry->description_;
        throw Error(sqlstate::feature_not_supported,
                    "a function was replaced after the statement was planned", "Run the statement again.");
    }

private:
    static const Registered* with_symbol_of(Oid function) {
        const char* symbol = c_symbol_of(function);
        const Registered* entry = symbol != nullptr ? first_ : nullptr;
        while (entry != nullptr && std::strcmp(entry->symbol_, symbol) != 0) entry = entry->next_;
        return entry;
    }

    static inline constinit const Registered* first_ = nullptr;

    const char* symbol_;
    PGFunction address_;
    Description description_;
    bool is_strict_;
    const Registered* next_;
};

}  // namespace shoal::pg
