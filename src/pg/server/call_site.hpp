#pragma once

#include "pg/server/guard.hpp"

namespace shoal::pg {

struct Usage;

// A set of a result's columns or fields has a bit for each.
inline constexpr std::size_t max_fields = 32;
inline constexpr std::uint32_t all_fields = ~std::uint32_t{0};

inline std::uint32_t field_bit(std::size_t field) {
    return field < max_fields ? std::uint32_t{1} << field : all_fields;
}

// A place in a query that calls one of pg_shoal's functions, whether the server calls it or a plan node does.
class CallSite {
public:
    // A plan node passes `usage`, to which the calls then add as they do to the statement's. It may also know
    // which fields the query uses.
    explicit CallSite(FmgrInfo* function, Usage* usage = nullptr, std::uint32_t used_fields = all_fields)
        : function_(function), usage_(usage), used_fields_(used_fields) {}

    FmgrInfo* function() const { return function_; }
    Usage* usage() const { return usage_; }
    std::uint32_t used_fields() const { return used_fields_; }
    // This context lasts until the query ends.
    MemoryContext context() const { return function_->fn_mcxt; }

    List* arguments() const;
    Expr* argument(int position) const { return static_cast<Expr*>(list_nth(arguments(), position)); }
    // Returns the type of the value that is passed, seen through any domain.
    Oid argument_type(int position) const;
    // Returns the type in the function's signature, which may be polymorphic.
    Oid declared_type(int position) const;
    // Returns the description of a composite result, or null for any other. It lasts until the query ends.
    TupleDesc result_record() const;
    // Returns false if nothing will read this column or field of the result, so that work for it can be
    // skipped. Only the backend may ask, so a window function does that in its constructor.
    bool wants(std::string_view field) const;

private:
    FmgrInfo* function_;
    Usage* usage_;
    std::uint32_t used_fields_;
};

// Raises the server's error unless the user may execute the function.
void check_execute_privilege(Oid function);

// Returns the name of the C symbol behind a function, or null for a function in another language. This calls
// the server without a guard.
const char* c_symbol_of(Oid function);

}  // namespace shoal::pg
