#include "hmm/state_order.hpp"

#include <numeric>

namespace shoal::hmm {

std::vector<std::size_t> order_of_rows(std::span<const double> matrix, std::size_t rows) {
    const std::size_t width = matrix.size() / rows;
    std::vector<std::size_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::ranges::lexicographical_compare,
                             [&](std::size_t row) { return matrix.subspan(row * width, width); });
    return order;
}

void reorder_states(Cpu& cpu, Model& model, std::span<const std::size_t> order) {
    assert(order.size() == model.states && model.state_names.empty());
    for (const TensorField& field : tensor_fields) {
        const Vector<double> before = std::move(model.*field.values);
        const std::size_t width = before.size() / model.states;
        const bool columns_are_states = field.values == &Model::transition;
        Vector<double> after(before.size());
        cpu.for_each(after.size(), [&](std::size_t i) {
            after[i] = before[order[i / width] * width + (columns_are_states ? order[i % width] : i % width)];
        });
        model.*field.values = std::move(after);
    }
}

}  // namespace shoal::hmm
