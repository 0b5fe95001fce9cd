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

}  // namespace shoal::pg
