// The search for a k-distance by counting, which the tree and the index of vectors share.
#pragma once

#include <cmath>

#include "core/algorithms.hpp"

namespace shoal::spatial {

// Narrows down the distance at which a count reaches `wanted`, from the counts within a few guesses.
struct RankBracket {
    double low = 0;
    double high = 0;
    double guess = 0;
    double count = 0;  // This is the count within the last guess, which is `counted`.
    double counted = 0;
    double exponent = 1;  // The count grows about as the guess does to this power.

    // Chooses a guess in [low, high) by Newton's method. Where counts jump, that fails and bisection is left.
    SHOAL_HD void guess_again(double new_count, double wanted, int round) {
        if (round > 1 && std::abs(new_count - count) > 4 * std::sqrt(wanted))
            exponent = std::log(new_count / count) / std::log(guess / counted);
        count = new_count;
        counted = guess;
        guess *= std::pow((wanted - 0.5) / count, 1 / exponent);
        const double below_high = from_sort_key(sort_key(high) - 1);
        const bool is_in_bracket = guess >= low && guess < high;
        if (round < 8 && guess > 0 && (count < wanted ? guess < high : guess >= low)) {
            guess = std::min(std::max(guess, low), below_high);
        } else if (!is_in_bracket || round % 2 == 0) {
            guess = from_sort_key(sort_key(low) + (sort_key(high) - sort_key(low)) / 2);
        }
    }
};

}  // namespace shoal::spatial
