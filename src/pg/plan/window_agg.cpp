// The driver for the server's WindowAgg, which calls a window function once for each row. It serves wherever
// the plan node does not, and is the plan node's oracle in the tests.
#include <cassert>

#include "pg/plan/paths.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "windowapi.h"
}

namespace shoal::pg {
namespace {

// The server's API for window functions gives neither the frame nor the plan. These are the first members of
// its private WindowObjectData (nodeWindowAgg.c).
struct WindowObjectHead {
    NodeTag type;
    WindowAggState* state;
};

// Follows a reference to a column of the plan's child down to where that column is computed.
Node* source_of(Node* value, const Plan* plan) {
    for (; IsA(value, Var) && castNode(Var, value)->varno == OUTER_VAR && plan->lefttree != nullptr;
         plan = plan->lefttree)
        value = node_cast(
            list_nth_node(TargetEntry, plan->lefttree->targetlist, castNode(Var, value)->varattno - 1)->expr);
    return value;
}

WindowSite site_of(FunctionCallInfo fcinfo) {
    const auto* head = reinterpret_cast<const WindowObjectHead*>(PG_WINDOW_OBJECT());
    assert(IsA(head, WindowObjectData) && IsA(head->state, WindowAggState));
    WindowSite site{CallSite(fcinfo->flinfo), head->state->frameOptions, NIL,
                    castNode(WindowAgg, head->state->ss.ps.plan)->ordNumCols > 0};
    for (Node* argument : members<Node>(site.arguments()))
        site.written_arguments = server(
            [&] { return lappend(site.written_arguments, source_of(argument, head->state->ss.ps.plan)); });
    return site;
}

// Fetches the arguments from the current partition. A constant is evaluated only once for each block, because
// each fetch costs a seek once the partition has spilled.
class PartitionArguments final : public BlockSource {
public:
    PartitionArguments(const CallSite& site, WindowObject window) : window_(window) {
        for (int position = 0; position < list_length(site.arguments()); ++position) {
            const TypeLayout layout = TypeLayout::of(site.argument_type(position));
            if (server([&] { return is_same_in_every_row(site.argument(position)); })) {
                constants_.push_back({position, layout});
            } else {
                add_varying(position, layout);
            }
        }
    }

private:
    struct Constant {
        int position;
        TypeLayout layout;
        NullableDatum value{};
    };

    Block load(std::size_t first, std::size_t end) override {
        Block block = with_copies({first, 0, {}}, end, [&](std::size_t row, int argument) {
            NullableDatum value{};
            server([&] {
                value.value = WinGetFuncArgInPartition(window_, argument, static_cast<int>(row),
                                                       WINDOW_SEEK_HEAD, false, &value.isnull, nullptr);
            });
            return value;
        });
        for (Constant& constant : constants_) {
            NullableDatum& value = constant.value;
            server([&] { value.value = WinGetFuncArgCurrent(window_, constant.position, &value.isnull); });
            block.arguments.at(constant.position) = Values::constant(value, constant.layout);
        }
        return block;
    }

    WindowObject window_;
    std::vector<Constant> constants_;
};

// The values of the partition's rows from `first` on.
struct Solved {
    std::size_t first = 0;
    WindowResult result;
};

class WindowAggDriver {
public:
    WindowAggDriver(FunctionCallInfo fcinfo, MakeWindowFunction make)
        : window_(PG_WINDOW_OBJECT()),
          site_(site_of(fcinfo)),
          function_(make(site_)),
          type_(ResultType::of(site_)),
          arguments_(site_, window_) {}

    NullableDatum current_value() {
        const auto row = static_cast<std::size_t>(WinGetCurrentPosition(window_));
        if (row == 0) begin_partition();
        if (row >= solved_->first + solved_->result.rows) solve_from(row);
        // PostgreSQL 15 looks for a memory context's header before the value, so a ColumnReader cannot serve.
        const std::size_t own_row = row - solved_->first;
        NullableDatum value{};
        solved_->result.values.fill({{&own_row, 1}, &value, type_, in_current_context});
        return value;
    }

private:
    // The server resets the partition's memory context after its last row, which frees the result.
    void begin_partition() {
        MemoryContext partition =
            server([&] { return GetMemoryChunkContext(WinGetPartitionLocalMemory(window_, 1)); });
        solved_ = &create_in(partition, [] { return Solved(); });
    }

    [[gnu::noinline]] void solve_from(std::size_t row) {
        *solved_ = {row, {}};
        Call call(site_);
        const auto end = static_cast<std::size_t>(server([&] { return WinGetPartitionRowCount(window_); }));
        check_row_count(end);
        // The constants of an earlier block were freed with the row for which it was loaded.
        arguments_.release();
        Rows rows(arguments_, row, end, row);
        if (rows.first_block().size < rows.size()) {
            const auto count = static_cast<double>(rows.size());
            const double bytes = arguments_.bytes_per_value();
            call.expect(function_->forecast(count, bytes),
                        count * (seconds_per::window_row + seconds_per::parsed_byte * bytes));
        }
        solved_->result = function_->solve(call, rows);
        call.count_rows(solved_->result.rows);
    }

    WindowObject window_;
    WindowSite site_;
    std::unique_ptr<WindowFunction> function_;
    ResultType type_;
    PartitionArguments arguments_;
    Solved* solved_ = nullptr;
};

}  // namespace

Datum call_from_window_agg(FunctionCallInfo fcinfo, MakeWindowFunction make) {
    WindowAggDriver& driver = call_site_state(fcinfo, [&] { return WindowAggDriver(fcinfo, make); });
    return returned(fcinfo, driver.current_value());
}

}  // namespace shoal::pg
