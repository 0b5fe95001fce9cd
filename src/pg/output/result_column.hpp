// A column of a function's result. It holds what the engine found, and makes the SQL values of any rows that
// are asked for: in any order, on any thread, and without the server.
//
// A function lists all its columns or fields, in the catalog's order. Those that the catalog lacks, or that
// the query does not use, are never made. CallSite::wants() tells that before the work.
#pragma once

#include <cassert>
#include <functional>
#include <memory>
#include <vector>

#include "pg/input/row_selection.hpp"
#include "pg/output/values.hpp"

namespace shoal::pg {

// What the catalog says of a column. It is looked up on the backend, so that any thread can read it.
struct ResultType {
    // Returns the type of a call's value, without the fields that the query does not use.
    static ResultType of(const CallSite& site);
    // The descriptions that it refers to are in the current memory context.
    static ResultType of(Oid type);

    Oid oid = InvalidOid;             // It is invalid for a field that is not wanted.
    TupleDesc record = nullptr;       // This describes a record, or the elements of an array of records.
    HeapTupleHeader blank = nullptr;  // This is such a record, all NULL, as the server forms it.
    std::vector<ResultType> fields{};
};

// A request for the values of some rows. values[i] is to get that of rows[i].
struct ResultCells {
    std::span<const std::size_t> rows;
    NullableDatum* values;
    const ResultType& type;
    Allocate allocate;
};

class ResultColumn {
public:
    ResultColumn() = default;

    // value_of(row) returns one of the types that values.hpp lists. It must own all that it reads.
    template <std::invocable<std::size_t> ValueOf>
    ResultColumn(ValueOf value_of)
        : ResultColumn(from_cells(
              [value_of = std::move(value_of)](const ResultCells& cells) { fill_each(cells, value_of); })) {}

    // As above, for value_of(row, scratch). Each run of rows gets a new Scratch, such as a buffer or a
    // cursor, to which the value may refer. The value must not depend on what an earlier row left there.
    template <class Scratch, class ValueOf>
    static ResultColumn with_scratch(ValueOf value_of) {
        return from_cells([value_of = std::move(value_of)](const ResultCells& cells) {
            Scratch scratch{};
            fill_each(cells, [&](std::size_t row) { return value_of(row, scratch); });
        });
    }

    // Makes a column of fill(cells).
    template <class Fill>
    static ResultColumn from_cells(Fill fill) {
        ResultColumn column;
        column.state_ = std::make_shared<const Fill>(std::move(fill));
        column.fill_ = [](const void* state, const ResultCells& cells) {
            (*static_cast<const Fill*>(state))(cells);
        };
        return column;
    }

    void fill(const ResultCells& cells) const { fill_(state_.get(), cells); }

private:
    template <class T>
    static bool is_of_type(const T& /*value*/, Oid type) {
        return std::same_as<T, double> == (type == FLOAT8OID) && std::same_as<T, bool> == (type == BOOLOID);
    }
    template <class T>
    static bool is_of_type(const std::optional<T>& value, Oid type) {
        return !value || is_of_type(*value, type);
    }

    template <class ValueOf>
    static void fill_each(const ResultCells& cells, const ValueOf& value_of) {
        for (std::size_t i = 0; i < cells.rows.size(); ++i) {
            const auto& value = value_of(cells.rows[i]);
            assert(is_of_type(value, cells.type.oid));
            cells.values[i] = to_datum(value, cells.allocate);
        }
    }

    std::shared_ptr<const void> state_;
    void (*fill_)(const void* state, const ResultCells& cells) = nullptr;
};

// A scratch that finds the run in which a row lies, such as a pair's query or a step's sequence.
class RunCursor {
public:
    // Run i has the rows from starts[i] up to starts[i + 1]. Rows mostly come in order, so the last run and
    // the next are tried before a search.
    template <class Starts>
    std::size_t seek(const Starts& starts, std::size_t row) {
        if (row >= starts[run_ + 1]) ++run_;
        if (row < starts[run_] || row >= starts[run_ + 1])
            run_ = std::ranges::upper_bound(starts, row) - starts.begin() - 1;
        return run_;
    }

private:
    std::size_t run_ = 0;
};

// Lets several columns own one result.
template <class T>
std::shared_ptr<const T> share(T result) {
    return std::make_shared<const T>(std::move(result));
}

// Returns a maker of columns whose row i is items[i], where `items` is part of the owner. Give it a function
// of an item, or a pointer to a member.
template <class Owner, class Item>
auto columns_of(const std::shared_ptr<Owner>& owner, const Vector<Item>& items) {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): this runs once for each column.
    return [items = std::shared_ptr<const Item>(owner, items.data())](auto value_of) {
        return ResultColumn(
            [=](std::size_t row) -> decltype(auto) { return std::invoke(value_of, items.get()[row]); });
    };
}

// Counts the rows from 0.
inline ResultColumn row_numbers() {
    return [](std::size_t row) { return row; };
}

ResultColumn record_of(std::vector<ResultColumn> fields);

namespace detail {
// items[i] is the item of cells.rows[i].
void fill_from_items(const ResultCells& cells, std::span<Index> items, const ResultColumn& column);
// The items of cells.rows[i] end at ends[i].
void fill_record_arrays(const ResultCells& cells, std::span<const std::size_t> items,
                        std::span<const std::size_t> ends, const ResultColumn& records);
inline constexpr std::size_t items_at_once = 256;
}  // namespace detail

// A row has the value of the column's row item_of(row), or NULL if that is no_index.
template <class ItemOf>
ResultColumn through(ItemOf item_of, ResultColumn column) {
    return ResultColumn::from_cells([item_of = std::move(item_of),
                                     column = std::move(column)](const ResultCells& cells) {
        std::array<Index, detail::items_at_once> items;
        for (std::size_t first = 0; first < cells.rows.size(); first += items.size()) {
            const auto rows = cells.rows.subspan(first, std::min(items.size(), cells.rows.size() - first));
            std::ranges::transform(rows, items.begin(), std::cref(item_of));
            detail::fill_from_items({rows, cells.values + first, cells.type, cells.allocate}, items, column);
        }
    });
}

// The column's rows are those that took part in a job. The others are NULL.
inline ResultColumn for_selected(RowSelection selection, ResultColumn column) {
    return through([selection = std::move(selection)](std::size_t row) { return selection.position(row); },
                   std::move(column));
}

// items_of(row) returns a range of numbers, and the row's array has a record for each. The fields take those
// numbers as their rows.
template <class ItemsOf>
ResultColumn array_of_records(ItemsOf items_of, std::vector<ResultColumn> fields) {
    return ResultColumn::from_cells(
        [items_of = std::move(items_of), records = record_of(std::move(fields))](const ResultCells& cells) {
            Vector<std::size_t> items;
            std::vector<std::size_t> ends;
            for (const std::size_t row : cells.rows) {
                for (const std::size_t item : items_of(row)) items.push_back(item);
                ends.push_back(items.size());
            }
            detail::fill_record_arrays(cells, items, ends, records);
        });
}

}  // namespace shoal::pg
