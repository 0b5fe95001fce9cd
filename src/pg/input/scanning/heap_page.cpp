#include "pg/input/scanning/heap_page.hpp"

#include <algorithm>
#include <cstring>

extern "C" {
#include "access/heapam.h"
#include "access/tupmacs.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace shoal::pg {
namespace {

std::size_t alignment_of(char code) {
    return att_align_nominal(1, code);
}

// This counts rather than searches, so that the loop vectorises.
bool has_only_normal_lines(Page page, std::size_t lines) {
    const ItemIdData* items = PageGetItemId(page, FirstOffsetNumber);
    std::size_t normal = 0;
    for (std::size_t i = 0; i < lines; ++i) normal += ItemIdIsNormal(&items[i]) ? 1 : 0;
    return normal == lines;
}

}  // namespace

void HeapPage::pin(Relation table, BlockNumber block, BufferAccessStrategy ring, Snapshot snapshot) {
    buffer_ = ReadBufferExtended(table, MAIN_FORKNUM, block, RBM_NORMAL, ring);
    page_ = BufferGetPage(buffer_);
    heap_page_prune_opt(table, buffer_);
    LockBuffer(buffer_, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
    TestForOldSnapshot(snapshot, table, page_);
#endif
    list_visible_rows(table, block, snapshot);
    LockBuffer(buffer_, BUFFER_LOCK_UNLOCK);
}

void HeapPage::list_visible_rows(Relation table, BlockNumber block, Snapshot snapshot) {
    const std::size_t lines = PageGetMaxOffsetNumber(page_);
    // On a standby, the flag says what is visible on the primary.
    const bool is_all_visible = PageIsAllVisible(page_) && !snapshot->takenDuringRecovery;
    is_dense_ = is_all_visible && has_only_normal_lines(page_, lines);
    rows_ = is_dense_ ? lines : 0;
    for (OffsetNumber line = FirstOffsetNumber; line <= lines && !is_dense_; ++line) {
        ItemId item = PageGetItemId(page_, line);
        if (!ItemIdIsNormal(item)) continue;
        HeapTupleData tuple{};
        tuple.t_len = ItemIdGetLength(item);
        tuple.t_tableOid = RelationGetRelid(table);
        tuple.t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page_, item));
        ItemPointerSet(&tuple.t_self, block, line);
        if (is_all_visible || HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer_))
            visible_[rows_++] = line;
    }
}

void HeapPage::unpin() {
    if (buffer_ != InvalidBuffer) ReleaseBuffer(std::exchange(buffer_, InvalidBuffer));
}

TupleDeformer::TupleDeformer(Relation table, std::span<const AttrNumber> sources)
    : sources_(sources.begin(), sources.end()) {
    const AttrNumber last = sources.empty() ? 0 : std::ranges::max(sources);
    for (AttrNumber number = 1; number <= last; ++number) {
        const FormData_pg_attribute* stored = TupleDescAttr(table->rd_att, number - 1);
        NullableDatum missing{};
        missing.value = server([&] { return getmissingattr(table->rd_att, number, &missing.isnull); });
        const TypeLayout layout{stored->attlen, stored->attbyval};
        attributes_.push_back({layout, alignment_of(stored->attalign), Column(layout)});
        // An invalidation message may free the descriptor's own copy.
        attributes_.back().missing.push_back(missing);
    }
}

void TupleDeformer::deform(const HeapPage& page, ColumnSet& columns, std::size_t first) const {
    std::array<NullableDatum, MaxHeapAttributeNumber> values;
    for (std::size_t i = 0; i < page.rows(); ++i) {
        const HeapTupleHeaderData* tuple = page.row(i);
        const char* data = reinterpret_cast<const char*>(tuple) + tuple->t_hoff;
        const std::size_t stored = HeapTupleHeaderGetNatts(tuple);
        const bool has_nulls = (tuple->t_infomask & HEAP_HASNULL) != 0;
        std::size_t offset = 0;
        for (std::size_t a = 0; a < attributes_.size(); ++a) {
            const auto& [layout, alignment, missing] = attributes_[a];
            if (a >= stored || (has_nulls && att_isnull(a, tuple->t_bits))) {
                values[a] = a >= stored ? missing[0] : null_datum;
                continue;
            }
            // A short header is not aligned. Unlike padding, it is never zero.
            if (!layout.is_varlena() || data[offset] == 0) offset = TYPEALIGN(alignment, offset);
            values[a] = not_null(fetch_att(data + offset, layout.by_value, layout.length));
            offset = att_addlength_pointer(offset, layout.length, data + offset);
        }
        for (std::size_t c = 0; c < sources_.size(); ++c)
            columns[c].borrow(first + i, values[sources_[c] - 1]);
    }
}

}  // namespace shoal::pg
