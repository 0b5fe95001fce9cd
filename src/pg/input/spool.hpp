// How a table's rows get from parallel workers to the backend that asked for them.
//
// The backend makes a few anonymous memory files, and runs the aggregate shoal_spool over the table. Each
// process of that plan appends its rows to one of the files, which it reaches through /proc. So no row
// passes through a tuple queue, a worker's share is not bound by the 1 GB of a value, /dev/shm can be as
// small as it is in a container, and the kernel frees it all whatever way the statement ends.
//
// A file is a run of chunks: a ChunkHeader, then records. A record is a bigint key, the value and perhaps the
// key's text. The last two are whole varlenas padded to eight bytes; NULL is eight zero bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "core/file.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

struct ChunkHeader {
    std::uint64_t bytes;  // of the records
    std::uint32_t records;
    std::uint16_t has_key_text;
    std::uint16_t saw_null_key;  // such a row has no record
};

class Record {
public:
    Record() = default;
    explicit Record(const std::byte* start) : start_(start) {}

    std::int64_t key() const { return *reinterpret_cast<const std::int64_t*>(start_); }
    NullableDatum value() const { return field(start_ + sizeof(std::int64_t)); }
    // Only in a chunk that has_key_text.
    NullableDatum key_text() const { return field(after(start_ + sizeof(std::int64_t))); }

    Record next(bool has_key_text) const {
        const std::byte* end = after(start_ + sizeof(std::int64_t));
        return Record(has_key_text ? after(end) : end);
    }

private:
    static NullableDatum field(const std::byte* start) {
        return {PointerGetDatum(start), VARSIZE_4B(start) == 0};
    }
    static const std::byte* after(const std::byte* start) {
        return start + DOUBLEALIGN(Max(VARSIZE_4B(start), VARHDRSZ));
    }

    const std::byte* start_;
};

// A file's contents, mapped, and counted against shoal.memory_limit.
class SpoolMapping {
public:
    explicit SpoolMapping(const File& file);
    SpoolMapping(SpoolMapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    ~SpoolMapping();

    std::size_t size() const { return bytes_.size(); }
    void list_chunks(std::vector<const ChunkHeader*>& chunks) const;
    // Frees the pages ahead of the destructor. Unlike unmapping, threads can do this side by side.
    void discard() const;

private:
    std::span<std::byte> bytes_;
};

// The reading backend's end.
class Spool {
public:
    Spool();

    // An int[], for shoal_spool.
    Datum descriptors() const;
    std::vector<SpoolMapping> map() const;

private:
    std::vector<File> files_;
};

inline constexpr const char* spool_file_name = "pg_shoal_rows";

// Throws the error for a failed system call on a spool file. `action` completes "could not ...".
[[noreturn]] void fail_spool(const char* action);

}  // namespace shoal::pg
