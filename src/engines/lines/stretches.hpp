// Turns the states that Viterbi chose for a part into stretches.
//
// A run of samples covers their steps. If its line of b ends close to its border, the border moves there, so
// that it does not depend on the spacing of the samples. A sliver, as at a junction, is no match of its own.
// It goes to a neighbour that is in reach of it, or else matches nothing.
#pragma once

#include "engines/lines/candidates.hpp"

namespace shoal::lines {

class StretchMaker {
public:
    SHOAL_HD StretchMaker(const PartSamples& samples, const PartTrellis& trellis, const Index* path,
                          LinesView a, LinesView b, double max_distance)
        : samples_(samples), trellis_(trellis), path_(path), a_(a), b_(b), max_distance_(max_distance) {}

    // Calls emit(LineStretch) in order along the part. Several in a row may be unmatched.
    template <class Emit>
    SHOAL_HD void operator()(Emit emit) const {
        Run held{};
        for (Run run = run_from(0); run.begin < run.end;) {
            Run next = run_from(run.end);
            if (next.begin < next.end) place_border(run, next);
            if (close_gap(held, run, next)) {
                run = next;
                continue;
            }
            run.is_sliver = is_sliver(run);
            if (run.is_sliver && held.is_kept() && reaches(*held.last, run)) {
                held.to = run.to;
                // It takes no second sliver, which could be out of its reach.
                emit(stretch_of(held));
                held = {};
            } else {
                if (held.is_sliver && run.is_kept() && reaches(*run.first, held)) {
                    run.from = held.from;
                } else if (held.begin < held.end) {
                    emit(stretch_of(held));
                }
                held = run;
            }
            run = next;
        }
        if (held.begin < held.end) emit(stretch_of(held));
    }

private:
    // The samples from `begin` up to `end`, which cover the part between the lengths `from` and `to`.
    struct Run {
        Index begin;
        Index end;
        const LineCandidate* first;  // These two are null if it matches nothing.
        const LineCandidate* last;
        double from;
        double to;
        double distance_sum;
        bool starts_with_b;  // Its line of b has an end at `from`.
        bool ends_with_b;
        bool is_sliver;

        SHOAL_HD bool is_kept() const { return first != nullptr && !is_sliver; }
    };

    SHOAL_HD Run run_from(Index begin) const {
        Run run{};
        run.begin = begin;
        for (run.end = begin; run.end < samples_.count; ++run.end) {
            const LineCandidate* candidate = trellis_.candidate(run.end, path_[run.end]);
            if (run.end == begin) {
                run.first = candidate;
            } else if (!trellis_.continues(run.last, candidate)) {
                break;
            }
            run.last = candidate;
            if (candidate != nullptr) run.distance_sum += candidate->distance;
        }
        run.from = begin * samples_.step;
        run.to = run.end < samples_.count ? run.end * samples_.step : samples_.part.length;
        return run;
    }

    // Returns the length of the candidate's part that lies ahead of it, in a's direction.
    SHOAL_HD double ahead_of(const LineCandidate& place) const {
        return place.is_forward ? b_.parts[place.part].length - place.along : place.along;
    }
    SHOAL_HD double behind(const LineCandidate& place) const {
        return b_.parts[place.part].length - ahead_of(place);
    }

    // These return where on a's part the run's line of b would start and end.
    SHOAL_HD double start_of_b(const Run& run) const {
        return samples_.along(run.begin) - behind(*run.first);
    }
    SHOAL_HD double end_of_b(const Run& run) const {
        return samples_.along(run.end - 1) + ahead_of(*run.last);
    }

