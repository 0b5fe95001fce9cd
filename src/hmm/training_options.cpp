#include "hmm/hmm.hpp"

namespace shoal::hmm {

Family TrainingOptions::family(Family usual) const {
    const Family chosen = emission.value_or(usual);
    const auto reject = [&](std::string_view option, std::string_view kind) {
        throw Error(
            sqlstate::invalid_parameter_value,
            concat("option \"", option, "\" is for ", kind, " emissions, and these are ", kind_of(chosen)),
            "The option \"emission\" chooses the kind.");
    };
    if (unknown_is_missing.value_or(false) && observation_kind(chosen) != ObservationKind::symbol)
        reject("unknown", "categorical");
    if (kind_of(chosen) != "gaussian") {
        if (full_covariance.value_or(false)) reject("covariance", "gaussian");
        return chosen;
    }
    return full_covariance.value_or(usual == Family::full_gaussian) ? Family::full_gaussian
                                                                    : Family::diagonal_gaussian;
}

}  // namespace shoal::hmm
