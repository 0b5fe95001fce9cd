// Reads and writes a model's binary form, whose layout is in docs/internals/hmm.md. Stored models outlive
// this code, so a change to the layout needs a new version, and a reader for each old one. A new family needs
// neither.
#include <algorithm>
#include <array>
#include <bit>

#include "core/error.hpp"
#include "engines/hmm/formats/formats.hpp"

namespace shoal::hmm {
namespace {

constexpr std::uint8_t version = 1;
constexpr std::size_t fixed_bytes = 32;  // The header and the fit take this much.

enum Flag : std::uint16_t {
    has_state_names = 1,
    unknown_is_missing = 2,
    has_fit = 4,
    has_converged = 8,
    is_tied = 16,
    is_spherical = 32,
    has_fixed_start = 64,  // This and the next two bits are Fit::fixed.
    has_floored_states = 512,
    has_log_start = 1024,
    first_unknown_flag = 2048,
};

// Lists the sizes that the header holds.
std::vector<std::size_t Sizes::*> stored_sizes(Family family) {
    std::vector<std::size_t Sizes::*> sizes = {&Sizes::states, &Sizes::width};
    if (is_mixture(family)) sizes.push_back(&Sizes::components);
    if (family == Family::autoregressive) sizes.insert(sizes.end(), {&Sizes::lags, &Sizes::history});
    return sizes;
}

template <class T>
using Bytes = std::array<char, sizeof(T)>;

// Converts to or from little-endian.
template <class T>
Bytes<T> reordered(Bytes<T> bytes) {
    if constexpr (std::endian::native == std::endian::big) std::ranges::reverse(bytes);
    return bytes;
}

class ByteWriter {
public:
    explicit ByteWriter(const Job& job) : job_(job) {}

    template <class T>
    void numbers(std::span<const T> values) {
        char* out = grow(values.size_bytes());
        for (const T value : values) {
            job_.check_stop();
            out = std::ranges::copy(reordered<T>(std::bit_cast<Bytes<T>>(value)), out).out;
        }
    }

    template <class T>
    void number(T value) {
        numbers<T>({&value, 1});
    }

    void names(const Names& names) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::string_view name = names[i];
            number(static_cast<std::uint32_t>(name.size()));
            std::ranges::copy(name, grow(name.size()));
        }
    }

    Vector<char> bytes;

private:
    char* grow(std::size_t size) {
        bytes.resize(bytes.size() + size);
        return bytes.data() + bytes.size() - size;
    }

    const Job& job_;
};

std::size_t bytes_of(const Names& names) {
    return names.size() * sizeof(std::uint32_t) + names.text_bytes();
}

[[noreturn]] void reject(std::string_view why, std::string hint = {}) {
    throw Error(sqlstate::invalid_binary_representation, concat("invalid binary hmm_model: ", why),
                std::move(hint));
}

class ByteReader {
public:
    ByteReader(const Job& job, std::string_view bytes) : job_(job), rest_(bytes) {}

    template <class T>
    T number() {
        return decode<T>(&take(sizeof(T)).front());
    }

    Tensor tensor(Shape shape) {
        const std::size_t count = element_count(shape);
        const std::string_view bytes = take(count * sizeof(double));
        Tensor tensor{std::move(shape), Vector<double>(count)};
        job_.for_blocks(count, [&](std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i)
                tensor.values[i] = decode<double>(&bytes[i * sizeof(double)]);
        });
        return tensor;
    }

    Names names(std::size_t count) {
        Names names;
        while (names.size() < count) names.push_back(take(number<std::uint32_t>()));
        return names;
    }

    ColumnFields column(std::size_t states) {
        const auto family = number<std::uint8_t>();
        if (family == 0 || family > std::size(column_traits)) reject("the family of a column is not known");
        const ColumnTraits& traits = traits_of(ColumnFamily{family});
        ColumnFields column{std::string(traits.name), {}};
        for (std::size_t p = 0; p < traits.parameter_count(); ++p)
            column.parameters.emplace(traits.parameters.at(p), tensor({states}));
        return column;
    }

    Tensor states() {
        Tensor list{{number<std::uint32_t>()}, {}};
        while (list.values.size() < list.shape[0]) list.values.push_back(number<std::uint32_t>());
        return list;
    }

    bool at_end() const { return rest_.empty(); }

private:
    template <class T>
    static T decode(const char* from) {
        Bytes<T> bytes;
        std::copy_n(from, sizeof(T), bytes.begin());
        return std::bit_cast<T>(reordered<T>(bytes));
    }

    std::string_view take(std::size_t size) {
        job_.check_stop();
        if (size > rest_.size()) reject("it ends too soon");
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    const Job& job_;
    std::string_view rest_;
};

}  // namespace

