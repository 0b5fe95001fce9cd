#include <array>
#include <random>

#include "engines/cocluster/cocluster.hpp"
#include "matrix_squaring.hpp"
#include "trial.hpp"

namespace shoal::published {
namespace {

constexpr Index published_order = 1103;
constexpr double min_overlap = 0.3;

struct Parcel {
    double west;
    double south;
    double east;
    double north;

    double area() const { return std::max(0.0, east - west) * std::max(0.0, north - south); }
};

// Streets of parcels. Each survey divides them anew, so links chain along a street.
std::vector<Parcel> survey(Index count, std::uint64_t seed) {
    constexpr double street_length = 600;
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<double> frontage(10, 40);
    std::uniform_real_distribution<double> setback(0, 5);
    std::vector<Parcel> parcels;
    double street = 0;
    double west = 0;
    while (parcels.size() < count) {
        parcels.push_back({west, street + setback(random), west + frontage(random), street + 30});
        west = parcels.back().east;
        if (west >= street_length) {
            street += 50;
            west = 0;
        }
    }
    return parcels;
}

Overlay overlay_of(const std::vector<Parcel>& a, const std::vector<Parcel>& b) {
    Overlay overlay{a.size(), b.size(), {}};
    for (const Parcel& p : a) {
        for (const Parcel& q : b) {
            const Parcel common{std::max(p.west, q.west), std::max(p.south, q.south),
                                std::min(p.east, q.east), std::min(p.north, q.north)};
            overlay.linked.push_back(common.area() >= min_overlap * std::min(p.area(), q.area()) ? 1 : 0);
        }
    }
    return overlay;
}

cocluster::Layer layer_of(const std::vector<Parcel>& parcels) {
    Job job;
    Cpu cpu(job, 1);
    geometry::ShapeStore store;
    store.append(cpu, parcels.size(), [&](std::size_t row, geometry::PathVisitor visit) {
        const auto [west, south, east, north] = parcels[row];
        const std::array ring{west, south, east, south, east, north, west, north, west, south};
        visit({std::as_bytes(std::span(ring)).data(), ring.size() / 2, 2 * sizeof(double),
               geometry::PathRole::shell});
    });
    return cocluster::make_layer(cpu, std::move(store));
}

Answer cluster_of_each_row(const cocluster::ClustersResult& result) {
    const auto& [possibly_invalid, clusters, members] = result;
    Answer answer(members.size());
    for (Index id = 0; id < clusters.size(); ++id) {
        for (Index i = clusters[id].a_begin; i < clusters[id].end; ++i) answer[members[i]] = id;
    }
    return answer;
}

}  // namespace

std::vector<Trial> cocluster_trials(double scale) {
    const Index order = scaled(published_order, scale);
    const std::vector<Parcel> a = survey(order / 2, 1);
    const std::vector<Parcel> b = survey(order - order / 2, 2);
    const Solver engine = solver(
        [a = layer_of(a), b = layer_of(b)](auto& device) {
            return solve(device, cocluster::ClustersRequest{{.a = a, .b = b, .min_overlap = min_overlap}});
        },
        cluster_of_each_row);
    const auto trial = [&](const char* name, const char* published_speedup, Operands operands) {
        const Solver method = solver([overlay = overlay_of(a, b), operands](auto& device) {
            return matrix_squaring(device, overlay, operands);
        });
        const Problem problem{concat(order, " polygons"), 1, method, engine};
        return Trial{name, published_speedup, problem, problem};
    };
    return {trial("Matrix squaring, global memory", "62×", Operands::global_memory),
            trial("Matrix squaring, 16×16 tiles", "858×", Operands::shared_tiles)};
}

}  // namespace shoal::published
