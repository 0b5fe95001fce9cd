#include "pg/server/result_rows.hpp"

#include <algorithm>
#include <vector>

extern "C" {
#include "utils/tuplestore.h"
}

namespace shoal::pg {
namespace {

// Faulting in small pages takes longer than all else in storing a row. So a large result moves to a memory
// context with one large block, for which huge pages are asked. Pages that stay unused cost nothing. A call
// site has one such context, which its later results reuse.
void store_in_huge_pages(FunctionCallInfo fcinfo, std::size_t rows) {
    constexpr std::size_t bytes_per_row = 256;
    constexpr std::size_t largest_block = std::size_t{512} << 20;
    const std::size_t bytes =
        std::min({rows * bytes_per_row, static_cast<std::size_t>(work_mem) << 10, largest_block});
    if (bytes <= ALLOCSET_DEFAULT_MAXSIZE) return;

    FmgrInfo* site = fcinfo->flinfo;
    auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    if (site->fn_extra == nullptr) {
        site->fn_extra = AllocSetContextCreateInternal(site->fn_mcxt, "pg_shoal result", bytes,
                                                       ALLOCSET_DEFAULT_MAXSIZE, bytes);
        // A context lies at the start of its first block.
        prefer_huge_pages(site->fn_extra, bytes);
    }
    tuplestore_end(result->setResult);
    MemoryContext outer = MemoryContextSwitchTo(static_cast<MemoryContext>(site->fn_extra));
    result->setResult =
        tuplestore_begin_heap((result->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
    MemoryContextSwitchTo(outer);
}

// A value stored with a short header is copied by each function that reads it. These keep their long ones.
TupleDesc with_plain_storage(TupleDesc description) {
    TupleDesc changed = CreateTupleDescCopy(description);
    for (int i = 0; i < changed->natts; ++i) TupleDescAttr(changed, i)->attstorage = TYPSTORAGE_PLAIN;
    // PostgreSQL 18 keeps a digest of each attribute, which a copy makes anew.
    return CreateTupleDescCopy(changed);
}

using CpuWork = FunctionRef<void(Cpu&)>;

// run(rows, work) finds the CPU for the work on that many rows.
void store_rows(FunctionCallInfo fcinfo, std::size_t rows, AddRow add_row,
                FunctionRef<void(std::size_t, CpuWork)> run) {
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    TupleDesc description = server([&] {
        InitMaterializedSRF(fcinfo, 0);
        store_in_huge_pages(fcinfo, rows);
        return with_plain_storage(result->setDesc);
    });

    // A round at a time, so that the result is not held twice.
    constexpr std::size_t rows_per_builder = 512;
    constexpr std::size_t rows_per_round = 256 * rows_per_builder;
    std::vector<RowBuilder> builders;
    for (std::size_t first = 0; first < rows; first += rows_per_round) {
        const std::size_t count = std::min(rows - first, rows_per_round);
        builders.resize(divide_up(count, rows_per_builder));
        run(count, [&](Cpu& cpu) {
            cpu.job().enter("forming rows", first / rows_per_round, divide_up(rows, rows_per_round));
            cpu.for_ranges(count, rows_per_builder, [&](std::size_t begin, std::size_t end) {
                RowBuilder& builder = builders[begin / rows_per_builder];
                builder.start(description, cpu.job());
                for (std::size_t row = first + begin; row < first + end; ++row) add_row(row, builder);
            });
        });
        for (RowBuilder& builder : builders) builder.copy_to(result->setResult);
    }
}

}  // namespace

void return_rows(const Call& call, std::size_t rows, double seconds, AddRow add_row) {
    store_rows(call.fcinfo(), rows, add_row, [&](std::size_t count, CpuWork work) {
        call.run_on_cpu(seconds * static_cast<double>(count) / static_cast<double>(rows), work);
    });
}

void return_rows(FunctionCallInfo fcinfo, std::size_t rows, AddRow add_row) {
    store_rows(fcinfo, rows, add_row, [](std::size_t /*count*/, CpuWork work) {
        Job job;
        Cpu cpu(job, 1);
        work(cpu);
    });
}

}  // namespace shoal::pg
