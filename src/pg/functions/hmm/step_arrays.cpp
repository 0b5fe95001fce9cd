#include "pg/functions/hmm/step_arrays.hpp"

namespace shoal::pg {

using hmm::Task;

ArrayType* allocate_result(Task task, std::size_t steps, std::size_t states) {
    if (task == Task::likelihood) return nullptr;
    return task == Task::path ? allocate_array(INT4OID, sizeof(std::int32_t), {steps})
                              : allocate_array(FLOAT8OID, sizeof(double), {steps, states});
}

void check_result_size(Task task, std::size_t steps, std::size_t states) {
    if (steps * output_bytes_per_step(task, states) > MaxAllocSize) allocate_result(task, steps, states);
}

std::size_t output_bytes_per_step(Task task, std::size_t states) {
    if (task == Task::likelihood) return 0;
    return task == Task::path ? sizeof(std::int32_t) : states * sizeof(double);
}

NullableDatum to_datum(const KnownNumbers& list, Allocate allocate) {
    const std::size_t size = list.numbers.size();
    const std::size_t known = size - std::ranges::count_if(list.numbers, hmm::is_missing);
    if (known == 0) return null_datum;
    if (known == size) return to_datum(list.numbers, allocate);
    const std::size_t header = ARR_OVERHEAD_WITHNULLS(1, size);
    auto* array = static_cast<ArrayType*>(std::memset(allocate(header + known * sizeof(double)), 0, header));
    SET_VARSIZE(array, header + known * sizeof(double));
    array->ndim = 1;
    array->dataoffset = static_cast<int32>(header);
    array->elemtype = FLOAT8OID;
    ARR_DIMS(array)[0] = static_cast<int>(size);
    ARR_LBOUND(array)[0] = 1;
    auto* next = elements_of<double>(array);
    for (std::size_t i = 0; i < size; ++i) {
        if (hmm::is_missing(list.numbers[i])) continue;
        ARR_NULLBITMAP(array)[i / 8] |= 1U << i % 8;
        *next++ = list.numbers[i];
    }
    return not_null(PointerGetDatum(array));
}

}  // namespace shoal::pg
