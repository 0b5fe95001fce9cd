// The values of one expression in many rows, in memory that any thread may read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pg/input/arena.hpp"
#include "pg/server/call.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// How the values of a type are stored, as pg_type gives it.
struct TypeLayout {
    static TypeLayout of(Oid type);
    static TypeLayout of(TupleDesc description, std::size_t column) {
        const FormData_pg_attribute* attribute = TupleDescAttr(description, column);
        return {attribute->attlen, attribute->attbyval};
    }

    bool is_varlena() const { return length == -1; }
    // Returns the bytes of a value that is passed by reference, as it is stored.
    std::size_t size_of(const void* value) const {
        return att_addlength_pointer(0, length, static_cast<const char*>(value));
    }

    int16 length;
    bool by_value;
};

inline constexpr TypeLayout varlena_layout{-1, false};

// A view of consecutive rows of a Column, or of one value that all rows share.
class Values {
public:
    // All rows are NULL, as in an argument that the catalog of an earlier release lacks.
    Values() = default;
    // The value must outlive the view. An expanded object is flattened, in the current memory context.
    static Values constant(NullableDatum& value, TypeLayout layout);

    NullableDatum operator[](std::size_t row) const {
        return {datums_[row * step_], nulls_[row * step_] != 0};
    }

    const Datum& datum(std::size_t row) const { return datums_[row * step_]; }

    // Returns true if the row certainly holds the same value as the row before it.
    bool repeats(std::size_t row) const {
        if (row == 0) return false;
        const NullableDatum own = (*this)[row];
        const NullableDatum before = (*this)[row - 1];
        return own.isnull == before.isnull && (own.isnull || own.value == before.value);
    }

    // Returns the first row after `row` that may hold another value, or `end` if there is none before it.
    std::size_t run_end(std::size_t row, std::size_t end) const {
        if (is_constant()) return end;
        for (++row; row < end && repeats(row);) ++row;
        return row;
    }

    bool is_constant() const { return step_ == 0; }
    bool may_have_nulls() const { return may_have_nulls_; }
    // Returns false if every value has a plain header and is neither compressed nor stored out of line.
    bool may_need_detoasting() const { return may_need_detoasting_; }

    Values from(std::size_t row) const {
        Values rest = *this;
        rest.datums_ += row * step_;
        rest.nulls_ += row * step_;
        return rest;
    }

private:
    friend class Column;
    friend class Detoasted;

    static constexpr Datum no_datum = 0;
    static constexpr std::uint8_t is_null = 1;

    const Datum* datums_ = &no_datum;
    const std::uint8_t* nulls_ = &is_null;
    std::uint8_t step_ = 0;
    bool may_have_nulls_ = true;
    bool may_need_detoasting_ = false;
};

// A column owns copies of its values. They are aligned, and short varlena headers are widened.
class Column {
public:
    enum class Toast : std::uint8_t { keep, expand };

    struct Summary {
        void add(const Summary& more) {
            detoasted_bytes += more.detoasted_bytes;
            has_nulls |= more.has_nulls;
            has_toasted |= more.has_toasted;
        }

        std::size_t detoasted_bytes = 0;
        bool has_nulls = false;
        bool has_toasted = false;
    };

    explicit Column(TypeLayout layout, Toast toast = Toast::keep) : layout_(layout), toast_(toast) {}
    // Takes over values that lie in `arena`. Each row must then be set(), which threads may do.
    Column(TypeLayout layout, std::size_t rows, Arena arena, Summary summary)
        : layout_(layout), datums_(rows), nulls_(rows), arena_(std::move(arena)), summary_(summary) {}

    TypeLayout layout() const { return layout_; }
    std::size_t size() const { return datums_.size(); }
    NullableDatum operator[](std::size_t row) const { return {datums_[row], nulls_[row] != 0}; }
    Values values() const;

    // Returns the memory that the column holds.
    std::size_t bytes() const { return datums_.capacity() * bytes_per_row + arena_.capacity(); }
    // Returns the size of the values that are passed by reference, as it is or would be after detoasting.
    std::size_t detoasted_bytes() const { return summary_.detoasted_bytes; }

    static constexpr std::size_t bytes_per_row = sizeof(Datum) + sizeof(std::uint8_t);
    std::size_t capacity() const { return datums_.capacity(); }
    void reserve(std::size_t rows);

