// Builds the batch for the GPU, where each thread sweeps one small fit at a time.
#include "core/algorithms.hpp"
#include "core/gpu.cuh"
#include "engines/hmm/training/batch/batch_training.hpp"

namespace shoal::hmm {
namespace {

// More would leave a thread too few registers.
constexpr std::size_t warps_per_multiprocessor = 8;
// Every card gives a block this much shared memory.
constexpr std::size_t most_shared_bytes = std::size_t{48} << 10;

// A block is one warp, whose threads interleave their trellises. Every step reads the emission parameters and
// adds to the statistics, so each thread keeps these in `own_size` numbers of shared memory, unless that is
// 0.
template <std::size_t N>
__global__ void __launch_bounds__(warp_size, warps_per_multiprocessor)
    sweep_small_fits(SmallFits all, double* trellises, unsigned own_size) {
    constexpr std::size_t chain_size = ChainRows::count(N) * N;
    extern __shared__ double shared[];
    double* own = shared + threadIdx.x * own_size;
    double* trellis = trellises + blockIdx.x * all.trellis_size() * warp_size + threadIdx.x;
    for (std::size_t i = blockIdx.x * warp_size + threadIdx.x; i < all.fits.size();
         i += gridDim.x * warp_size) {
        const SmallFit fit = all.fits[i];
        const double* emissions = all.inputs + fit.input + chain_size;
        double* statistics = all.outputs + fit.output + chain_size;
        const bool is_cached = own_size > 0;
        const unsigned emissions_size = (fit.centre_rows + fit.parameter_rows) * N;
        for (unsigned j = 0; is_cached && j < emissions_size; ++j) own[j] = emissions[j];
        all.log_likelihoods[i] =
            SmallFitSweeps<N, warp_size>(all, fit, is_cached ? own : emissions,
                                         is_cached ? own + emissions_size : statistics, trellis)
                .run();
        for (unsigned j = 0; is_cached && j < fit.statistic_rows * N; ++j)
            statistics[j] = own[emissions_size + j];
    }
}

class GpuBatch final : public BatchDevice {
public:
    explicit GpuBatch(Gpu& gpu) : BatchDevice(gpu.host()), gpu_(gpu) {}

    // The other half is for the trellises.
    std::size_t available_bytes() const override { return gpu_.available_bytes() / 2; }
    void use(const Sequences& observations) override {
        BatchDevice::use(observations);
        trellis_bytes_ = available_bytes();
        held_.bounds = gpu_.upload(observations.bounds);
        held_.codes = gpu_.upload(observations.codes);
        held_.numbers = gpu_.upload(observations.numbers);
    }
    void release() override { held_ = {}; }
    TrainingResult train_alone(const TrainingRequest& row) override { return solve(gpu_, row); }

    // A round takes the GPU as long for one fit as for thousands. So the host sweeps the last few that are
    // slow to converge, once the GPU has had a round.
    void sweep(FitRound& round) override {
        constexpr std::size_t fits_per_host_thread = 32;
        if (!held_.fits.empty() && round.fits.size() < fits_per_host_thread * host.threads())
            return BatchDevice::sweep(round);
        const SmallFits all{.fits = {upload(round.fits, held_.fits), round.fits.size()},
                            .width = round.width,
                            .longest_sequence = round.longest_sequence,
                            .most_emission_rows = round.most_emission_rows,
                            .bounds = held_.bounds.data(),
                            .codes = held_.codes.data(),
                            .numbers = held_.numbers.data(),
                            .inputs = upload(round.inputs, held_.inputs),
                            .outputs = make_room(held_.outputs, round.outputs.size()),
                            .log_likelihoods = make_room(held_.log_likelihoods, round.fits.size()),
                            .stop = gpu_.stop_token()};
        // An odd size puts the threads' numbers into different banks.
        std::size_t own_size = all.most_emission_rows * all.width + 1;
        if (own_size * warp_size * sizeof(double) > most_shared_bytes) own_size = 0;
        const unsigned warps = reserve_trellises(all);
        gpu_.launch(all.width == narrow_fit ? sweep_small_fits<narrow_fit> : sweep_small_fits<wide_fit>,
                    {warps, warp_size, own_size * warp_size * sizeof(double)}, all, held_.trellises.data(),
                    static_cast<unsigned>(own_size));
        gpu_.wait();
        gpu_.copy_to_host(round.outputs.data(), all.outputs, round.outputs.size() * sizeof(double));
        gpu_.copy_to_host(round.log_likelihoods.data(), all.log_likelihoods,
                          round.fits.size() * sizeof(double));
    }

private:
    template <class T>
    const T* upload(const Vector<T>& values, GpuArray<T>& array) const {
        gpu_.copy_to_gpu(make_room(array, values.size()), values.data(), values.size() * sizeof(T));
        return array.data();
    }

    // Returns the number of warps that get a trellis.
    unsigned reserve_trellises(const SmallFits& all) {
        const std::size_t size = all.trellis_size() * warp_size;
        const std::size_t useful = std::min(divide_up(all.fits.size(), warp_size),
                                            gpu_.properties().multiProcessorCount * warps_per_multiprocessor);
        const std::size_t affordable = trellis_bytes_ / sizeof(double) / size;
        const std::size_t warps = std::clamp<std::size_t>(affordable, 1, useful);
        make_room(held_.trellises, warps * size);
        return static_cast<unsigned>(warps);
    }

    // They are kept from round to round, and only ever grow.
    struct Arrays {
        GpuArray<std::size_t> bounds;
        GpuArray<std::int32_t> codes;
        GpuArray<double> numbers;
        GpuArray<SmallFit> fits;
        GpuArray<double> inputs;
        GpuArray<double> outputs;
        GpuArray<double> log_likelihoods;
        GpuArray<double> trellises;
    };

    Gpu& gpu_;
    Arrays held_;
    std::size_t trellis_bytes_ = 0;
};

}  // namespace

BatchTrainingResult solve(Gpu& gpu, const BatchTrainingRequest& request) {
    GpuBatch device(gpu);
    return train_batch(device, request);
}

}  // namespace shoal::hmm
