#include "hmm/device_passes.hpp"
#include "hmm/inference.hpp"
#include "hmm/kernels.cuh"
#include "hmm/training.hpp"

namespace shoal::hmm {
namespace {

// Loops this short would leave most of a warp idle.
constexpr unsigned short_loop = 16;
using NarrowTeam = Lanes<4>;
using WideTeam = Lanes<warp_size>;

// Each piece has `teams` teams, which take its steps in turn.
template <class Team, class Body>
__global__ void __launch_bounds__(team_block)
    visit_steps(std::span<const Piece> pieces, unsigned teams, StopToken stop, Body body) {
    if (Team::index() >= pieces.size() * teams) return;
    const Piece piece = pieces[Team::index() / teams];
    if (Team::any(stop.requested())) return;
    for (unsigned offset = Team::index() % teams; offset < piece.length; offset += teams) {
        body(Team{}, piece.first + offset, std::size_t{piece.row} + offset);
    }
}

template <class Team>
__global__ void __launch_bounds__(team_block) trace_pieces(Trace trace) {
    if (Team::index() >= trace.sweep.pieces.size()) return;
    const Piece piece = trace.sweep.pieces[Team::index()];
    trace.follow(Team{}, piece, [&](const double* scores, unsigned state) {
        return trace.predecessor(Team{}, scores, state);
    });
}

}  // namespace

SlabLimits GpuKernels::slab_limits(const PassSize& size) {
    // Enough to fill the card; more would only take longer to allocate. An eighth of the budget is left for
    // the two vectors that each piece of a dense sweep needs.
    const std::size_t bytes = std::min(size.budget / 8 * 7, std::size_t{4} << 30);
    const std::size_t vector_bytes = std::min(size.budget / 8, std::size_t{256} << 20);
    return {vector_bytes / (2 * size.states * sizeof(double) + sizeof(Piece)),
            bytes / std::max<std::size_t>(size.bytes_per_row, 4)};
}

template <class Body>
void GpuKernels::for_steps(Gpu& gpu, const Slab& slab, std::size_t states, const Body& body) {
    constexpr std::size_t steps_per_team = 4;
    const std::size_t pieces = slab.on_host.size();
    const auto teams = static_cast<unsigned>(divide_up(slab.rows, pieces * steps_per_team));
    const auto launch = [&](auto team) {
        using Team = decltype(team);
        gpu.launch(visit_steps<Team, Body>, shape_for_teams<Team>(pieces * teams), slab.on_device, teams,
                   gpu.stop_token(), body);
    };
    states <= short_loop ? launch(NarrowTeam{}) : launch(WideTeam{});
    gpu.wait();
}

void GpuKernels::score(Gpu& gpu, Algebra algebra, const Scoring& scoring, const Slab& slab) {
    with_semiring(algebra, [&](auto semiring) {
        for_steps(gpu, slab, scoring.emitter.states, ScoreSteps<decltype(semiring)>{scoring});
    });
}

void GpuKernels::trace(Gpu& gpu, const Trace& trace) {
    const auto launch = [&](auto team) {
        using Team = decltype(team);
        gpu.launch(trace_pieces<Team>, shape_for_teams<Team>(trace.sweep.pieces.size()), trace);
    };
    const Transitions& ways = trace.sweep.transitions;
    const unsigned ways_in = ways.panels != nullptr ? ways.states : ways.edges / ways.states;
    ways_in <= short_loop ? launch(NarrowTeam{}) : launch(WideTeam{});
    gpu.wait();
}

InferenceResult solve(Gpu& gpu, const InferenceRequest& request) {
    return infer(gpu.host(), passes_on<GpuKernels>(gpu), request);
}

Model solve(Gpu& gpu, const TrainingRequest& request) {
    return train(gpu.host(), passes_on<GpuKernels>(gpu), request);
}

}  // namespace shoal::hmm
