// Estimates the offset at one polygon from the votes around it, of which a minority may be wrong.
//
// It starts from the vote that most others agree with, and fits a plane to the displacements by iteratively
// reweighted least squares. Neither the slope nor the offset is believed unless it stands out from the noise.
#pragma once

#include <array>

#include "engines/changes/alignment/features.hpp"

namespace shoal::changes {

struct Vote {
    Point displacement;
    float likeness;  // This says how alike the polygon and its partner are. It is 0 if there is no vote.
};

struct OffsetEstimate {
    // Polygons that match by chance are less alike than true partners, and their votes scatter more.
    static constexpr float min_confidence = 0.25F;

    Point offset{0, 0};
    // confidence = mean over the votes of likeness * biweight(residual), from 0 to 1.
    float confidence = 0;
    // No polygon nearby has voted, so the votes may be a chance likeness somewhere else.
    bool is_remote = false;

    // Evidence that the offset is 0 counts too.
    SHOAL_HD bool has_evidence() const { return confidence >= min_confidence; }
};

class OffsetFit {
public:
    // Uses the votes of those of the `near` rows that have one, except that of `own`.
    SHOAL_HD OffsetFit(Index own, std::span<const Index> near, const Feature* features, const Vote* votes) {
        const auto for_each_voter = [&](auto visit) {
            count_ = 0;
            for (const Index row : near) {
                if (row != own && votes[row].likeness > 0) visit(count_++, features[row], votes[row]);
            }
        };
        const Point origin = features[own].centroid;
        double farthest = 0;
        for_each_voter([&](Index /*i*/, const Feature& voter, const Vote& vote) {
            farthest = std::max(farthest, dot(voter.centroid - origin, voter.centroid - origin));
            base_ = vote.displacement;
        });
        if (count_ < min_votes) return;

        scale_ = 1 / (features[own].size + std::sqrt(farthest));
        for_each_voter([&](Index i, const Feature& voter, const Vote& vote) {
            x_[i] = scaled(voter.centroid.x - origin.x);
            y_[i] = scaled(voter.centroid.y - origin.y);
            sizes_[i] = std::max(scaled(voter.size), to_float(1 / max_scaled_length));
            likenesses_[i] = vote.likeness;
            set_displacement(i, vote);
        });
        const Index mode = find_mode();
        for (Index i = 0; i < count_; ++i) weights_[i] = agreement(i, mode);
        // Measuring from the mode keeps the digits that matter, and gives equal votes exactly their value.
        for_each_voter([&](Index i, const Feature& /*voter*/, const Vote& vote) {
            if (i == mode) base_ = vote.displacement;
        });
        for_each_voter([&](Index i, const Feature& /*voter*/, const Vote& vote) {
            set_displacement(i, vote);
            mean_size_ += sizes_[i];
        });
        mean_size_ /= count_;

        for (int round = 0; round < rounds; ++round) {
            fit_plane();
            reweigh();
        }
        fit_plane();
    }

    SHOAL_HD OffsetEstimate estimate(double max_shift) const {
        if (agreeing_ < min_votes) return {};
        float confidence = 0;
        for (Index i = 0; i < count_; ++i) {
            const float limit = significance * static_cast<float>(centroid_noise) * sizes_[i];
            confidence += likenesses_[i] * biweight(squared_residual(i), limit * limit);
        }
        OffsetEstimate result{{0, 0}, confidence / static_cast<float>(count_)};
        const Point offset = base_ + (1 / scale_) * fitted({0, 0});
        const double margin = significance * std::sqrt(variance_ / weight_) / scale_;
        if (result.has_evidence() && length(offset) > margin)
            result.offset = std::min(max_shift / length(offset), 1.0) * offset;
        return result;
    }

private:
    using PerVote = std::array<float, neighbourhood>;

    static constexpr Index min_votes = 3;
    static constexpr int rounds = 3;
    // An estimate is significant if it exceeds this many standard errors.
    static constexpr float significance = 3;
    // A plane needs votes of this total weight. Fewer would fit it too well to show their noise.
    static constexpr double min_weight_for_slope = 5;
    // A vote has no weight if it is this many median residuals from the plane. For normal noise, that is five
    // standard deviations.
    static constexpr float outlier_limit = 4.25F;
    // Exact votes count as having this fraction of the voters' size as their noise.
    static constexpr double min_noise = 1e-3;

