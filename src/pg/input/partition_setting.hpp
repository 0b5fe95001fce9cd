#pragma once

#include <string_view>

#include "pg/input/rows.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

[[noreturn]] inline void reject_change(std::string_view name, std::string_view value = {}) {
    throw Error(sqlstate::invalid_parameter_value,
                concat(name, " changes", value.empty() ? "" : " to ", value),
                "It must be the same throughout a partition. Add what it depends on to PARTITION BY.");
}

// An argument of a window function that must be the same in every row of a partition.
template <class T>
class PartitionSetting {
public:
    // `read` throws unless the value is allowed.
    PartitionSetting(const Call& call, const Rows& rows, int position, const char* name,
                     T (*read)(NullableDatum))
        : site_(call.site()),
          position_(position),
          name_(name),
          read_(read),
          value_(read(rows.first_block()[position][0])) {}

    // The catalog of an earlier release may lack the argument, which then has the value `absent`.
    PartitionSetting(const Call& call, const Rows& rows, int position, const char* name,
                     T (*read)(NullableDatum), T absent)
        : site_(call.site()),
          position_(position),
          name_(name),
          read_(read),
          value_(position < list_length(site_.arguments()) ? read(rows.first_block()[position][0]) : absent) {
    }

    T operator*() const { return value_; }

    // Throws if row i of the block has another value.
    void check(const Block& block, std::size_t i) const {
        const Values& values = block.arguments[position_];
        if (!values.is_constant() && !values.repeats(i)) compare(values[i]);
    }

private:
    void compare(NullableDatum value) const {
        if (read_(value) != value_) reject_change(name_, value_text(value, site_.argument_type(position_)));
    }

    CallSite site_;
    int position_;
    const char* name_;
    T (*read_)(NullableDatum);
    T value_;
};

}  // namespace shoal::pg
