#include "pg/functions/hmm/model_cache.hpp"

#include <algorithm>

#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

constexpr std::size_t most_models = 32768;

bool is_key_of(const Vector<char>& key, std::span<const NullableDatum> values) {
    std::string_view rest(key.data(), key.size());
    return std::ranges::all_of(values, [&](NullableDatum value) {
        const std::string_view identity = identity_of(value.value);
        if (!rest.starts_with(identity)) return false;
        rest.remove_prefix(identity.size());
        return true;
    });
}

bool are_literals(FunctionCallInfo fcinfo, int first, int count) {
    const Node* call = fcinfo->flinfo->fn_expr;
    if (call == nullptr || !IsA(call, FuncExpr)) return false;
    for (int i = first; i < first + count; ++i) {
        if (!IsA(list_nth(reinterpret_cast<const FuncExpr*>(call)->args, i), Const)) return false;
    }
    return true;
}

// The session keeps its latest model of medium size, because preparing it takes longer than decoding a few
// sequences. It is recognised by its bytes, since in a later statement a TOAST pointer may mean another
// value.
SharedPreparedModel prepare(std::string_view bytes) {
    constexpr std::size_t least_bytes = std::size_t{64} << 10;
    const std::size_t most_bytes = std::min(std::size_t{4} << 20, host_budget().limit() / 256);
    static struct {
        Vector<char> bytes;
        SharedPreparedModel model;
    } kept;
    if (kept.bytes.size() > most_bytes) kept = {};
    if (kept.model && bytes == std::string_view(kept.bytes.data(), kept.bytes.size())) return kept.model;
    auto model = prepare_model(read_model(bytes));
    if (bytes.size() >= least_bytes && bytes.size() <= most_bytes)
        kept = {{bytes.begin(), bytes.end()}, model};
    return model;
}

SharedPreparedModel prepare(std::span<const NullableDatum> values) {
    if (values.size() == 1) return prepare(text_view(values[0].value));
    hmm::Fields fields;
    fields.kind = "categorical";
    fields.start = read_tensor(values[0].value, "start");
    fields.transition = read_tensor(values[1].value, "transition");
    fields.emission = read_tensor(values[2].value, "emission");
    return prepare_model(checked_model(std::move(fields)));
}

}  // namespace

ModelCache& ModelCache::of(FunctionCallInfo fcinfo) {
    return call_site_state(fcinfo, [] { return ModelCache(); });
}

// Evicts models at random: those whose hashes follow the new one's. A join often goes round all models in
// turn, and if they did not all fit, evicting the least recently used would then miss every time.
void ModelCache::make_room(std::size_t hash) {
    latest_ = nullptr;
    const auto is_full = [&] {
        return by_hash_.size() >= most_models || host_budget().used() > host_budget().limit() / 4;
    };
    for (auto victim = by_hash_.lower_bound(hash); !by_hash_.empty() && is_full();) {
        victim = by_hash_.erase(victim == by_hash_.end() ? by_hash_.begin() : victim);
    }
}

const SharedModel& ModelCache::get(std::span<const NullableDatum> values) {
    if (latest_ != nullptr && is_key_of(latest_->key, values)) return latest_->model;
    Vector<char> key;
    for (const NullableDatum value : values) {
        const std::string_view identity = identity_of(value.value);
        key.insert(key.end(), identity.begin(), identity.end());
    }
    const std::size_t hash = std::hash<std::string_view>()({key.data(), key.size()});
    for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
        if (entry->second.key == key) return (latest_ = &entry->second)->model;
    }
    make_room(hash);
    SharedModel model = std::allocate_shared<LoadedModel>(BudgetAllocator<char>(), prepare(values));
    latest_ = &by_hash_.emplace(hash, Entry{std::move(key), std::move(model)})->second;
    return latest_->model;
}

LoadedModel& model_argument(FunctionCallInfo fcinfo, int first, int count) {
    ModelCache& cache = ModelCache::of(fcinfo);
    if (cache.latest() != nullptr && are_literals(fcinfo, first, count)) return *cache.latest();
    return *cache.get({&fcinfo->args[first], static_cast<std::size_t>(count)});
}

const SharedModel& RowModels::of(const Block& block, std::size_t i) {
    const auto arguments = std::span(block.arguments).subspan(first_, values_.size());
    if (std::ranges::all_of(arguments, [&](const Values& argument) { return argument.repeats(i); }))
        return model_;
    std::ranges::transform(arguments, values_.begin(), [&](const Values& argument) { return argument[i]; });
    return model_ = std::ranges::any_of(values_, &NullableDatum::isnull) ? nullptr : cache_.get(values_);
}

}  // namespace shoal::pg
