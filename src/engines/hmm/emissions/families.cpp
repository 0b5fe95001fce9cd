#include "engines/hmm/emissions/families.hpp"

namespace shoal::hmm {

EmissionSizes::EmissionSizes(const Model& model) {
    with_family(model.family, [&]<class F>(F) {
        parameters = F::parameter_rows(model);
        centres = F::centre_rows(model);
        statistics = F::statistic_rows(model);
    });
}

}  // namespace shoal::hmm
