// The aggregate shoal_spool(pid, descriptors, key, key_text, value), which counts the rows that it spools.
#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "core/memory.hpp"
#include "pg/input/number_array.hpp"
#include "pg/input/spool.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "access/parallel.h"
#include "storage/proc.h"
}

namespace shoal::pg {
namespace {

[[noreturn]] void reject_direct_call() {
    throw Error(sqlstate::feature_not_supported, "shoal_spool is for pg_shoal's own use");
}

// Users can build aggregates of their own on the transition function, over any type.
void check_call(FunctionCallInfo fcinfo) {
    const Oid value_type = argument_type(fcinfo, 5);
    if (AggCheckCallContext(fcinfo, nullptr) != AGG_CONTEXT_AGGREGATE ||
        server([&] { return get_typlen(value_type); }) != -1) {
        reject_direct_call();
    }
}

// Any user can call the aggregate, so it takes no file but a spool of its own query's backend.
std::vector<std::string> spool_paths(NullableDatum pid, NullableDatum descriptors) {
    const int owner = DatumGetInt32(pid.value);
    const int leader = IsParallelWorker() ? MyProc->lockGroupLeader->pid : MyProcPid;
    if (pid.isnull || descriptors.isnull || (owner != MyProcPid && owner != leader)) reject_direct_call();
    const NumberArray numbers(descriptors.value);
    if (numbers.size() == 0 || numbers.first_null()) reject_direct_call();

    std::vector<std::string> paths;
    for (const int descriptor : numbers.view<int32>()) {
        paths.push_back(concat("/proc/", owner, "/fd/", descriptor));
        std::error_code failure;
        const auto target = std::filesystem::read_symlink(paths.back(), failure);
        if (failure == std::errc::permission_denied) fail_spool("reach");
        if (target != concat("/memfd:", spool_file_name, " (deleted)")) reject_direct_call();
    }
    return paths;
}

class SpoolWriter {
public:
    explicit SpoolWriter(std::vector<std::string> paths) : paths_(std::move(paths)) {
        const std::string& own = paths_[static_cast<std::size_t>(ParallelWorkerNumber + 1) % paths_.size()];
        file_ = File(open(own.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
        if (!file_.is_open()) fail_spool("reach");
        apply_memory_limit();
    }

    void add(NullableDatum key, NullableDatum key_text, NullableDatum value) {
        if (key.isnull) {
            header_.saw_null_key = 1;
            return;
        }
        if (header_.has_key_text == (key_text.isnull ? 1 : 0)) {
            flush();
            header_.has_key_text ^= 1;
        }
        const int64 number = DatumGetInt64(key.value);
        std::memcpy(extend(sizeof number), &number, sizeof number);
        add_field(value);
        if (!key_text.isnull) add_field(key_text);
        ++header_.records;
        if (used_ >= chunk_bytes) flush();
    }

    void flush() {
        if (header_.records == 0 && header_.saw_null_key == 0) return;
        require_host_memory(spooled_bytes() + used_);
        header_.bytes = used_ - sizeof header_;
        std::memcpy(chunk_.data(), &header_, sizeof header_);
        // One appending write, so that the chunks of writers who share a file cannot mix.
        errno = ENOMEM;
        if (write(file_.descriptor(), chunk_.data(), used_) != static_cast<ssize_t>(used_))
            fail_spool("keep");
        header_.records = 0;
        used_ = sizeof header_;
    }

private:
    static constexpr std::size_t chunk_bytes = std::size_t{512} << 10;

    std::byte* extend(std::size_t bytes) {
        used_ += bytes;
        if (used_ > chunk_.size()) chunk_.resize(used_ + std::min(used_, chunk_bytes));
        return &chunk_[used_ - bytes];
    }

    void add_field(NullableDatum value) {
        const auto bytes = value.isnull ? std::span<const std::byte>() : payload(value.value);
        const std::size_t size = VARHDRSZ + bytes.size();
        std::byte* field = extend(DOUBLEALIGN(size));
        std::memset(field + DOUBLEALIGN(size) - sizeof(double), 0, sizeof(double));
        if (value.isnull) return;
        SET_VARSIZE(field, size);
        std::memcpy(field + VARHDRSZ, bytes.data(), bytes.size());
    }

    // By all writers together.
    std::size_t spooled_bytes() const {
        std::size_t total = 0;
        for (const std::string& path : paths_) {
            if (struct stat file{}; stat(path.c_str(), &file) == 0)
                total += static_cast<std::size_t>(file.st_size);
        }
        return total;
    }

    std::vector<std::string> paths_;
    File file_;
    ChunkHeader header_{};
    std::size_t used_ = sizeof header_;
    Vector<std::byte> chunk_ = Vector<std::byte>(used_);
};

}  // namespace

SHOAL_FUNCTION(shoal_spool_row) {
    const bool is_first_row = fcinfo->flinfo->fn_extra == nullptr;
    if (is_first_row) check_call(fcinfo);
    SpoolWriter& writer =
        call_site_state(fcinfo, [&] { return SpoolWriter(spool_paths(fcinfo->args[1], fcinfo->args[2])); });
    if (is_first_row) {
        // Runs when the plan ends without an error, before the leader takes a worker to have finished.
        const auto flush = [](Datum pointer) {
            entry([&] { reinterpret_cast<SpoolWriter*>(DatumGetPointer(pointer))->flush(); });
        };
        server([&] { AggRegisterCallback(fcinfo, flush, PointerGetDatum(&writer)); });
    }
    writer.add(fcinfo->args[3], fcinfo->args[4], fcinfo->args[5]);
    return Int64GetDatum(PG_GETARG_INT64(0) + 1);
}

}  // namespace shoal::pg
