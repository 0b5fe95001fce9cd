// A temporary file of rows, which the leader writes and all processes of a Gather then read. It is a series
// of chunks, and each chunk is read by whoever claims it first.
#pragma once

#include <vector>

#include "pg/input/column.hpp"
#include "pg/plan/node_state.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// This lies in the Gather's shared memory. The file is deleted with that.
struct RowFile {
    SharedFileSet files;
    dsm_handle segment;
    std::uint64_t bytes;
    pg_atomic_uint64 unclaimed;  // This is the offset of the first chunk that nobody has claimed.
};

class RowFileWriter {
public:
    RowFileWriter(RowFile& shared, TupleDesc columns);

    // The slot must be deformed.
    void add(const TupleTableSlot* row);
    void add(const RowRun& run);
    // After an error, the server closes the file.
    void close();

private:
    // Threads write to their chunks side by side.
    class alignas(64) Chunk {
    public:
        std::size_t rows() const { return rows_; }
        std::size_t bytes() const { return bytes_; }
        template <class ValueOf>
        void add_row(std::span<const TypeLayout> layouts, const ValueOf& value_of);
        // Returns the chunk as it is stored. It must be cleared before the next row.
        std::span<char> finish();
        void clear() { rows_ = bytes_ = 0; }

    private:
        char* room_for(std::size_t bytes);
        void add_bytes(Datum value, TypeLayout layout);

        Vector<char> memory_;
        std::size_t rows_ = 0;
        std::size_t bytes_ = 0;  // These follow the header.
    };

    std::size_t rows_per_chunk() const;
    void encode(const RowRun& run, std::size_t first, std::size_t end, std::size_t rows_at_once,
                Chunk& chunk) const;
    void add_on_backend(const RowRun& run, std::size_t first, std::size_t end);
    void write_if_full();
    void write(Chunk& chunk);

    RowFile& shared_;
    std::vector<TypeLayout> layouts_;
    File file_;
    Chunk own_;
    std::size_t own_limit_ = 1;  // The backend's own chunk is written at this many rows.
    std::vector<Chunk> of_threads_;
    std::size_t written_rows_ = 0;
};

class RowFileReader {
public:
    RowFileReader(RowFile& shared, TupleDesc columns, MemoryContext memory);

    // Fills a virtual slot, whose values last until the next call. Returns false if no chunk is left.
    bool fetch(TupleTableSlot* slot);
    // Forgets the rest of the claimed chunk.
    void restart() { rows_left_ = 0; }
    // After an error, the server closes the file.
    void close();

private:
    bool claim_chunk();

    RowFile& shared_;
    std::vector<TypeLayout> layouts_;
    File file_;
    MemoryContext memory_;
    char* chunk_ = nullptr;
    std::size_t capacity_ = 0;
    const char* next_ = nullptr;
    std::size_t rows_left_ = 0;
};

}  // namespace shoal::pg
