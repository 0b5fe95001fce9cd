// Builds the batch for the CPU. Highway compiles the sweeps for AVX2 as well, and chooses at run time.
#include "engines/hmm/training/batch/batch_training.hpp"

// A row of four states fills an AVX2 register, so further targets would only lengthen the build.
#define HWY_DISABLED_TARGETS                                                                       \
    (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | \
     HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engines/hmm/training/batch/cpu_batch.cpp"
#include <hwy/foreach_target.h>  // This must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::hmm::HWY_NAMESPACE {

// Flattening inlines the sweeps and the families' code, so that they are compiled for this instruction set.
template <std::size_t N>
HWY_FLATTEN HWY_NOINLINE double sweep_fit(const SmallFits& all, const SmallFit& fit, double* trellis) {
    constexpr std::size_t chain_size = ChainRows::count(N) * N;
    return SmallFitSweeps<N, 1>(all, fit, all.inputs + fit.input + chain_size,
                                all.outputs + fit.output + chain_size, trellis)
        .run();
}

double sweep_small_fit(const SmallFits& all, const SmallFit& fit, double* trellis) {
    return (all.width == narrow_fit ? sweep_fit<narrow_fit> : sweep_fit<wide_fit>)(all, fit, trellis);
}

}  // namespace shoal::hmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::hmm {

HWY_EXPORT(sweep_small_fit);

void BatchDevice::sweep(FitRound& round) {
    const SmallFits all{.fits = round.fits,
                        .width = round.width,
                        .longest_sequence = round.longest_sequence,
                        .most_emission_rows = round.most_emission_rows,
                        .bounds = observations_.bounds.data(),
                        .codes = observations_.codes.data(),
                        .numbers = observations_.numbers.data(),
                        .inputs = round.inputs.data(),
                        .outputs = round.outputs.data(),
                        .log_likelihoods = round.log_likelihoods.data(),
                        .stop = host.stop_token()};
    // Each thread holds a trellis, so a low memory limit allows fewer threads.
    const std::size_t affordable = Cpu::available_bytes() / 2 / (all.trellis_size() * sizeof(double));
    const Cpu workers(host.job(), static_cast<int>(std::clamp<std::size_t>(affordable, 1, host.threads())));
    workers.for_ranges(all.fits.size(), grain_for(all.longest_sequence),
                       [&](std::size_t begin, std::size_t end) {
                           Vector<double> trellis(all.trellis_size());
                           for (std::size_t i = begin; i < end; ++i)
                               all.log_likelihoods[i] =
                                   HWY_DYNAMIC_DISPATCH(sweep_small_fit)(all, all.fits[i], trellis.data());
                       });
}

BatchTrainingResult solve(Cpu& cpu, const BatchTrainingRequest& request) {
    BatchDevice device(cpu);
    return train_batch(device, request);
}

}  // namespace shoal::hmm
#endif
