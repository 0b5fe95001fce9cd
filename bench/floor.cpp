// The floor of a workload: functions that read every row and answer every row, and do nothing else.
#include "pg/server/postgres.hpp"

extern "C" {
#include "windowapi.h"

PG_MODULE_MAGIC;
PGDLLEXPORT Datum floor_read(PG_FUNCTION_ARGS);
PGDLLEXPORT Datum floor_window(PG_FUNCTION_ARGS);
PG_FUNCTION_INFO_V1(floor_read);
PG_FUNCTION_INFO_V1(floor_window);
}

namespace {

int32 size_of(Datum value) {
    varlena* whole = PG_DETOAST_DATUM_PACKED(value);
    const auto size = static_cast<int32>(VARSIZE_ANY_EXHDR(whole));
    if (PointerGetDatum(whole) != value) pfree(whole);
    return size;
}

}  // namespace

Datum floor_read(PG_FUNCTION_ARGS) {
    PG_RETURN_INT32(size_of(PG_GETARG_DATUM(0)));
}

Datum floor_window(PG_FUNCTION_ARGS) {
    WindowObject window = PG_WINDOW_OBJECT();
    auto* last_size = static_cast<int32*>(WinGetPartitionLocalMemory(window, sizeof(int32)));
    if (WinGetCurrentPosition(window) == 0) {
        const int64 rows = WinGetPartitionRowCount(window);
        for (int row = 0; row < rows; ++row) {
            bool is_null = false;
            *last_size =
                size_of(WinGetFuncArgInPartition(window, 0, row, WINDOW_SEEK_HEAD, false, &is_null, nullptr));
        }
    }
    PG_RETURN_INT32(*last_size);
}
