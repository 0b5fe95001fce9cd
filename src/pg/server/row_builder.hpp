// Forms the rows of a result as heap tuples, in memory of its own. It is safe on any thread.
#pragma once

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/job.hpp"
#include "core/memory.hpp"
#include "pg/server/columns.hpp"
#include "pg/server/guard.hpp"

namespace shoal::pg {

// A cache line of its own, since threads work on neighbours.
class alignas(64) RowBuilder {
public:
    // Drops the rows that it holds.
    void start(TupleDesc description, const Job& job);

    // These values last until their row is added. One too large for the server is refused with SQLSTATE
    // 54000.
    Datum text(std::string_view text);
    Datum text_array(std::size_t size, FunctionRef<std::string(std::size_t)> element);
    Datum bigint_array(std::size_t size, FunctionRef<int64(std::size_t)> element);

    // One for each column.
    void add(std::initializer_list<Field> fields);

    // For the backend alone.
    void copy_to(Tuplestorestate* store);

private:
    using Bytes = Vector<std::byte>;

    Bytes& next_value(std::size_t bytes);

    TupleDesc description_ = nullptr;
    const Job* job_ = nullptr;
    std::array<Bytes, 4> values_;
    std::size_t values_used_ = 0;
    Bytes tuples_;
    std::size_t tuple_bytes_ = 0;
};

}  // namespace shoal::pg