    // Adds a row. A value that equals the one before it shares its copy, as a model from a join does.
    void push_back(NullableDatum value) {
        if (size() == capacity()) reserve(size() + size() / 2 + 16);
        if (!value.isnull && !layout_.by_value) value.value = copy_unless_repeated(value.value);
        summary_.has_nulls |= value.isnull;
        datums_.push_back(value.value);
        nulls_.push_back(value.isnull ? 1 : 0);
    }
    // Adds value_at(0) to value_at(count - 1), in threads. A column that expands values needs
    // fetch_external().
    void append(const Call& call, std::size_t count, FunctionRef<NullableDatum(std::size_t)> value_at);
    void replace(std::size_t row, NullableDatum value);

    // The value is not copied.
    void set(std::size_t row, NullableDatum value) {
        datums_[row] = value.value;
        nulls_[row] = value.isnull ? 1 : 0;
    }
    // Only the backend can read values that are stored out of line, so append() and push_back() leave them.
    void fetch_external(const Call& call);

    // Makes row i what row order[i] was.
    void permute(const Call& call, std::span<const Index> order);

private:
    struct CopySize {
        std::size_t bytes;
        std::size_t detoasted_bytes;
        bool stays_toasted;
    };

    CopySize measure(Datum value) const;
    Datum copy_to(std::byte* place, Datum value, const CopySize& size) const;
    // Replaces the values of these rows by copies. Threads may do so for disjoint ranges.
    void copy_borrowed(std::size_t begin, std::size_t end);
    Datum copy(Datum value);
    Datum copy_unless_repeated(Datum value);

    TypeLayout layout_;
    Toast toast_ = Toast::keep;
    Vector<Datum> datums_;
    Vector<std::uint8_t> nulls_;
    Arena arena_;
    Summary summary_;
};

// Variable-length values without toasting. They are copied only if some value needs it.
class Detoasted {
public:
    Detoasted(const Call& call, Values values, std::size_t rows);

    NullableDatum operator[](std::size_t row) const { return values_[row]; }
    Values values() const { return values_; }

private:
    Column copies_{varlena_layout, Column::Toast::expand};
    Values values_;
};

// The rows that a plan has produced, with a Column for each entry of its target list.
class ColumnSet {
public:
    ColumnSet(TupleDesc description, Column::Toast toast) {
        for (int i = 0; i < description->natts; ++i)
            columns_.emplace_back(TypeLayout::of(description, i), toast);
    }
    ColumnSet(std::vector<Column> columns, std::size_t rows) : columns_(std::move(columns)), rows_(rows) {}

    std::size_t rows() const { return rows_; }
    std::size_t width() const { return columns_.size(); }
    Column& operator[](std::size_t column) { return columns_[column]; }
    const Column& operator[](std::size_t column) const { return columns_[column]; }

    std::size_t bytes() const {
        std::size_t total = 0;
        for (const Column& column : columns_) total += column.bytes();
        return total;
    }

    // The slot must be deformed. If this throws, the row has not been added, and no other may be.
    void push_back(const TupleTableSlot* slot) {
        for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].push_back(slot_value(slot, i));
        ++rows_;
    }

    // Makes room for at least `rows` rows. If the columns must grow, they grow to hold the rows that are
    // expected in the end. That may be far too many, so it counts only once many rows have come, and can
    // claim only some of the memory.
    void reserve(std::size_t rows, double expected_rows) {
        if (columns_.empty() || rows <= columns_.back().capacity()) return;
        const auto expected = static_cast<std::size_t>(std::min<double>(expected_rows, max_rows));
        constexpr std::size_t many_rows = 1 << 15;
        const std::size_t affordable =
            rows < many_rows ? 0 : host_budget().available() / 8 / (Column::bytes_per_row * width());
        const std::size_t wanted = std::max(rows + rows / 2, std::min(expected + expected / 16, affordable));
        for (Column& column : columns_) column.reserve(rows == expected ? rows : wanted);
    }

private:
    std::vector<Column> columns_;
    std::size_t rows_ = 0;
};

// Runs the body, and returns false if it ends with the error of shoal.memory_limit, which spilling may cure.
template <class Body>
bool fits_in_memory(const Body& body) {
    try {
        body();
        return true;
    } catch (const Error& error) {
        if (error.state != sqlstate::out_of_memory || dynamic_cast<const GpuError*>(&error) != nullptr) throw;
        return false;
    }
}

}  // namespace shoal::pg
