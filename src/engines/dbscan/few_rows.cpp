// DBSCAN on a handful of rows, without an index.
#include "engines/dbscan/labels.hpp"
#include "engines/dbscan/methods.hpp"

namespace shoal::dbscan {

namespace lanes = spatial::lanes;

// A set of rows fits in one word, with a bit for each row.
using lanes::Mask;
static_assert(few_rows <= lanes::count);

Vector<Label> cluster_few(std::size_t rows, const Density& density, FunctionRef<bool(Index, Index)> is_near) {
    assert(rows <= few_rows);
    const auto is_near_in_time = [&](Index i, Index j) {
        return density.times.empty() ||
               spatial::Period::around(density.times[i], density.eps_time).holds(density.times[j]);
    };

    // 1. Compare all pairs. near[i] is the set of row i's neighbours, itself included.
    std::array<Mask, few_rows> near{};
    for (Index i = 0; i < rows; ++i) {
        near[i] = Mask{1} << i;
        for (Index j = 0; j < i; ++j) {
            if (!is_near_in_time(i, j) || !is_near(i, j)) continue;
            near[i] |= Mask{1} << j;
            near[j] |= Mask{1} << i;
        }
    }

    // 2. Find the core rows.
    const auto weights = weights_of(density, density.weights.data());
    Mask cores = 0;
    for (Index i = 0; i < rows; ++i) {
        std::uint64_t sum = 0;
        lanes::each(near[i], [&](Index j) { sum = weights.add(sum, weights[j]); });
        if (sum == weights.cap) cores |= Mask{1} << i;
    }

    // 3. Give each row the cluster of its earliest core neighbour. For a core row, that is its own cluster.
    // When a cluster is first met, a flood fill gives all its cores the next number. The rows go in order, so
    // the clusters are numbered by their first rows.
    Vector<Label> labels(rows, Label::noise());
    std::array<Index, few_rows> cluster_of{};
    Index clusters = 0;
    Mask unnumbered = cores;
    for (Index i = 0; i < rows; ++i) {
        if ((near[i] & cores) == 0) continue;
        const Index anchor = lowest_bit(near[i] & cores);
        // `open` holds the cores that the fill has reached but not yet numbered.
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
