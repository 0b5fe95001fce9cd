#pragma once

#include <cstddef>
#include <type_traits>

#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "windowapi.h"
}

namespace shoal::pg {

// A window function's view of its partition. Rows count from 0, in window order.
class Window {
public:
    explicit Window(FunctionCallInfo fcinfo)
        : fcinfo_(fcinfo),
          window_(PG_WINDOW_OBJECT()),
          current_row_(static_cast<std::size_t>(WinGetCurrentPosition(window_))) {}

    std::size_t current_row() const { return current_row_; }

    // Makes the server read the whole partition.
    std::size_t rows() const {
        const auto rows = static_cast<std::size_t>(server([&] { return WinGetPartitionRowCount(window_); }));
        check_row_count(rows);
        return rows;
    }

    // make()'s result, made at the partition's first row and destroyed after its last.
    template <class Make>
    std::invoke_result_t<Make>& partition_state(const Make& make) const {
        // The server asks for every row in turn. Only at the first does it allocate, and so can fail.
        return current_row_ > 0 ? **local_memory<decltype(make())*>() : begin_partition(make);
    }

    // Whether an argument cannot differ between rows, as constants, parameters and uncorrelated subqueries
    // cannot. Read such a one once, with current(): each further argument fetched for a row costs a seek,
    // which is slow once the partition has spilled.
    bool is_constant(int argument) const {
        auto* expression =
            static_cast<Node*>(list_nth(castNode(WindowFunc, fcinfo_->flinfo->fn_expr)->args, argument));
        if (IsA(expression, Const) || IsA(expression, Var)) return IsA(expression, Const);
        return server([&] {
            return !contain_var_clause(expression) && !contain_subplans(expression) &&
                   !contain_volatile_functions(expression);
        });
    }

    NullableDatum current(int argument) const {
        NullableDatum result{};
        server([&] { result.value = WinGetFuncArgCurrent(window_, argument, &result.isnull); });
        return result;
    }

    // A value passed by reference lasts only until the next fetch, so use it up first.
    NullableDatum fetch(int argument, std::size_t row) const {
        NullableDatum result{};
        server([&] { result.value = evaluate(argument, row, result.isnull); });
        return result;
    }

    // Calls read(row) for rows from begin to end, or until it returns false, and frees what the server
    // allocates for each: computed arguments and detoasted values would otherwise pile up.
    template <class Read>
    static void for_rows(std::size_t begin, std::size_t end, const Read& read) {
        const ScratchContext scratch;
        for (std::size_t row = begin; row < end; ++row) {
            if constexpr (std::is_void_v<decltype(read(row))>) {
                read(row);
            } else if (!read(row)) {
                return;
            }
            scratch.reset();
            check_for_interrupts();
        }
    }

    // As for_rows over the whole partition, with read(fetch(argument, row)) for the rows that are
    // wanted(row). One guard serves all these fetches, which shows where a row is as cheap as a point.
    template <class Wanted, class Read>
    void for_values(int argument, const Wanted& wanted, const Read& read) const {
        const std::size_t end = rows();
        const ScratchContext scratch;
        server([&] {
            for (std::size_t row = 0; row < end; ++row) {
                if (wanted(row)) {
                    bool is_null = false;
                    const Datum value = evaluate(argument, row, is_null);
                    read(NullableDatum{value, is_null});
                }
                scratch.reset();
                CHECK_FOR_INTERRUPTS();
            }
        });
    }

private:
    template <class T>
    T* local_memory() const {
        return static_cast<T*>(WinGetPartitionLocalMemory(window_, sizeof(T)));
    }

    // Apart, so that the path of all other rows stays short.
    template <class Make>
    [[gnu::noinline]] std::invoke_result_t<Make>& begin_partition(const Make& make) const {
        auto** state = server([&] { return local_memory<decltype(make())*>(); });
        *state = &create_in(GetMemoryChunkContext(static_cast<void*>(state)), make);
        return **state;
    }

    // Unguarded.
    Datum evaluate(int argument, std::size_t row, bool& is_null) const {
        return WinGetFuncArgInPartition(window_, argument, static_cast<int>(row), WINDOW_SEEK_HEAD, false,
                                        &is_null, nullptr);
    }

    FunctionCallInfo fcinfo_;
    WindowObject window_;
    std::size_t current_row_;
};

}  // namespace shoal::pg
