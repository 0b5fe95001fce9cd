#include "engines/hmm/hmm.hpp"
#include "engines/hmm/model_tables.hpp"

namespace shoal::hmm {

PreparedModel::PreparedModel(Model model, const Job& job)
    : model_(std::move(model)),
      symbols_(model_.symbols, job),
      tables_(std::allocate_shared<ModelTables>(BudgetAllocator<char>(), model_)) {}

}  // namespace shoal::hmm
