// The HDBSCAN engine's public header. docs/internals/clusters.md has the methods.
#pragma once

#include "spatial/search_cost.hpp"

namespace shoal::hdbscan {

// HDBSCAN selects the clusters with the greatest total stability (excess of mass), or the smallest ones.
enum class Selection : std::uint8_t { excess_of_mass, leaf };
inline constexpr std::array<std::string_view, 2> selection_names{"eom", "leaf"};

struct HdbscanRequest {
    spatial::Points points;
    Index min_cluster_size = 2;  // This is 2 or more.
    Index min_points = 1;        // This is 1 or more, and counts the row itself.
    Selection selection = Selection::excess_of_mass;
    // Clusters that are less than this apart are selected as one, even if that is then the only one.
    double eps = 0;
    // This lets excess of mass select the root, as scikit-learn's allow_single_cluster does.
    bool single_cluster = false;
};

struct HdbscanResult {
    // Clusters count from 0, in the order of their first rows. Noise has no_index.
    Vector<Index> clusters;
    // A strength is from 0 to 1, and is 0 for noise.
    Vector<double> strengths;
    // These are GLOSH scores from 0 to 1 (Campello and others, TKDD 2015). A row without a core distance has
    // NaN.
    Vector<double> outlier_scores;
};

Cost estimate(const HdbscanRequest& request);
HdbscanResult solve(Cpu& cpu, const HdbscanRequest& request);
HdbscanResult solve(Gpu& gpu, const HdbscanRequest& request);

}  // namespace shoal::hdbscan
