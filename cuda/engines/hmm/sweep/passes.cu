// Builds the engine for the GPU, with the kernels that visit every step and that backtrack.
#include "engines/hmm/sweep/device_passes.hpp"
#include "engines/hmm/sweep/kernels.cuh"

namespace shoal::hmm {
namespace {

// A loop this short would leave most of a warp idle, so it gets a narrow team.
constexpr unsigned short_loop = 16;
using NarrowTeam = Lanes<4>;
using WideTeam = Lanes<warp_size>;

// Each chunk has `teams` teams, which take its steps in turn.
template <class Team, class Body>
__global__ void __launch_bounds__(team_block, emission_blocks)
    visit_steps(std::span<const Chunk> chunks, unsigned teams, StopToken stop, Body body) {
    if (Team::index() >= chunks.size() * teams) return;
    const Chunk chunk = chunks[Team::index() / teams];
    if (Team::any(stop.requested())) return;
    for (unsigned offset = Team::index() % teams; offset < chunk.length; offset += teams) {
        body(Team{}, chunk.first + offset, std::size_t{chunk.row} + offset);
    }
}

template <class Team>
__global__ void __launch_bounds__(team_block) trace_chunks(Backtrack trace) {
    if (Team::index() >= trace.sweep.chunks.size()) return;
    const Chunk chunk = trace.sweep.chunks[Team::index()];
    trace.follow(Team{}, chunk, [&](const double* scores, unsigned state) {
        return trace.predecessor(Team{}, scores, state);
    });
}

}  // namespace

SlabLimits GpuKernels::slab_limits(const PassSize& size) {
    // 4GB is enough to fill the card, and more would only take longer to allocate. An eighth of the budget is
    // left for the two vectors that each chunk of a dense sweep needs.
    const std::size_t bytes = std::min(size.budget / 8 * 7, std::size_t{4} << 30);
    const std::size_t vector_bytes = std::min(size.budget / 8, std::size_t{256} << 20);
    return {vector_bytes / (2 * size.states * sizeof(double) + sizeof(Chunk)),
            bytes / std::max<std::size_t>(size.bytes_per_row, 4)};
}

template <class Body>
void GpuKernels::for_steps(Gpu& gpu, const Slab& slab, std::size_t states, const Body& body) {
    constexpr std::size_t steps_per_team = 4;
    const std::size_t chunks = slab.on_host.size();
    const auto teams = static_cast<unsigned>(divide_up(slab.rows, chunks * steps_per_team));
    const auto launch = [&](auto team) {
        using Team = decltype(team);
        gpu.launch(visit_steps<Team, Body>, shape_for_teams<Team>(chunks * teams), slab.on_device, teams,
                   gpu.stop_token(), body);
    };
    states <= short_loop ? launch(NarrowTeam{}) : launch(WideTeam{});
    gpu.wait();
}

void GpuKernels::score(Gpu& gpu, Semiring semiring, const Scoring& scoring, const Slab& slab) {
    with_semiring(semiring, [&](auto semiring_type) {
        for_steps(gpu, slab, scoring.data.states, ScoreSteps<decltype(semiring_type)>{scoring});
    });
}

void GpuKernels::trace(Gpu& gpu, const Backtrack& trace) {
    const auto launch = [&](auto team) {
        using Team = decltype(team);
        gpu.launch(trace_chunks<Team>, shape_for_teams<Team>(trace.sweep.chunks.size()), trace);
    };
    const Transitions& matrix = trace.sweep.transitions;
    const unsigned edges_per_state = matrix.panels != nullptr ? matrix.states : matrix.edges / matrix.states;
    edges_per_state <= short_loop ? launch(NarrowTeam{}) : launch(WideTeam{});
    gpu.wait();
}

SweepDevice::SweepDevice(Gpu& gpu) : host(gpu.host()), open_passes(passes_on<GpuKernels>(gpu)) {}

}  // namespace shoal::hmm
