// Runs the engine on test shapes, and gives its results in forms that compare to the bit.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <tuple>

#include "engine/devices.hpp"
#include "engine/engines/cocluster/shapes.hpp"

namespace shoal::cocluster::test {

using shoal::test::on_cpu;
using shoal::test::on_device;

using Areas = std::map<std::pair<Index, Index>, double>;

struct Group {
    std::vector<Index> members;
    double a_area = 0;
    double b_area = 0;
    double shared_area = 0;

    bool operator==(const Group&) const = default;
};

template <class Device>
Areas areas_on(Device& device, const MatchRequest& request) {
    const auto found = solve(device, OverlapsRequest{request});
    EXPECT_TRUE(found.possibly_invalid.empty());
    Areas areas;
    for (const Link& link : found.links) areas[{link.a, link.b}] += link.shared_area;
    return areas;
}

template <class Device>
std::vector<Group> groups_on(Device& device, const MatchRequest& request) {
    const auto found = solve(device, ClustersRequest{request});
    EXPECT_TRUE(found.possibly_invalid.empty());
    std::vector<Group> groups;
    for (const Cluster& cluster : found.clusters) {
        groups.push_back({{found.members.begin() + cluster.a_begin, found.members.begin() + cluster.end},
                          cluster.a_area,
                          cluster.b_area,
                          cluster.shared_area});
    }
    return groups;
}

inline Areas shared_areas(const Shapes& a, const Shapes& b, double min_overlap = 0) {
    return on_device([&](auto& device) { return areas_on(device, {layer_of(a), layer_of(b), min_overlap}); });
}

inline std::vector<Group> groups_of(const Shapes& a, const Shapes& b, double min_overlap) {
    return on_device(
        [&](auto& device) { return groups_on(device, {layer_of(a), layer_of(b), min_overlap}); });
}

}  // namespace shoal::cocluster::test
