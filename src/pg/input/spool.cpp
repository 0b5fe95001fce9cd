#include "pg/input/spool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/memory.hpp"
#include "pg/server/array.hpp"

extern "C" {
#include "optimizer/cost.h"
}

namespace shoal::pg {

void fail_spool(const char* action) {
    const int cause = errno;
    throw Error(
        sqlstate::insufficient_resources,
        concat("could not ", action, " a table's rows in memory: ", std::generic_category().message(cause)),
        cause == EACCES ? "Workers need access to /proc. Set max_parallel_workers_per_gather to 0." : "");
}

SpoolMapping::SpoolMapping(const File& file) {
    const auto size = static_cast<std::size_t>(lseek(file.descriptor(), 0, SEEK_END));
    if (size == 0) return;
    charge_host_memory(size);
    // Writable, because PostGIS's functions may adjust a value's header in place.
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
    if (start == MAP_FAILED) {
        host_budget().refund(size);
        fail_spool("map");
    }
    bytes_ = {static_cast<std::byte*>(start), size};
}

SpoolMapping::~SpoolMapping() {
    if (bytes_.empty()) return;
    munmap(bytes_.data(), bytes_.size());
    host_budget().refund(bytes_.size());
}

void SpoolMapping::list_chunks(std::vector<const ChunkHeader*>& chunks) const {
    for (std::size_t at = 0; at < bytes_.size(); at += sizeof(ChunkHeader) + chunks.back()->bytes) {
        chunks.push_back(reinterpret_cast<const ChunkHeader*>(&bytes_[at]));
    }
}

void SpoolMapping::discard() const {
    madvise(bytes_.data(), bytes_.size(), MADV_REMOVE);
}

Spool::Spool() {
    // Writers to one file wait for each other, but descriptors are scarce in a backend.
    constexpr int most_files = 16;
    for (int i = 0; i < std::min(max_parallel_workers_per_gather + 1, most_files); ++i) {
        if (!files_.emplace_back(memfd_create(spool_file_name, MFD_CLOEXEC)).is_open())
            fail_spool("make room for");
    }
}

Datum Spool::descriptors() const {
    ArrayType* array = allocate_array(INT4OID, sizeof(int32), {files_.size()});
    std::ranges::transform(files_, elements_of<int32>(array), &File::descriptor);
    return PointerGetDatum(array);
}

std::vector<SpoolMapping> Spool::map() const {
    return {files_.begin(), files_.end()};
}

}  // namespace shoal::pg
