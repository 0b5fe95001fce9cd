// Estimates the offset at one polygon from the votes around it, of which a minority may be wrong.
//
// It starts from the vote that most others agree with, and fits a plane to the displacements by iteratively
// reweighted least squares. Neither the slope nor the offset is believed unless it stands out from the noise.
#pragma once

#include "cocluster/alignment/agreement.hpp"
#include "cocluster/alignment/nearest.hpp"

namespace shoal::cocluster {

struct OffsetEstimate {
    Point offset{0, 0};
    bool has_evidence = false;  // Evidence that the offset is 0 counts too.
};

class OffsetFit {
public:
    // `voters` are rows of `features` and of `displacements`.
    SHOAL_HD OffsetFit(const Feature& own, const Nearest<neighbourhood>& voters, const Feature* features,
                       const Point* displacements)
        : count_(voters.size()) {
        if (count_ < min_votes) return;
        unit_ = own.size + length(features[voters[count_ - 1]].centroid - own.centroid);
        for (Index i = 0; i < count_; ++i) {
            places_[i] = (1 / unit_) * (features[voters[i]].centroid - own.centroid);
            votes_[i] = displacements[voters[i]];
            mean_size_ += features[voters[i]].size / count_;
        }
        start_from_mode(voters, features);
        for (int round = 0; round < rounds; ++round) {
            fit_plane();
            reweigh();
        }
        fit_plane();
    }

    SHOAL_HD OffsetEstimate estimate(double max_shift) const {
        if (agreeing_ < min_votes) return {};
        const Point offset = mode_ + fitted({0, 0});
        const double squared_margin = significance * significance * variance_ / weight_;
        if (!(dot(offset, offset) > squared_margin)) {
            const double precision = max_noise * mean_size_;
            return {{0, 0}, squared_margin < precision * precision};
        }
        return {std::min(max_shift / length(offset), 1.0) * offset, true};
    }

private:
    static constexpr Index min_votes = 3;
    static constexpr int rounds = 3;
    // An estimate is significant if it exceeds this many standard errors.
    static constexpr double significance = 3;
    // A plane needs votes of this total weight. Fewer would fit it too well to show their noise.
    static constexpr double min_weight_for_slope = 5;
    // A vote has no weight if it is this many median residuals from the plane. For normal noise, that is five
    // standard deviations.
    static constexpr double outlier_limit = 4.25;
    // These fractions of the voters' size bound the noise. Exact votes count as having the first. An offset
    // that is less certain than the second is no evidence that the layers agree.
    static constexpr double min_noise = 1e-3;
    static constexpr double max_noise = 0.25;

    // Weighs the votes by their agreement with the one that has the most, and measures them from that one.
    SHOAL_HD void start_from_mode(const Nearest<neighbourhood>& voters, const Feature* features) {
        const auto agreement = [&](Index i, Index j) {
            return biweight(votes_[i] - votes_[j],
                            squared_tolerance(features[voters[i]], features[voters[j]]));
        };
        std::array<double, neighbourhood> density{};
        Index mode = 0;
        for (Index i = 0; i < count_; ++i) {
            for (Index j = i + 1; j < count_; ++j) {
                const double value = agreement(i, j);
                density[i] += value;
                density[j] += value;
            }
            if (density[i] > density[mode]) mode = i;
        }
        for (Index i = 0; i < count_; ++i) weights_[i] = agreement(i, mode);
        mode_ = votes_[mode];
        for (Index i = 0; i < count_; ++i) votes_[i] = votes_[i] - mode_;
    }

    SHOAL_HD Point fitted(Point place) const {
        return mean_ + (place.x - centre_.x) * slope_x_ + (place.y - centre_.y) * slope_y_;
    }

    SHOAL_HD void fit_plane() {
        weight_ = 0;
        centre_ = mean_ = slope_x_ = slope_y_ = {0, 0};
        for (Index i = 0; i < count_; ++i) {
            weight_ += weights_[i];
            centre_ = centre_ + weights_[i] * places_[i];
            mean_ = mean_ + weights_[i] * votes_[i];
        }
        centre_ = (1 / weight_) * centre_;
        mean_ = (1 / weight_) * mean_;

        double xx = 0;
        double xy = 0;
        double yy = 0;
        double scatter = 0;
        Point along_x{0, 0};
        Point along_y{0, 0};
        for (Index i = 0; i < count_; ++i) {
            const Point place = places_[i] - centre_;
            const Point vote = votes_[i] - mean_;
            xx += weights_[i] * place.x * place.x;
            xy += weights_[i] * place.x * place.y;
            yy += weights_[i] * place.y * place.y;
            scatter += weights_[i] * dot(vote, vote);
            along_x = along_x + weights_[i] * place.x * vote;
            along_y = along_y + weights_[i] * place.y * vote;
        }
        variance_ = weight_ > 1 ? scatter / (weight_ - 1) : infinity;
        if (weight_ < min_weight_for_slope) return;

        // Votes along a street do not show the slope across it. The ridge keeps that slope near 0.
        const double steepest = max_gradient * unit_;
        const double ridge = squared_noise_ / (steepest * steepest) + 1e-6;
        xx += ridge;
        yy += ridge;
        const double inverse = 1 / (xx * yy - xy * xy);
        const Point slope_x = inverse * (yy * along_x - xy * along_y);
        const Point slope_y = inverse * (xx * along_y - xy * along_x);
        const double explained = dot(slope_x, along_x) + dot(slope_y, along_y);
        const double variance = std::max(scatter - explained, 0.0) / (weight_ - 3);
        if (!(explained > significance * significance * variance)) return;
        slope_x_ = slope_x;
        slope_y_ = slope_y;
        variance_ = variance;
    }

    SHOAL_HD void reweigh() {
        std::array<double, neighbourhood> squares;
        for (Index i = 0; i < count_; ++i) {
            const Point residual = votes_[i] - fitted(places_[i]);
            squares[i] = dot(residual, residual);
        }
        // The median is the largest value that at most half of the others are below. Counting needs no
        // branches.
        const double floor = min_noise * mean_size_;
        squared_noise_ = floor * floor;
        for (Index i = 0; i < count_; ++i) {
            Index below = 0;
            for (Index j = 0; j < count_; ++j) below += squares[j] < squares[i] ? 1 : 0;
            squared_noise_ = std::max(squared_noise_, below <= count_ / 2 ? squares[i] : 0);
        }
        agreeing_ = 0;
        for (Index i = 0; i < count_; ++i) {
            weights_[i] =
                biweight(votes_[i] - fitted(places_[i]), outlier_limit * outlier_limit * squared_noise_);
            agreeing_ += weights_[i] > 0 ? 1 : 0;
        }
    }

    Index count_;
    Index agreeing_ = 0;
    double unit_ = 0;  // Places are measured from the polygon, in this unit, so that no product overflows.
    double mean_size_ = 0;
    std::array<Point, neighbourhood> places_;
    std::array<Point, neighbourhood> votes_;
    std::array<double, neighbourhood> weights_;
    Point mode_{};

    // The plane has the value mean_ at centre_.
    Point centre_{};
    Point mean_{};
    Point slope_x_{};
    Point slope_y_{};
    double weight_ = 0;
    double variance_ = 0;
    double squared_noise_ = 0;
};

}  // namespace shoal::cocluster
