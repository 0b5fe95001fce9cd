#include "pg/input/column.hpp"

#include <lz4.h>

#include <cassert>
#include <cstring>
#include <mutex>

#include "core/algorithms.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "access/toast_compression.h"
#include "common/pg_lzcompress.h"
}

namespace shoal::pg {
namespace {

// Threads take it once for each range of rows, so one serves all columns.
std::mutex bookkeeping;

// Returns the size that a toasted value has once it is detoasted, with its header.
std::size_t detoasted_size(const varlena* value) {
    if (VARATT_IS_COMPRESSED(value)) return VARHDRSZ + VARDATA_COMPRESSED_GET_EXTSIZE(value);
    assert(VARATT_IS_EXTERNAL_ONDISK(value));
    varatt_external pointer;
    std::memcpy(&pointer, VARDATA_EXTERNAL(value), sizeof pointer);
    return pointer.va_rawsize;
}

// Unlike the server's function, this is safe on any thread. It writes detoasted_size(value) bytes.
void decompress(const varlena* value, std::byte* place) {
    constexpr SqlState data_corrupted{"XX001"};
    const char* source = reinterpret_cast<const char*>(value) + VARHDRSZ_COMPRESSED;
    const auto source_bytes = static_cast<int>(VARSIZE(value) - VARHDRSZ_COMPRESSED);
    const auto bytes = static_cast<int>(VARDATA_COMPRESSED_GET_EXTSIZE(value));
    SET_VARSIZE(place, VARHDRSZ + bytes);
    const int written = VARDATA_COMPRESSED_GET_COMPRESS_METHOD(value) == TOAST_LZ4_COMPRESSION_ID
                            ? LZ4_decompress_safe(source, VARDATA(place), source_bytes, bytes)
                            : pglz_decompress(source, source_bytes, VARDATA(place), bytes, true);
    if (written != bytes) throw Error(data_corrupted, "compressed data is corrupt");
}

// A short header and a long one make no difference.
bool have_same_bytes(const varlena* a, const varlena* b) {
    const auto bytes_of = [](const varlena* value) {
        return is_toasted(value) ? std::string_view(reinterpret_cast<const char*>(value), VARSIZE_ANY(value))
                                 : std::string_view(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
    };
    return is_toasted(a) == is_toasted(b) && bytes_of(a) == bytes_of(b);
}

// The result may still be compressed.
Datum fetched(Datum external) {
    return server([&] { return PointerGetDatum(detoast_external_attr(as_varlena(external))); });
}

}  // namespace

TypeLayout TypeLayout::of(Oid type) {
    TypeLayout layout{};
    server([&] { get_typlenbyval(type, &layout.length, &layout.by_value); });
    return layout;
}

Values Values::constant(NullableDatum& value, TypeLayout layout) {
    const bool is_varlena = !value.isnull && layout.is_varlena();
    if (is_varlena && is_in_other_memory(as_varlena(value.value))) value.value = fetched(value.value);
    Values values;
    values.datums_ = &value.value;
    values.nulls_ = reinterpret_cast<const std::uint8_t*>(&value.isnull);
    values.may_have_nulls_ = value.isnull;
    values.may_need_detoasting_ = is_varlena && VARATT_IS_EXTENDED(as_varlena(value.value));
    return values;
}

Values Column::values() const {
    Values values;
    values.datums_ = datums_.data();
    values.nulls_ = nulls_.data();
    values.step_ = 1;
    values.may_have_nulls_ = summary_.has_nulls;
    values.may_need_detoasting_ = summary_.has_toasted;
    return values;
}

void Column::reserve(std::size_t rows) {
    nulls_.reserve(rows);
    datums_.reserve(rows);
}

inline Column::CopySize Column::measure(Datum value) const {
    if (!layout_.is_varlena()) {
        const std::size_t bytes = layout_.size_of(DatumGetPointer(value));
        return {bytes, bytes, false};
    }
    const varlena* stored = as_varlena(value);
    if (!is_toasted(stored)) {
        const std::size_t bytes = VARHDRSZ + VARSIZE_ANY_EXHDR(stored);
        return {bytes, bytes, false};
    }
    const std::size_t whole = detoasted_size(stored);
    if (toast_ == Toast::expand && VARATT_IS_COMPRESSED(stored)) return {whole, whole, false};
    return {VARSIZE_ANY(stored), whole, true};
}

inline Datum Column::copy_to(std::byte* place, Datum value, const CopySize& size) const {
    const varlena* stored = as_varlena(value);
    if (!layout_.is_varlena() || size.stays_toasted) {
        std::memcpy(place, stored, size.bytes);
    } else if (VARATT_IS_COMPRESSED(stored)) {
        decompress(stored, place);
    } else {
        SET_VARSIZE(place, size.bytes);
        std::memcpy(place + VARHDRSZ, VARDATA_ANY(stored), size.bytes - VARHDRSZ);
    }
    return PointerGetDatum(place);
}

Datum Column::copy(Datum value) {
    const bool is_fetched = layout_.is_varlena() && is_in_other_memory(as_varlena(value));
    if (is_fetched) value = fetched(value);
    const CopySize size = measure(value);
    const Datum result = copy_to(arena_.allocate(MAXALIGN(size.bytes)), value, size);
    summary_.detoasted_bytes += size.detoasted_bytes;
    summary_.has_toasted |= size.stays_toasted;
    if (is_fetched) pfree(DatumGetPointer(value));
    return result;
}

Datum Column::copy_unless_repeated(Datum value) {
    if (!layout_.is_varlena() || datums_.empty() || nulls_.back() != 0) return copy(value);
    if (!have_same_bytes(as_varlena(value), as_varlena(datums_.back()))) return copy(value);
    summary_.detoasted_bytes += measure(value).detoasted_bytes;
    return datums_.back();
}

void Column::append(const Call& call, std::size_t count, FunctionRef<NullableDatum(std::size_t)> value_at) {
    if (count == 0) return;
    const std::size_t first = size();
    nulls_.resize(first + count);
    datums_.resize(first + count);
    // The first value stands for the others.
    const NullableDatum sample = value_at(0);
    const bool has_bytes = !sample.isnull && layout_.is_varlena();
    const double bytes = has_bytes ? static_cast<double>(VARSIZE_ANY(as_varlena(sample.value))) : 0;
    const double seconds_per_row = seconds_per::copied_value + seconds_per::decompressed_byte * bytes;
    const auto grain = static_cast<std::size_t>(seconds_per::range / seconds_per_row) + 1;
    call.run_on_cpu(count, seconds_per_row, [&](Cpu& cpu) {
        cpu.job().enter("copying values");
        cpu.for_ranges(count, grain, [&](std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i) set(first + i, value_at(i));
            // Later values may be far larger than the first.
            const std::size_t step = toast_ == Toast::expand ? 32 : grain;
            for (std::size_t i = begin; i < end; i += step, cpu.job().check_stop())
                copy_borrowed(first + i, first + std::min(i + step, end));
        });
    });
}

void Column::replace(std::size_t row, NullableDatum value) {
    if (!value.isnull && !layout_.by_value) value.value = copy(value.value);
    summary_.has_nulls |= value.isnull;
    set(row, value);
}

void Column::copy_borrowed(std::size_t begin, std::size_t end) {
    const bool has_nulls = std::memchr(nulls_.data() + begin, 1, end - begin) != nullptr;
    CopySize total{};
    for (std::size_t row = begin; row < end && !layout_.by_value; ++row) {
        if (nulls_[row] != 0) continue;
        const CopySize size = measure(datums_[row]);
        total.bytes += MAXALIGN(size.bytes);
        total.detoasted_bytes += size.detoasted_bytes;
        total.stays_toasted |= size.stays_toasted;
    }
    if (total.bytes == 0 && !has_nulls) return;

    std::unique_lock lock(bookkeeping);
    std::byte* place = arena_.allocate(total.bytes);
    summary_.add({total.detoasted_bytes, has_nulls, total.stays_toasted});
    lock.unlock();

    for (std::size_t row = begin; row < end && !layout_.by_value; ++row) {
        if (nulls_[row] != 0) continue;
        const CopySize size = measure(datums_[row]);
        datums_[row] = copy_to(place, datums_[row], size);
        place += MAXALIGN(size.bytes);
    }
}

// The backend fetches some megabytes at a time, and threads decompress them.
void Column::fetch_external(const Call& call) {
    assert(toast_ == Toast::expand);
    if (!summary_.has_toasted) return;
    const std::size_t bytes_per_round = std::min(std::size_t{16} << 20, host_budget().available() / 32);
    const std::size_t counted_bytes = summary_.detoasted_bytes;
    const ScratchContext scratch;
    for (std::size_t row = 0; row < size(); scratch.reset()) {
        std::vector<std::pair<std::size_t, Datum>> values;
        std::size_t bytes = 0;
        for (; row < size() && bytes <= bytes_per_round; ++row) {
            if (nulls_[row] != 0 || !VARATT_IS_EXTERNAL(as_varlena(datums_[row]))) continue;
            bytes += detoasted_size(as_varlena(datums_[row]));
            require_host_memory(bytes);
            values.emplace_back(row, fetched(datums_[row]));
            check_for_interrupts();
        }
        call.run_on_cpu(bytes, seconds_per::decompressed_byte, [&](Cpu& cpu) {
            cpu.job().enter("decompressing values");
            const auto copy_value = [&](std::size_t i) {
                set(values[i].first, not_null(values[i].second));
                copy_borrowed(values[i].first, values[i].first + 1);
            };
            cpu.for_each(values.size(), copy_value, 1);
        });
    }
    summary_.detoasted_bytes = counted_bytes;
    summary_.has_toasted = false;
}

void Column::permute(const Call& call, std::span<const Index> order) {
    Vector<Datum> datums;
    Vector<std::uint8_t> nulls;
    call.run_on_cpu(size(), seconds_per::moved_row, [&](Cpu& cpu) {
        datums = gather(cpu, datums_.data(), order);
        if (summary_.has_nulls) nulls = gather(cpu, nulls_.data(), order);
    });
    datums_ = std::move(datums);
    if (summary_.has_nulls) nulls_ = std::move(nulls);
}

Detoasted::Detoasted(const Call& call, Values values, std::size_t rows) : values_(values) {
    if (!values.may_need_detoasting() || rows == 0) return;
    if (values.is_constant()) {
        copies_.push_back(values[0]);
    } else {
        copies_.append(call, rows, [&](std::size_t row) { return values[row]; });
    }
    copies_.fetch_external(call);
    values_ = copies_.values();
    values_.step_ = values.step_;
}

}  // namespace shoal::pg
