// Keeps the models that one call site has met, so that each is detoasted and prepared once and not for every
// row.
#pragma once

#include <map>
#include <memory>

#include "pg/functions/hmm/model_values.hpp"
#include "pg/functions/hmm/observations.hpp"
#include "pg/input/block.hpp"

namespace shoal::pg {

// A prepared model, with the reader that matches observations to it.
struct LoadedModel {
    explicit LoadedModel(SharedPreparedModel given) : prepared(std::move(given)), reader(*prepared) {}

    const hmm::Model& model() const { return prepared->model(); }

    SharedPreparedModel prepared;
    ObservationReader reader;
};

using SharedModel = std::shared_ptr<LoadedModel>;

class ModelCache {
public:
    static ModelCache& of(FunctionCallInfo fcinfo);

    // The values are a model, or the three arrays of one, and none may be NULL. The reference lasts until the
    // next call, which may evict the model; copy the pointer to keep it.
    const SharedModel& get(std::span<const NullableDatum> values);
    LoadedModel* latest() const { return latest_ != nullptr ? latest_->model.get() : nullptr; }

private:
    struct Entry {
        Vector<char> key;
        SharedModel model;
    };

    void make_room(std::size_t hash);

    std::multimap<std::size_t, Entry, std::less<>, BudgetAllocator<std::pair<const std::size_t, Entry>>>
        by_hash_;
    const Entry* latest_ = nullptr;
};

// Returns the model of a plain function, whose arguments from `first` on are a model or the three arrays of
// one.
LoadedModel& model_argument(FunctionCallInfo fcinfo, int first, int count = 1);

// Finds the model of each row of a block, from such arguments. It is null if one of them is NULL.
class RowModels {
public:
    RowModels(int first, std::size_t count) : first_(first), values_(count) {}

    // Rows must be asked for in order.
    const SharedModel& of(const Block& block, std::size_t i);

private:
    int first_;
    std::vector<NullableDatum> values_;
    ModelCache cache_;
    SharedModel model_;
};

}  // namespace shoal::pg
