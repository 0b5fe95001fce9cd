// The exceptions of engines and entry points. src/pg turns them into the server's errors.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "core/text.hpp"

namespace shoal {

struct SqlState {
    std::string_view code;
    bool operator==(const SqlState&) const = default;
};

// The names are those of appendix A of PostgreSQL's manual.
namespace sqlstate {
inline constexpr SqlState feature_not_supported{"0A000"};
inline constexpr SqlState data_exception{"22000"};
inline constexpr SqlState numeric_value_out_of_range{"22003"};
inline constexpr SqlState null_value_not_allowed{"22004"};
inline constexpr SqlState invalid_parameter_value{"22023"};
inline constexpr SqlState array_subscript_error{"2202E"};
inline constexpr SqlState invalid_text_representation{"22P02"};
inline constexpr SqlState invalid_binary_representation{"22P03"};
inline constexpr SqlState insufficient_privilege{"42501"};
inline constexpr SqlState ambiguous_column{"42702"};
inline constexpr SqlState undefined_column{"42703"};
inline constexpr SqlState datatype_mismatch{"42804"};
inline constexpr SqlState wrong_object_type{"42809"};
inline constexpr SqlState undefined_table{"42P01"};
inline constexpr SqlState insufficient_resources{"53000"};
inline constexpr SqlState out_of_memory{"53200"};
inline constexpr SqlState configuration_limit_exceeded{"53400"};
inline constexpr SqlState program_limit_exceeded{"54000"};
inline constexpr SqlState system_error{"58000"};
inline constexpr SqlState internal_error{"XX000"};
}  // namespace sqlstate

// Follow PostgreSQL's style guide: the message is a lower-case phrase, and detail and hint are sentences.
class Error : public std::exception {
public:
    Error(SqlState state, std::string message, std::string hint = {}, std::string detail = {})
        : state(state), message(std::move(message)), hint(std::move(hint)), detail(std::move(detail)) {}

    const char* what() const noexcept override { return message.c_str(); }

    SqlState state;
    std::string message;
    std::string hint;
    std::string detail;
};

// The GPU is absent, full or failed. The same job may still succeed on the CPU.
class GpuError : public Error {
public:
    using Error::Error;
};

// A job throws this when it finds its stop flag set.
class Stopped : public std::exception {
public:
    const char* what() const noexcept override { return "the job was stopped"; }
};

}  // namespace shoal
