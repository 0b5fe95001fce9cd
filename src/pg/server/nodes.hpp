// The server's lists and expression trees, for C++.
#pragma once

#include <ranges>
#include <span>

#include "pg/server/postgres.hpp"

namespace shoal::pg {

inline std::span<const ListCell> cells_of(const List* list) {
    return list == NIL ? std::span<const ListCell>()
                       : std::span<const ListCell>(list->elements, list->length);
}

// This calls the server without a guard.
inline List* list_of(std::initializer_list<void*> pointers) {
    List* list = NIL;
    for (void* pointer : pointers) list = lappend(list, pointer);
    return list;
}

// Returns the members of a list of pointers, as a range.
template <class T>
auto members(const List* list) {
    return cells_of(list) |
           std::views::transform([](const ListCell& cell) { return static_cast<T*>(cell.ptr_value); });
}

// Returns a member of a list of lists.
inline List* list_at(const List* lists, int position) {
    return static_cast<List*>(list_nth(lists, position));
}

inline auto integers(const List* list) {
    return cells_of(list) | std::views::transform(&ListCell::int_value);
}

// The server's node types begin with the same tag, and its functions take them as Node, Expr or Path.
template <class To = Node, class From>
To* node_cast(From* node) {
    return reinterpret_cast<To*>(node);
}

// Returns a callback for one of the server's tree walkers or mutators, whose context must be the address of
// `visit`.
template <class Child, class Visit>
auto as_walker(const Visit& /*visit*/) {
    using Result = std::invoke_result_t<Visit, Child*>;
    Result (*walker)(Child*, void*) = [](Child* child, void* context) {
        return (*static_cast<const Visit*>(context))(child);
    };
#if PG_VERSION_NUM >= 160000
    return walker;
#else
    // PostgreSQL 15 declares the walker without parameters.
    return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(walker));
#endif
}

// Calls visit(child) for the direct children of an expression or a query until one returns true, and returns
// whether one did. A child may be null. This calls the server without a guard.
template <class Visit>
bool any_child(Node* node, const Visit& visit) {
    const auto walker = as_walker<Node>(visit);
    void* context = const_cast<Visit*>(&visit);
    return IsA(node, Query) ? query_tree_walker(castNode(Query, node), walker, context, 0)
                            : expression_tree_walker(node, walker, context);
}

}  // namespace shoal::pg
