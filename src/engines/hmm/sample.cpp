// Draws a random sequence from a model.
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/row_sampler.hpp"

namespace shoal::hmm {

void solve(Cpu& cpu, const SampleRequest& request) {
    const Job& job = cpu.job();
    const Model& model = request.model;
    const std::size_t width = request.numbers.empty() ? 0 : model.dimensions;
    assert(request.numbers.size() == request.path.size() * width);
    Random random(static_cast<std::uint64_t>(request.seed));
    const RowSampler start(job, model.start, model.states);
    const RowSampler transition(job, model.transition, model.states);
    with_family(model.family, [&]<class F>(F) {
        typename F::Sampler emission(job, model);
        for (std::size_t step = 0, state = 0; step < request.path.size(); ++step) {
            job.check_stop();
            state = step == 0 ? start.draw(random, 0) : transition.draw(random, state);
            request.path[step] = static_cast<std::int32_t>(state + 1);
            std::int32_t code = missing_code;
            emission.draw(random, state, {code, request.numbers.subspan(step * width, width)});
            if (F::observations == ObservationKind::symbol) request.codes[step] = code;
        }
    });
}

}  // namespace shoal::hmm
