// A chunk is a Header and its rows. Each value of a row is a byte that is 1 for NULL, and unless it is NULL:
// 4 or 8 unaligned bytes for a type that is passed by value, and otherwise padding and the value as it is
// stored.
#include "pg/plan/share/row_file.hpp"

#include <fcntl.h>

#include <cstring>

#include "pg/output/result.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "utils/wait_event.h"
}

namespace shoal::pg {
namespace {

constexpr const char* file_name = "rows";
constexpr std::size_t max_chunk_bytes = std::size_t{128} << 10;

struct Header {
    std::uint64_t rows;
    std::uint64_t bytes;
};

std::vector<TypeLayout> layouts_of(TupleDesc columns) {
    std::vector<TypeLayout> layouts(columns->natts);
    for (int i = 0; i < columns->natts; ++i) layouts[i] = TypeLayout::of(columns, i);
    return layouts;
}

// A worker can follow neither a pointer into the leader's memory nor one into a temporary table. This calls
// the server without a guard.
varlena* readable_by_workers(varlena* external) {
    if (!VARATT_IS_EXTERNAL_ONDISK(external)) return detoast_external_attr(external);
    varatt_external pointer;
    VARATT_EXTERNAL_GET_POINTER(pointer, external);
    return get_rel_persistence(pointer.va_toastrelid) == RELPERSISTENCE_TEMP ? detoast_external_attr(external)
                                                                             : external;
}

enum class Transfer : std::uint8_t { read, write };

void transfer(Transfer direction, File file, std::span<char> bytes, std::uint64_t offset) {
    constexpr std::size_t bytes_between_checks = std::size_t{16} << 20;
    server([&] {
        for (std::size_t done = 0; done < bytes.size();) {
            CHECK_FOR_INTERRUPTS();
            const auto amount = static_cast<int>(std::min(bytes.size() - done, bytes_between_checks));
            const auto at = static_cast<off_t>(offset + done);
            const auto moved = direction == Transfer::read
                                   ? FileRead(file, &bytes[done], amount, at, WAIT_EVENT_BUFFILE_READ)
                                   : FileWrite(file, &bytes[done], amount, at, WAIT_EVENT_BUFFILE_WRITE);
            if (moved <= 0) {
                ereport(ERROR, errcode_for_file_access(),
                        errmsg("could not %s file \"%s\": %m",
                               direction == Transfer::read ? "read" : "write to", FilePathName(file)));
            }
            done += moved;
        }
    });
}

}  // namespace

inline char* RowFileWriter::Chunk::room_for(std::size_t bytes) {
    const std::size_t used = sizeof(Header) + bytes_;
    if (used + bytes > memory_.size()) memory_.resize(used + used / 2 + bytes);
    return memory_.data() + used;
}

void RowFileWriter::Chunk::add_bytes(Datum value, TypeLayout layout) {
    varlena* stored = as_varlena(value);
    if (layout.is_varlena() && VARATT_IS_EXTERNAL(stored))
        stored = server([&] { return readable_by_workers(stored); });
    const std::size_t size = layout.size_of(stored);
    const std::size_t padding = MAXALIGN(bytes_) - bytes_;
    char* place = room_for(MAXIMUM_ALIGNOF + size);
    std::memset(place, 0, MAXIMUM_ALIGNOF);
    std::memcpy(place + padding, stored, size);
    bytes_ += padding + size;
}

template <class ValueOf>
void RowFileWriter::Chunk::add_row(std::span<const TypeLayout> layouts, const ValueOf& value_of) {
    for (std::size_t column = 0; column < layouts.size(); ++column) {
        const NullableDatum value = value_of(column);
        char* place = room_for(1 + sizeof(Datum));
        *place = value.isnull ? 1 : 0;
        ++bytes_;
        if (value.isnull) continue;
        const auto put = [&](auto number) {
            std::memcpy(place + 1, &number, sizeof number);
            bytes_ += sizeof number;
        };
        if (!layouts[column].by_value) {
            add_bytes(value.value, layouts[column]);
        } else if (layouts[column].length == sizeof(Datum)) {
            put(value.value);
        } else {
            put(DatumGetInt32(value.value));
        }
    }
    ++rows_;
}

std::span<char> RowFileWriter::Chunk::finish() {
    room_for(0);
    const Header header{rows_, bytes_};
    std::memcpy(memory_.data(), &header, sizeof header);
    return {memory_.data(), sizeof header + bytes_};
}

RowFileWriter::RowFileWriter(RowFile& shared, TupleDesc columns)
    : shared_(shared),
      layouts_(layouts_of(columns)),
      file_(server([&] { return FileSetCreate(&shared.files.fs, file_name); })) {}

// The work above may be costly for each row, so the last chunk must be a small share of all, however few they
// are.
std::size_t RowFileWriter::rows_per_chunk() const {
    constexpr std::size_t least = 8;
    constexpr std::size_t share = 64;
    constexpr std::size_t most = 16384;
    const std::size_t fitting = written_rows_ * max_chunk_bytes / (shared_.bytes + 1) + 1;
    return std::min({least + written_rows_ / share, fitting, most});
}

void RowFileWriter::write(Chunk& chunk) {
    if (chunk.rows() == 0) return;
    const std::span<char> bytes = chunk.finish();
    transfer(Transfer::write, file_, bytes, shared_.bytes);
    shared_.bytes += bytes.size();
    written_rows_ += chunk.rows();
    chunk.clear();
    own_limit_ = rows_per_chunk();
}

void RowFileWriter::write_if_full() {
    if (own_.rows() >= own_limit_ || own_.bytes() >= max_chunk_bytes) write(own_);
}

void RowFileWriter::add(const TupleTableSlot* row) {
    own_.add_row(layouts_, [&](std::size_t column) { return slot_value(row, column); });
    write_if_full();
}

// Values are made one column at a time, for a few rows.
void RowFileWriter::encode(const RowRun& run, std::size_t first, std::size_t end, std::size_t rows_at_once,
                           Chunk& chunk) const {
    std::vector<NullableDatum> values(layouts_.size() * rows_at_once);
    Arena memory;
    const auto allocate = [&](std::size_t bytes) { return memory.allocate(MAXALIGN(bytes)); };
    for (; first < end; first += rows_at_once, memory.reset()) {
        // These rows are far larger than the earlier ones, by which the chunk was sized.
        if (chunk.bytes() > 16 * max_chunk_bytes) require_backend();
        const std::size_t rows = std::min(rows_at_once, end - first);
        for (std::size_t column = 0; column < layouts_.size(); ++column)
            run.fill(static_cast<int>(column), first, {&values[column * rows_at_once], rows}, allocate);
        for (std::size_t i = 0; i < rows; ++i)
            chunk.add_row(layouts_, [&](std::size_t column) { return values[column * rows_at_once + i]; });
    }
}

// One row at a time needs no more memory than it would under a plan without workers.
void RowFileWriter::add_on_backend(const RowRun& run, std::size_t first, std::size_t end) {
    for_each_on_backend(first, end, [&](std::size_t row) {
        encode(run, row, row + 1, 1, own_);
        write_if_full();
    });
}

void RowFileWriter::add(const RowRun& run) {
    constexpr std::size_t rows_at_once = 256;
    for (std::size_t first = run.first; first < run.end;) {
        write(own_);
        const std::size_t rows = rows_per_chunk();
        const std::size_t left = divide_up(run.end - first, rows);
        // Chunks grow with the rows that have been written, so not too many are made at one size.
        const std::size_t tasks =
            tasks_for_threads(std::min(left, written_rows_ / rows), 2 * max_chunk_bytes);
        const auto start_of = [&](std::size_t task) { return std::min(first + task * rows, run.end); };
        const auto encode_task = [&](std::size_t task) {
            of_threads_[task].clear();
            encode(run, start_of(task), start_of(task + 1), std::min(rows, rows_at_once), of_threads_[task]);
        };
        of_threads_.resize(std::max({of_threads_.size(), tasks, std::size_t{1}}));
        const std::vector<std::uint8_t> has_succeeded =
            tasks > 0 ? attempt_in_threads(tasks, encode_task)
                      : std::vector<std::uint8_t>(1, attempt_without_server([&] { encode_task(0); }) ? 1 : 0);
        for (std::size_t task = 0; task < has_succeeded.size(); ++task) {
            if (has_succeeded[task] != 0) {
                write(own_);
                write(of_threads_[task]);
            } else {
                of_threads_[task] = {};
                add_on_backend(run, start_of(task), start_of(task + 1));
            }
        }
        first = start_of(has_succeeded.size());
    }
}

void RowFileWriter::close() {
    write(own_);
    server([&] { FileClose(file_); });
}

RowFileReader::RowFileReader(RowFile& shared, TupleDesc columns, MemoryContext memory)
    : shared_(shared), layouts_(layouts_of(columns)), memory_(memory) {
    server([&] {
        file_ = FileSetOpen(&shared.files.fs, file_name, O_RDONLY);
        if (file_ < 0)
            ereport(ERROR, errcode_for_file_access(), errmsg("could not open a temporary file of rows: %m"));
    });
}

bool RowFileReader::claim_chunk() {
    Header header{};
    uint64 offset = pg_atomic_read_u64(&shared_.unclaimed);
    do {
        if (offset == shared_.bytes) return false;
        transfer(Transfer::read, file_, {reinterpret_cast<char*>(&header), sizeof header}, offset);
    } while (
        !pg_atomic_compare_exchange_u64(&shared_.unclaimed, &offset, offset + sizeof header + header.bytes));

    if (header.bytes > capacity_) {
        server([&] {
            if (chunk_ != nullptr) pfree(std::exchange(chunk_, nullptr));
            capacity_ = header.bytes + max_chunk_bytes;
            chunk_ = static_cast<char*>(MemoryContextAllocHuge(memory_, capacity_));
        });
    }
    transfer(Transfer::read, file_, {chunk_, header.bytes}, offset + sizeof header);
    next_ = chunk_;
    rows_left_ = header.rows;
    return true;
}

bool RowFileReader::fetch(TupleTableSlot* slot) {
    if (rows_left_ == 0 && !claim_chunk()) return false;
    --rows_left_;
    const char* next = next_;
    fill_virtual_slot(slot, [&](int column) {
        const TypeLayout layout = layouts_[column];
        if (*next++ != 0) return null_datum;
        if (layout.by_value)
            return not_null(layout.length == sizeof(Datum) ? take<Datum>(next)
                                                           : Int32GetDatum(take<int32>(next)));
        const char* value = chunk_ + MAXALIGN(next - chunk_);
        next = value + layout.size_of(value);
        return not_null(PointerGetDatum(value));
    });
    next_ = next;
    return true;
}

void RowFileReader::close() {
    server([&] {
        FileClose(file_);
        if (chunk_ != nullptr) pfree(chunk_);
    });
}

}  // namespace shoal::pg