Vector<char> to_binary(const Model& model, const Job& job) {
    const Fit fit = model.fit.value_or(Fit{});
    ByteWriter out(job);
    // Growing the buffer would copy all the numbers, and a copy cannot be stopped.
    out.bytes.reserve(fixed_bytes + model.numbers() * sizeof(double) + bytes_of(model.state_names) +
                      bytes_of(model.symbols) + model.column_families.size() +
                      (1 + model.floored_states.size()) * sizeof(std::uint32_t));
    out.number(version);
    out.number(model.family);
    out.number(static_cast<std::uint16_t>(
        (model.state_names.empty() ? 0 : has_state_names) |
        (model.unknown_is_missing ? unknown_is_missing : 0) | (model.fit ? has_fit : 0) |
        (fit.converged ? has_converged : 0) | (model.constraint == Constraint::tied ? is_tied : 0) |
        (model.constraint == Constraint::spherical ? is_spherical : 0) |
        fit.fixed.to_ulong() * has_fixed_start | (model.floored_states.empty() ? 0 : has_floored_states) |
        (model.log_start.empty() ? 0 : has_log_start)));
    const Sizes sizes = model.sizes();
    for (const auto size : stored_sizes(model.family)) out.number(static_cast<std::uint32_t>(sizes.*size));
    for (const ModelArray& array : arrays_of(model.family, sizes)) {
        out.numbers<double>(model.*array.field->values);
    }
    for (std::size_t d = 0; d < model.column_families.size(); ++d) {
        out.number(model.column_families[d]);
        for (std::size_t p = 0; p < traits_of(model.column_families[d]).parameter_count(); ++p) {
            for (std::size_t state = 0; state < model.states; ++state)
                out.number(model.columns[state * model.dimensions + d].at(p));
        }
    }
    out.names(model.state_names);
    out.names(model.symbols);
    if (!model.floored_states.empty()) out.number(static_cast<std::uint32_t>(model.floored_states.size()));
    for (const std::uint32_t state : model.floored_states) out.number(state + 1);
    if (model.fit) {
        out.number(fit.log_likelihood);
        out.number(fit.iterations);
    }
    return std::move(out.bytes);
}

Model from_binary(std::string_view bytes, const Job& job) {
    ByteReader in(job, bytes);
    if (const auto found = in.number<std::uint8_t>(); found != version) {
        reject(concat("its version is ", found), "It may have been written by a later release of pg_shoal.");
    }
    const auto family = in.number<Family>();
    if (family < Family::categorical || static_cast<std::size_t>(family) > std::size(family_traits))
        reject("its kind is not known");
    const auto flags = in.number<std::uint16_t>();
    const Parts fixed(flags / has_fixed_start);
    const auto has = [&](unsigned wanted) { return (flags & wanted) == wanted; };
    if (flags >= first_unknown_flag || has(is_tied | is_spherical) ||
        (!has(has_fit) && (has(has_converged) || fixed.any())))
        reject("its flags are not known");
    Sizes sizes{.has_log_start = has(has_log_start)};
    for (const auto size : stored_sizes(family)) sizes.*size = in.number<std::uint32_t>();
    check_size(family, sizes);
    const ObservationKind observations = traits_of(family).observations;
    if (observations == ObservationKind::log_likelihoods && sizes.width != sizes.states)
        reject("it has not one score for each state");

    Fields fields;
    fields.kind = traits_of(family).kind;
    for (auto& [field, shape] : arrays_of(family, sizes)) fields.*field->member = in.tensor(std::move(shape));
    if (family == Family::columns) fields.columns.emplace();
    while (fields.columns && fields.columns->size() < sizes.width)
        fields.columns->push_back(in.column(sizes.states));
    if (has(has_state_names)) fields.states = in.names(sizes.states);
    if (observations == ObservationKind::symbol) fields.symbols = in.names(sizes.width);
    if (has(unknown_is_missing)) fields.unknown = "missing";
    if (has(is_tied)) fields.covariance = name_of(Constraint::tied);
    if (has(is_spherical)) fields.covariance = name_of(Constraint::spherical);
    if (has(has_floored_states)) fields.floored_states = in.states();
    if (has(has_fit)) {
        fields.fixed = names_of(fixed);
        fields.log_likelihood = in.number<double>();
        fields.iterations = in.number<std::int32_t>();
        fields.converged = has(has_converged);
    }
    if (!in.at_end()) reject("bytes follow its end");
    return make_model(std::move(fields), job);
}

}  // namespace shoal::hmm