    SHOAL_HD void place_border(Run& left, Run& right) const {
        const double slack = 1.01 * (max_overshoot * max_distance_ + samples_.step / 2);
        const double left_end = left.last != nullptr ? end_of_b(left) : 0;
        const double right_end = right.first != nullptr ? start_of_b(right) : 0;
        left.ends_with_b = left.last != nullptr && std::abs(left_end - left.to) <= slack;
        right.starts_with_b = right.first != nullptr && std::abs(right_end - left.to) <= slack;
        if (!left.ends_with_b && !right.starts_with_b) return;
        const double border = !right.starts_with_b ? left_end
                              : !left.ends_with_b  ? right_end
                                                   : (left_end + right_end) / 2;
        const double least_length = samples_.step / 16;
        left.to = right.from = std::min(std::max(border, left.from + least_length), right.to - least_length);
    }

    // Where one layer is cut at a corner, only the other's headings bend, and some samples match nothing. The
    // neighbours take such a gap over if their lines of b cover it. Returns true if they did.
    SHOAL_HD bool close_gap(Run& left, const Run& gap, Run& right) const {
        if (gap.first != nullptr || gap.to - gap.from >= heading_reach * max_distance_) return false;
        const bool has_left = left.is_kept() && reaches(*left.last, gap);
        const bool has_right = right.first != nullptr && reaches(*right.first, gap);
        const bool is_at_a_cut = has_left && has_right ? left.last->part != right.first->part
                                 : has_left            ? gap.end == samples_.count
                                                       : has_right && gap.begin == 0;
        if (!is_at_a_cut) return false;
        const double left_end = has_left ? std::min(std::max(end_of_b(left), gap.from), gap.to) : gap.from;
        const double right_end = has_right ? std::min(std::max(start_of_b(right), gap.from), gap.to) : gap.to;
        if (right_end - left_end > max_overshoot * max_distance_) return false;
        left.to = right.from = !has_left ? gap.from : !has_right ? gap.to : (left_end + right_end) / 2;
        return true;
    }

    SHOAL_HD bool is_sliver(const Run& run) const {
        if (run.first == nullptr) return false;
        const double shorter = std::min(samples_.part.length, b_.parts[run.first->part].length);
        return run.to - run.from < std::min(sliver_length * max_distance_, sliver_share * shorter);
    }

    // Returns true if the whole sliver is within D of the place, which is that of the sample next to it.
    SHOAL_HD bool reaches(const LineCandidate& place, const Run& sliver) const {
        const double farthest = sliver.to - sliver.from + samples_.step;
        return place.distance * place.distance + farthest * farthest <= max_distance_ * max_distance_;
    }

    SHOAL_HD LineStretch stretch_of(const Run& run) const {
        const LinePart& own = samples_.part;
        LineStretch stretch{own.row, no_index, a_.fraction(own, run.from), a_.fraction(own, run.to),
                            0,       0,        run.to - run.from,          0,
                            false};
        if (!run.is_kept()) return stretch;

        // These are the lengths of b's part that are left over behind the stretch and ahead of it.
        const LinePart& part = b_.parts[run.first->part];
        const auto left_over = [&](bool is_at_end, double length) {
            return is_at_end || length < 1e-9 * part.length ? 0 : length;
        };
        const double back =
            left_over(run.starts_with_b, behind(*run.first) - (samples_.along(run.begin) - run.from));
        const double front =
            left_over(run.ends_with_b, ahead_of(*run.last) - (run.to - samples_.along(run.end - 1)));
        const bool is_forward = run.first->is_forward;
        const double b_from = b_.fraction(part, is_forward ? back : front);
        const double b_to = b_.fraction(part, part.length - (is_forward ? front : back));
        if (b_from >= b_to) return stretch;
        stretch.b = part.row;
        stretch.b_from = b_from;
        stretch.b_to = b_to;
        stretch.distance = run.distance_sum / (run.end - run.begin);
        stretch.same_direction = is_forward;
        return stretch;
    }

    const PartSamples& samples_;
    const PartTrellis& trellis_;
    const Index* path_;
    LinesView a_;
    LinesView b_;
    double max_distance_;
};

}  // namespace shoal::lines