    SHOAL_HD float scaled(double length) const { return to_float(length * scale_); }

    SHOAL_HD void set_displacement(Index i, const Vote& vote) {
        dx_[i] = scaled(vote.displacement.x - base_.x);
        dy_[i] = scaled(vote.displacement.y - base_.y);
    }

    SHOAL_HD float agreement(Index i, Index j) const {
        return biweight(squared(dx_[i] - dx_[j], dy_[i] - dy_[j]),
                        squared_tolerance(sizes_[i], sizes_[j], squared(x_[i] - x_[j], y_[i] - y_[j])));
    }

    // Returns the vote that the others agree with most.
    SHOAL_HD Index find_mode() {
        PerVote& densities = weights_;
        densities = {};
        for (Index j = 0; j < count_; ++j) {
            for (std::size_t i = 0; i < count_; ++i) densities[i] += likenesses_[j] * agreement(i, j);
        }
        Index mode = 0;
        for (Index i = 1; i < count_; ++i) mode = densities[i] > densities[mode] ? i : mode;
        return mode;
    }

    SHOAL_HD Point fitted(Point place) const {
        return mean_ + (place.x - centre_.x) * slope_x_ + (place.y - centre_.y) * slope_y_;
    }

    SHOAL_HD float squared_residual(Index i) const {
        const Point residual = Point{dx_[i], dy_[i]} - fitted({x_[i], y_[i]});
        return static_cast<float>(dot(residual, residual));
    }

    SHOAL_HD void fit_plane() {
        weight_ = 0;
        centre_ = mean_ = slope_x_ = slope_y_ = {0, 0};
        for (Index i = 0; i < count_; ++i) {
            weight_ += weights_[i];
            centre_ = centre_ + weights_[i] * Point{x_[i], y_[i]};
            mean_ = mean_ + weights_[i] * Point{dx_[i], dy_[i]};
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
            const Point place = Point{x_[i], y_[i]} - centre_;
            const Point vote = Point{dx_[i], dy_[i]} - mean_;
            xx += weights_[i] * place.x * place.x;
            xy += weights_[i] * place.x * place.y;
            yy += weights_[i] * place.y * place.y;
            scatter += weights_[i] * dot(vote, vote);
            along_x = along_x + weights_[i] * place.x * vote;
            along_y = along_y + weights_[i] * place.y * vote;
        }
        variance_ = weight_ > 1 ? scatter / (weight_ - 1) : double{infinity};
        if (weight_ < min_weight_for_slope) return;

        // Votes along a street do not show the slope across it. The ridge keeps that slope near 0.
        const double ridge = squared_noise_ / (max_gradient * max_gradient) + 1e-6;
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
        PerVote& squares = weights_;
        for (std::size_t i = 0; i < count_; ++i) squares[i] = squared_residual(i);
        // The median is the largest value that at most half of the others are below. Counting needs no
        // branches.
        const auto floor = static_cast<float>(min_noise * mean_size_);
        squared_noise_ = floor * floor;
        for (Index i = 0; i < count_; ++i) {
            Index below = 0;
            for (std::size_t j = 0; j < count_; ++j) below += squares[j] < squares[i] ? 1 : 0;
            squared_noise_ = std::max(squared_noise_, below <= count_ / 2 ? squares[i] : 0);
        }
        const float squared_limit = outlier_limit * outlier_limit * squared_noise_;
        agreeing_ = 0;
        for (Index i = 0; i < count_; ++i) {
            weights_[i] = biweight(squares[i], squared_limit);
            agreeing_ += weights_[i] > 0 ? 1 : 0;
        }
    }

    Index count_ = 0;
    Index agreeing_ = 0;
    // Places are measured from the polygon and displacements from base_. All lengths are multiplied by
    // scale_.
    Point base_{};
    double scale_ = 0;
    double mean_size_ = 0;
    PerVote x_;
    PerVote y_;
    PerVote dx_;
    PerVote dy_;
    PerVote sizes_;
    PerVote likenesses_;
    PerVote weights_;

    // The plane has the value mean_ at centre_.
    Point centre_{};
    Point mean_{};
    Point slope_x_{};
    Point slope_y_{};
    double weight_ = 0;
    double variance_ = 0;
    float squared_noise_ = 0;
};

}  // namespace shoal::changes
