#include "dbscan/few_rows.hpp"

#include "dbscan/rows.hpp"
#include "spatial/lanes.hpp"

namespace shoal::dbscan {

using lanes::Mask;
static_assert(few_rows <= lanes::count);

Vector<Label> cluster_few(std::size_t rows, const Density& density, FunctionRef<bool(Index, Index)> is_near) {
    const auto is_timely = [&](Index i, Index j) {
        return density.times.empty() ||
               Period::around(density.times[i], density.eps_time).holds(density.times[j]);
    };
    std::array<Mask, few_rows> near{};
    for (Index i = 0; i < rows; ++i) {
        near[i] = Mask{1} << i;
        for (Index j = 0; j < i; ++j) {
            if (!is_timely(i, j) || !is_near(i, j)) continue;
            near[i] |= Mask{1} << j;
            near[j] |= Mask{1} << i;
        }
    }

    const Weights weights = Weights::of(density.weights.data(), density);
    Mask cores = 0;
    for (Index i = 0; i < rows; ++i) {
        std::uint64_t sum = 0;
        lanes::each(near[i], [&](Index j) { sum = weights.add(sum, weights[j]); });
        if (sum == weights.enough) cores |= Mask{1} << i;
    }

    Vector<Label> labels(rows, Label::noise());
    std::array<Index, few_rows> cluster_of{};
    Index clusters = 0;
    Mask unnumbered = cores;
    for (Index i = 0; i < rows; ++i) {
        if ((near[i] & cores) == 0) continue;
        // The core neighbours of a core row are all in its own cluster.
        const Index anchor = lowest_bit(near[i] & cores);
        if (Mask open = unnumbered & Mask{1} << anchor; open != 0) {
            for (; open != 0; open &= unnumbered) {
                const Index reached = lowest_bit(open);
                cluster_of[reached] = clusters;
                unnumbered &= ~(Mask{1} << reached);
                open |= near[reached];
            }
            ++clusters;
        }
        labels[i] = Label(cluster_of[anchor], (cores >> i & 1U) != 0);
    }
    return labels;
}

}  // namespace shoal::dbscan
