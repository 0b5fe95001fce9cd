// The forward-backward algorithm over a lattice. It runs on the host, so both devices give the same numbers.
#include "engines/mapmatch/search/lattice.hpp"

namespace shoal::mapmatch {
namespace {

// Returns the penalty of either of two events.
double either(double a, double b) {
    constexpr double negligible = 30;
    const double gap = std::abs(a - b);
    return gap < negligible ? std::min(a, b) - std::log1p(std::exp(-gap)) : std::min(a, b);
}

// Each key has a node for being between pieces just before it, then one for each of its states, and then one
// for being off the map.
class TripLattice {
public:
    TripLattice(const Lattice& lattice, Index begin, Index end)
        : lattice_(lattice), begin_(begin), end_(end), first_nodes_(1, 0) {
        for (Index i = begin; i < end; ++i) first_nodes_.push_back(first_nodes_.back() + states(i) + 2);
    }

    // Writes the support of each key that the route passes.
    void find_support(const Cpu& cpu, std::span<float> support) const {
        Vector<double> before(first_nodes_.back(), infinity);
        before[away(begin_)] = 0;
        for (Index i = begin_; i < end_; ++i) {
            cpu.job().check_stop();
            const auto pass = [&](std::size_t from, std::size_t to, double penalty) {
                before[to] = either(before[to], before[from] + penalty);
            };
            for_each_edge_away(i, pass);
            for_each_edge_to_key(i, pass);
        }

        Vector<double> after(before.size(), infinity);
        double total = infinity;
        for (std::size_t node = state(end_ - 1, 0); node < after.size(); ++node) {
            after[node] = 0;
            total = either(total, before[node]);
        }
        for (Index i = end_; i-- > begin_;) {
            cpu.job().check_stop();
            const auto pass = [&](std::size_t from, std::size_t to, double penalty) {
                after[from] = either(after[from], after[to] + penalty);
            };
            for_each_edge_to_key(i, pass);
            for_each_edge_away(i, pass);

            const LatticeKey& key = lattice_.keys[i];
            double probability = 0;
            std::size_t node = state(i, 0);
            for (StateSet rest = key.states; rest != 0; rest &= rest - 1, ++node) {
                if ((key.on_route >> lowest_bit(rest) & 1) != 0)
                    probability += std::exp(total - before[node] - after[node]);
            }
            if (key.on_route != 0) support[key.fix] = static_cast<float>(probability);
        }
    }

private:
    Index states(Index i) const { return bit_count(lattice_.keys[i].states); }
    std::size_t away(Index i) const { return first_nodes_[i - begin_]; }
    std::size_t state(Index i, Index number) const { return away(i) + 1 + number; }
    std::size_t off_the_map(Index i) const { return state(i, states(i)); }

    // These two call pass(from, to, penalty).
    template <class Pass>
    void for_each_edge_away(Index i, const Pass& pass) const {
        if (i == begin_) return;
        const LatticeKey& key = lattice_.keys[i];
        for (Index s = 0; s < states(i - 1); ++s)
            pass(state(i - 1, s), away(i), double{key.leaving} + key.hop);
        pass(off_the_map(i - 1), away(i), key.hop);
    }

    template <class Pass>
    void for_each_edge_to_key(Index i, const Pass& pass) const {
        const LatticeKey& key = lattice_.keys[i];
        const float* penalty = &lattice_.penalties[lattice_.block_starts[i]];
        // A trip starts on the roads for free.
        pass(away(i), off_the_map(i), double{key.off_map_emission} + (key.starts_trip ? key.leaving : 0));
        for (Index s = 0; s < states(i); ++s)
            pass(away(i), state(i, s), double{*penalty++} + (key.starts_trip ? 0 : key.leaving));
        for_each_step_to(lattice_.keys.data(), i, [&](Index from) {
            for (Index source = 0; source < states(from); ++source) {
                for (Index target = 0; target < states(i); ++target)
                    pass(state(from, source), state(i, target), *penalty++);
            }
        });
    }

    const Lattice& lattice_;
    Index begin_;
    Index end_;
    Vector<std::size_t> first_nodes_;
};

// The fixes between two keys of the route get their support by linear interpolation. The others get that of
// the last key.
void fill_between_keys(std::span<const LatticeKey> keys, std::size_t end, std::span<float> support) {
    for (const LatticeKey& key : keys | std::views::reverse) {
        if (key.on_route == 0) continue;
        const float first = support[key.fix];
        const float last = end <= keys.back().fix ? support[end] : first;
        for (std::size_t fix = key.fix + 1; fix < end; ++fix)
            support[fix] =
                std::lerp(first, last, static_cast<float>(fix - key.fix) / static_cast<float>(end - key.fix));
        end = key.fix;
    }
}

}  // namespace

Vector<float> route_support(Cpu& cpu, const Lattice& lattice, std::size_t fix_count) {
    const std::span keys(lattice.keys);
    Vector<float> support = filled(cpu, fix_count, 0.0F);
    const Vector<Index> starts =
        indices_where(cpu, keys.size(), [&](std::size_t i) { return keys[i].starts_trip; });
    const auto rate_trip = [&](std::size_t t) {
        const auto end = static_cast<Index>(t + 1 < starts.size() ? starts[t + 1] : keys.size());
        TripLattice(lattice, starts[t], end).find_support(cpu, support);
        fill_between_keys(keys.subspan(starts[t], end - starts[t]),
                          end < keys.size() ? keys[end].fix : fix_count, support);
    };
    cpu.for_each(starts.size(), rate_trip, 2);
    return support;
}

}  // namespace shoal::mapmatch
