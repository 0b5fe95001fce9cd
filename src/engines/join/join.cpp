#include "engines/join/rounds.hpp"

namespace shoal::join {

void sort_undecided(Cpu& cpu, const JoinRequest& request, Vector<RowPair>& undecided) {
    if (undecided.size() < 2) return;
    const PreparedRows& indexed = request.index.side;
    const bool is_indexed_larger =
        indexed.points().size() * request.streamed.size() > request.streamed.points().size() * indexed.size();
    Vector<Index> keys(undecided.size());
    cpu.for_each(keys.size(), [&](std::size_t i) {
        keys[i] = is_indexed_larger ? undecided[i].indexed : undecided[i].streamed;
    });
    Vector<Index> order = indices(cpu, keys.size());
    cpu.sort_pairs(keys, order);
    undecided = gather(cpu, undecided.data(), order);
}

JoinResult solve(Cpu& cpu, const JoinRequest& request) {
    return join_on(cpu, request);
}

}  // namespace shoal::join
