#include <random>

#include "engines/dbscan/dbscan.hpp"
#include "g_dbscan.hpp"
#include "trial.hpp"

namespace shoal::published {
namespace {

constexpr Index published_points = 700'000;
constexpr Index sample_points = 35'000;
constexpr double eps = 200;
constexpr Index minpoints = 10;

// Gaussian towns and 10% background, as dense at any count as the benchmark's points_1m.
Vector<Point> towns_and_country(Index count) {
    constexpr double area_per_point = 1e4;
    constexpr std::size_t points_per_town = 10'000;
    std::mt19937_64 random(count);
    std::uniform_real_distribution<double> anywhere(0, std::sqrt(area_per_point * count));
    std::uniform_real_distribution<double> sigma(200, 2000);
    std::bernoulli_distribution in_the_country(0.1);
    std::normal_distribution<double> gauss;

    struct Town {
        Point centre;
        double sigma;
    };
    std::vector<Town> towns(divide_up(count, points_per_town));
    for (Town& town : towns) town = {{anywhere(random), anywhere(random)}, sigma(random)};
    Vector<Point> points(count);
    for (Point& point : points) {
        const auto& [centre, spread] = towns[random() % towns.size()];
        point = in_the_country(random)
                    ? Point{anywhere(random), anywhere(random)}
                    : Point{centre.x + spread * gauss(random), centre.y + spread * gauss(random)};
    }
    return points;
}

Answer cluster_of_each_row(const Vector<dbscan::Label>& labels) {
    Answer answer;
    for (const dbscan::Label label : labels) answer.push_back(label.is_noise() ? -1.0 : label.cluster());
    return answer;
}

Problem problem(Index count) {
    const Vector<Point> points = towns_and_country(count);
    Vector<double> coordinates;
    for (const Point point : points) coordinates.insert(coordinates.end(), {point.x, point.y});
    const auto method = [points](auto& device) { return g_dbscan(device, points, eps, minpoints); };
    const auto engine = [coordinates](auto& device) {
        return dbscan::solve(device, dbscan::ClusterRequest{spatial::Points{.doubles = coordinates},
                                                            {.eps = eps, .min_points = minpoints}})
            .labels;
    };
    return {concat(count, " points"), std::pow(count, 2), solver(method),
            solver(engine, cluster_of_each_row)};
}

}  // namespace

std::vector<Trial> dbscan_trials(double scale) {
    const Index count = scaled(published_points, scale);
    return {{"G-DBSCAN", "112×", problem(count), problem(std::min(count, sample_points))}};
}

}  // namespace shoal::published
