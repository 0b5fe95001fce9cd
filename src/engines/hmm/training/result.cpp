// Makes a trained model the result. Its states are renumbered, so that fits from different starts can be
// compared.

#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/training/update.hpp"

namespace shoal::hmm {
namespace {

// Orders the components of each state by their means.
void sort_components(Cpu& cpu, Model& model) {
    const std::size_t width = model.components * model.dimensions;
    Vector<std::size_t> order;
    for (std::size_t state = 0; state < model.states; ++state) {
        cpu.job().check_stop();
        for (const std::size_t c : order_of_rows({&model.means[state * width], width}, model.components))
            order.push_back(state * model.components + c);
    }
    for (Vector<double>* matrix : {&model.weights, &model.means, &model.covariances})
        reorder_rows(cpu, *matrix, order);
}

void sort_states(Cpu& cpu, Model& model, StateOrder key) {
    const StateMoments moments(cpu, model);
    const std::vector<std::size_t> order =
        order_of_rows(key == StateOrder::mean ? moments.means : moments.variances, model.states);
    for (const TensorField& field : tensor_fields) {
        if (field.values != &Model::history) reorder_rows(cpu, model.*field.values, order);
    }
    reorder_rows(cpu, model.columns, order);
    // The columns of the transition matrix are states too.
    const std::size_t k = model.states;
    model.transition = tabulate<double>(
        cpu, k * k, [&](std::size_t i) { return model.transition[i - i % k + order[i % k]]; });
    for (std::uint32_t& state : model.floored_states) state = std::ranges::find(order, state) - order.begin();
    std::ranges::sort(model.floored_states);
    if (model.components > 1) sort_components(cpu, model);
}

}  // namespace

// Passing through make_model gives the result the bits that it has after being stored and read.
TrainingResult result_of(Cpu& cpu, CandidateFit winner, std::optional<StateOrder> order) {
    if (order && winner.model.state_names.empty()) sort_states(cpu, winner.model, *order);
    return {make_model(fields_of(std::move(winner.model)), cpu.job()),
            winner.collapse.variances > 0 || winner.collapse.has_regime_of_repeats};
}

}  // namespace shoal::hmm
