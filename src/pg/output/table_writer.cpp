// The executor calls all of this directly, so it raises the server's errors and has no destructors.
#include "pg/output/table_writer.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "pg/output/new_tuple.hpp"

extern "C" {
#include "access/heapam.h"
}

namespace shoal::pg {
namespace {

// These are the limits of COPY.
constexpr int max_batch_rows = 1000;
constexpr std::size_t max_batch_bytes = 65536;

struct TableWriter {
    static TableWriter& of(DestReceiver* self) { return *reinterpret_cast<TableWriter*>(self); }

    bool receive(TupleTableSlot* row) {
        if (table == nullptr) return pass_on(row);
        slot_getallattrs(row);
        const NewTuple formed(description, row->tts_values, row->tts_isnull);
        const std::size_t room = MAXALIGN(formed.bytes());
        if (rows > 0 && bytes + room > max_batch_bytes) flush();
        const bool fits = room <= max_batch_bytes;
        void* place =
            fits ? &buffer[std::exchange(bytes, bytes + room)] : MemoryContextAllocZero(batch_memory, room);
        HeapTupleData& tuple = tuples[rows];
        tuple.t_len = formed.bytes();
        tuple.t_data = static_cast<HeapTupleHeader>(place);
        ItemPointerSetInvalid(&tuple.t_self);
        ItemPointerSetInvalid(&tuple.t_data->t_ctid);
        formed.write(tuple.t_data);
        if (slots[rows] == nullptr) add_slot();
        if (++rows == max_batch_rows || !fits) flush();
        return true;
    }

    // A slot that did not own its tuple would copy it. These are never cleared, so they free nothing.
    void add_slot() {
        MemoryContext outer = MemoryContextSwitchTo(GetMemoryChunkContext(this));
        slots[rows] =
            ExecStoreHeapTuple(&tuples[rows], MakeSingleTupleTableSlot(description, &TTSOpsHeapTuple), true);
        MemoryContextSwitchTo(outer);
    }

    // The server's receiver keeps its table private. But when it writes a row, the table's access method
    // leaves the table's OID in the slot.
    bool pass_on(TupleTableSlot* row) {
        row->tts_tableOid = InvalidOid;
        const bool wants_more = inner->receiveSlot(row, inner);
        if (!has_first_row && row->tts_tableOid != InvalidOid) open(row->tts_tableOid);
        has_first_row = true;
        return wants_more;
    }

    // Other access methods have buffers of their own.
    void open(Oid relation) {
        Relation opened = table_open(relation, NoLock);
        if (opened->rd_tableam != GetHeapamTableAmRoutine()) return table_close(opened, NoLock);
        MemoryContext outer = MemoryContextSwitchTo(GetMemoryChunkContext(this));
        table = opened;
        // A copy is not reference-counted, so the slots need not be dropped.
        description = CreateTupleDescCopy(RelationGetDescr(table));
        bulk = GetBulkInsertState();
        batch_memory =
            AllocSetContextCreateInternal(CurrentMemoryContext, "pg_shoal batch", ALLOCSET_DEFAULT_SIZES);
        MemoryContextSwitchTo(outer);
    }

    void flush() {
        const int options =
            TABLE_INSERT_SKIP_FSM | (inner->mydest == DestTransientRel ? TABLE_INSERT_FROZEN : 0);
        MemoryContext outer = MemoryContextSwitchTo(batch_memory);
        table_multi_insert(table, slots.data(), rows, command, options, bulk);
        MemoryContextSwitchTo(outer);
        std::memset(buffer.data(), 0, bytes);
        MemoryContextReset(batch_memory);
        rows = 0;
        bytes = 0;
    }

    void start(int operation, TupleDesc columns) {
        inner->rStartup(inner, operation, columns);
        command = GetCurrentCommandId(true);
    }

    void finish() {
        if (rows > 0) flush();
        if (table != nullptr) {
            FreeBulkInsertState(bulk);
            table_close(table, NoLock);
        }
        inner->rShutdown(inner);
    }

    DestReceiver base;
    DestReceiver* inner;
    CommandId command;
    bool has_first_row;

    Relation table;  // It is null while the rows are passed on.
    TupleDesc description;
    BulkInsertState bulk;
    MemoryContext batch_memory;  // This holds a tuple that exceeds the buffer, and what toasting makes.
    alignas(MAXIMUM_ALIGNOF) std::array<char, max_batch_bytes> buffer;
    std::array<HeapTupleData, max_batch_rows> tuples;
    std::array<TupleTableSlot*, max_batch_rows> slots;
    int rows;
    std::size_t bytes;
};

}  // namespace

bool fills_new_table(const DestReceiver* receiver) {
    return receiver->mydest == DestIntoRel || receiver->mydest == DestTransientRel;
}

DestReceiver* write_in_batches(DestReceiver* receiver, MemoryContext memory) {
    auto* writer = static_cast<TableWriter*>(MemoryContextAllocZero(memory, sizeof(TableWriter)));
    writer->inner = receiver;
    writer->base = {
        [](TupleTableSlot* row, DestReceiver* self) { return TableWriter::of(self).receive(row); },
        [](DestReceiver* self, int operation, TupleDesc columns) {
            TableWriter::of(self).start(operation, columns);
        },
        [](DestReceiver* self) { TableWriter::of(self).finish(); }, [](DestReceiver* /*self*/) {},
        // Another extension's hook must not take this for the server's struct.
        DestNone};
    return &writer->base;
}

}  // namespace shoal::pg
