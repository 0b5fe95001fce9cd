// A window function's arguments other than its rows' values.
#pragma once

#include "pg/input/window.hpp"

namespace shoal::pg {

inline std::string describe_row(std::size_t row) {
    return concat("row ", row + 1, " of the partition");
}

// Runs read(), and adds to any error the row that it had reached.
template <class Read>
void naming_row(const std::size_t& row, const Read& read) {
    try {
        read();
    } catch (Error& error) {
        error.message += concat(", in ", describe_row(row));
        throw;
    }
}

// An argument that is evaluated for each row only if it can differ between them.
class WindowArgument {
public:
    WindowArgument(FunctionCallInfo fcinfo, int position)
        : fcinfo_(fcinfo), window_(fcinfo), position_(position), is_constant_(window_.is_constant(position)) {
        if (is_constant_) constant_ = window_.current(position);
    }

    bool is_constant() const { return is_constant_; }
    Oid type() const { return argument_type(fcinfo_, position_); }
    NullableDatum at(std::size_t row) const {
        return is_constant_ ? constant_ : window_.fetch(position_, row);
    }

private:
    FunctionCallInfo fcinfo_;
    Window window_;
    int position_;
    bool is_constant_;
    NullableDatum constant_{};
};

[[noreturn]] inline void reject_change(std::string_view name, std::string_view value = {}) {
    throw Error(sqlstate::invalid_parameter_value,
                concat(name, " changes", value.empty() ? "" : " to ", value),
                "It must be the same throughout a partition. Add what it depends on to PARTITION BY.");
}

// An argument that must be the same throughout the partition.
template <class T>
class PartitionSetting {
public:
    PartitionSetting(FunctionCallInfo fcinfo, int position, const char* name, T (*read)(NullableDatum))
        : argument_(fcinfo, position), name_(name), read_(read), value_(read(argument_.at(0))) {}

    T operator*() const { return value_; }

    // Errors do not say which row it is.
    void check(std::size_t row) const {
        if (!argument_.is_constant() && row > 0) compare(argument_.at(row));
    }

private:
    void compare(NullableDatum value) const {
        if (read_(value) != value_) reject_change(name_, value_text(value, argument_.type()));
    }

    WindowArgument argument_;
    const char* name_;
    T (*read_)(NullableDatum);
    T value_;
};

}  // namespace shoal::pg
