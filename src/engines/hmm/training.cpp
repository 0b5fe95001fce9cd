#include "engines/hmm/training.hpp"

#include "engines/hmm/search.hpp"
#include "engines/hmm/trainer.hpp"

namespace shoal::hmm {

TrainingResult train(Cpu& host, OpenPasses open_passes, const TrainingRequest& request) {
    using Stage = Search::Stage;
    host.job().enter("summarising the observations");
    Search search(host, request);
    std::optional<Trainer> trainer;
    bool holds_sample = false;
    for (search.advance(host, 1); search.stage() != Stage::done; search.advance(host, 1)) {
        if (!trainer || holds_sample != search.is_on_sample()) {
            holds_sample = search.is_on_sample();
            trainer.emplace(host, open_passes, holds_sample ? search.sample() : request.sequences,
                            search.basis());
        }
        for (Candidate& candidate : search.candidates()) {
            if (search.stage() == Stage::counting_labels) {
                trainer->fit_labels(search.updater(), candidate, request.labels);
            } else {
                trainer->baum_welch(
                    search.updater(), candidate,
                    search.stage() == Stage::screening ? "screening starts" : "updating the model");
            }
        }
    }
    trainer.reset();
    return search.take_result(host.job());
}

}  // namespace shoal::hmm
