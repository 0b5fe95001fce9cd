// The executor's tuple slots. Columns count from 0.
#pragma once

#include "pg/server/datum.hpp"

namespace shoal::pg {

// The slot must be deformed.
inline NullableDatum slot_value(const TupleTableSlot* slot, std::size_t column) {
    return {slot->tts_values[column], slot->tts_isnull[column]};
}

// Stores value_of(column) in each column of a virtual slot.
template <class ValueOf>
void fill_virtual_slot(TupleTableSlot* slot, const ValueOf& value_of) {
    // This does the work of ExecClearTuple() and ExecStoreVirtualTuple(), whose calls would cost more than a
    // row does.
    if (TTS_SHOULDFREE(slot)) ExecClearTuple(slot);
    const int columns = slot->tts_tupleDescriptor->natts;
    for (int column = 0; column < columns; ++column) {
        const NullableDatum value = value_of(column);
        slot->tts_values[column] = value.value;
        slot->tts_isnull[column] = value.isnull;
    }
    slot->tts_flags &= ~TTS_FLAG_EMPTY;
    slot->tts_nvalid = static_cast<AttrNumber>(columns);
}

}  // namespace shoal::pg
