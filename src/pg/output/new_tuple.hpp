#pragma once

#include <algorithm>

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Does the work of heap_form_tuple(), but in any memory. The two functions of the server's that it calls are
// pure, unless a value is an expanded object.
class NewTuple {
public:
    NewTuple(TupleDesc columns, Datum* values, bool* nulls)
        : columns_(columns),
          values_(values),
          nulls_(nulls),
          has_nulls_(std::find(nulls, nulls + columns->natts, true) != nulls + columns->natts),
          header_bytes_(MAXALIGN(SizeofHeapTupleHeader + (has_nulls_ ? BITMAPLEN(columns->natts) : 0))),
          data_bytes_(heap_compute_data_size(columns, values, nulls)) {}

    std::size_t bytes() const { return header_bytes_ + data_bytes_; }

    // The memory must hold zeros. The header's first part, which tells a row from a record, is left as it is.
    void write(HeapTupleHeader tuple) const {
        HeapTupleHeaderSetNatts(tuple, columns_->natts);
        tuple->t_hoff = header_bytes_;
        heap_fill_tuple(columns_, values_, nulls_, reinterpret_cast<char*>(tuple) + header_bytes_,
                        data_bytes_, &tuple->t_infomask, has_nulls_ ? tuple->t_bits : nullptr);
    }

private:
    TupleDesc columns_;
    Datum* values_;
    bool* nulls_;
    bool has_nulls_;
    std::size_t header_bytes_;
    std::size_t data_bytes_;
};

}  // namespace shoal::pg
