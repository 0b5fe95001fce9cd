#include "engines/mapmatch/routes/pieces.hpp"

#include "engines/mapmatch/model.hpp"
#include "engines/mapmatch/roads/network.hpp"

namespace shoal::mapmatch {
namespace {

// A piece that starts or ends next to a junction may reach across it by noise alone. The fixes on such a stub
// are moved to the junction, so that a road is not reported as driven on no evidence.
class Trimmer {
public:
    // The first and the last of the spots have matches.
    Trimmer(const MatchedTraces& result, std::span<const TraceFix> fixes, std::span<const float> errors,
            std::span<Spot> spots)
        : result_(result),
          network_(view_of(*result.network)),
          fixes_(fixes),
          errors_(errors),
          spots_(spots) {}

    void trim_start() {
        Index first = spots_.front().visit;
        double driven = 0;
        for (Index visit = first; visit < spots_.back().visit && crosses_junction(visit + 1); ++visit) {
            const double from =
                visit == spots_.front().visit ? spots_.front().along : network_.start(arc(visit)).along;
            driven += advance(arc(visit), from, network_.end(arc(visit)).along);
            if (driven > tolerance(0)) break;
            if (!stays_on_road(result_, visit + 1)) first = visit + 1;
        }
        for (std::size_t i = 0; spots_[i].visit < first || spots_[i].visit == no_index; ++i)
            move(i, first, network_.start(arc(first)));
    }

    void trim_end() {
        Index last = spots_.back().visit;
        double driven = 0;
        for (Index visit = last; visit > spots_.front().visit && crosses_junction(visit); --visit) {
            const double to =
                visit == spots_.back().visit ? spots_.back().along : network_.end(arc(visit)).along;
            driven += advance(arc(visit), network_.start(arc(visit)).along, to);
            if (driven > tolerance(fixes_.size() - 1)) break;
            if (!stays_on_road(result_, visit)) last = visit - 1;
        }
        for (std::size_t i = spots_.size() - 1; spots_[i].visit > last; --i)
            move(i, last, network_.end(arc(last)));
    }

private:
    ArcId arc(Index visit) const { return result_.visits[visit].arc; }
    bool crosses_junction(Index visit) const {
        return result_.visits[visit].entry == Visit::Entry::at_junction;
    }

    // The map's error is left out, so that exact fixes stay where they are. The millimetre absorbs rounding.
    double tolerance(std::size_t i) const {
        return model::trim_sigmas * (fixes_[i].accuracy > 0 ? fixes_[i].accuracy : errors_[i] + 1e-3);
    }

    void move(std::size_t i, Index visit, const RoadPlace& junction) {
        if (spots_[i].visit != no_index)
            spots_[i] = {junction.along, length(junction.at - fixes_[i].at), visit};
    }

    const MatchedTraces& result_;
    NetworkView network_;
    std::span<const TraceFix> fixes_;
    std::span<const float> errors_;
    std::span<Spot> spots_;
};

// Returns the end of the piece that starts at a matched fix. The fix before that end has a match too.
Index end_of_piece(const MatchedTraces& result, const Vector<Spot>& spots, Index begin, Index trace_end) {
    Index last = begin;
    for (Index i = begin + 1; i < trace_end; ++i) {
        const Index visit = spots[i].visit;
        if (visit == no_index) continue;
        if (visit != spots[last].visit && result.visits[visit].entry == Visit::Entry::starts_piece) break;
        last = i;
    }
    return last + 1;
}

bool follows_on_same_road(const MatchedTraces& result, Index visit) {
    const ArcId before = result.visits[visit - 1].arc;
    const ArcId arc = result.visits[visit].arc;
    const Vector<RoadLink>& links = result.network->links;
    return links[link_of(before)].road == links[link_of(arc)].road && is_backward(before) == is_backward(arc);
}

}  // namespace

bool stays_on_road(const MatchedTraces& result, Index visit) {
    if (!follows_on_same_road(result, visit)) return false;
    const NetworkView network = view_of(*result.network);
    const auto start_of = [&](Index i) { return network.start(result.visits[i].arc).along; };
    const auto end_of = [&](Index i) { return network.end(result.visits[i].arc).along; };
    if (start_of(visit) == end_of(visit - 1)) return true;

    // The road meets itself, as a roundabout does where its line happens to close. Passing there enters the
    // road again only after a whole lap.
    for (Index earlier = visit - 1;; --earlier) {
        if (start_of(earlier) == start_of(visit)) return false;
        if (result.visits[earlier].entry != Visit::Entry::at_junction ||
            !follows_on_same_road(result, earlier))
            return true;
    }
}

void collect_pieces(Cpu& cpu, const Traces& traces, const Vector<float>& errors, Vector<Spot> spots,
                    MatchedTraces& result) {
    result.matches = filled(cpu, traces.given.size(), Match{no_index, no_index, 0, 0, 0});
    cpu.for_each(
        traces.traces.size(),
        [&](std::size_t t) {
            const Trace& trace = traces.traces[t];
            Index piece = 0;
            for (Index i = trace.begin; i < trace.end;) {
                if (spots[i].visit == no_index) {
                    ++i;
                    continue;
                }
                const Index end = end_of_piece(result, spots, i, trace.end);
                Trimmer trimmer(result, {&traces.fixes[i], end - i}, {&errors[i], end - i},
                                {&spots[i], end - i});
                trimmer.trim_start();
                trimmer.trim_end();
                for (Index previous = no_index; i < end; ++i) {
                    cpu.job().check_stop();
                    if (spots[i].visit == no_index) continue;
                    result.matches[traces.rows[i]] = {spots[i].visit, previous, piece, spots[i].along,
                                                      spots[i].distance};
                    previous = traces.rows[i];
                }
                ++piece;
            }
        },
        4);
}

}  // namespace shoal::mapmatch
