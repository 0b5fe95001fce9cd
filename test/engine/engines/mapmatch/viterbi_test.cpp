// With pruning off, Viterbi must equal an exhaustive search over the same candidates. The search shares only
// the model's penalties with the engine. Its routes come from Floyd and Warshall's algorithm, and it tries
// every sequence of states, skips and new pieces.
#include <gtest/gtest.h>

#include "engine/devices.hpp"
#include "engine/engines/mapmatch/scenes.hpp"
#include "engines/mapmatch/fixes/keys.hpp"
#include "engines/mapmatch/search/legs.hpp"

namespace shoal::mapmatch {
namespace {

constexpr Penalty impossible = std::numeric_limits<Penalty>::max() / 8;

using Matrix = std::vector<std::vector<Penalty>>;

class ExhaustiveSearch {
public:
    ExhaustiveSearch(const Network& network, std::span<const Key> keys)
        : network_(view_of(network)),
          arcs_(static_cast<ArcId>(2 * network.links.size())),
          keys_(keys),
          steps_(keys.size()) {
        for (Index to = 1; to < keys.size(); ++to) {
            for (Index lag = 1; lag <= model::max_lag && !keys[to - lag + 1].starts_run; ++lag)
                steps_[to].push_back(transitions(to - lag, to));
        }
    }

    Penalty least_penalty() const { return least_from(0, start(0)); }

    Penalty penalty_of_choices(const Vector<Choice>& choices) const {
        Penalty total = 0;
        for (Index i = 0; i < keys_.size(); ++i) {
            const auto [state, lag] = choices[i];
            if (state == no_state) continue;
            total += lag == 0 ? start(i)[state] : steps_[i].at(lag - 1).at(choices[i - lag].state)[state];
        }
        return total;
    }

    // Returns the penalty of a step that enters the given arcs.
    Penalty penalty_of_route(Index from, Index source, Index to, Index target,
                             std::span<const Visit> visits) const {
        const Step step(keys_.data(), from, to);
        const Candidate& first = keys_[from].candidates->of(source);
        const Candidate& last = keys_[to].candidates->of(target);
        Penalty total = skips(from, to) + step.departure(first) + step.arrival(last);
        ArcId arc = keys_[from].candidates->arc(source);
        double along = first.along;
        for (const Visit visit : visits) {
            if (visit.entry == Visit::Entry::by_turning_in_place) {
                total += visit.arc == opposite(arc) ? penalty_of(model::turn_in_place) : impossible;
            } else {
                total += to_end(step, arc, along) + turn(step, arc, visit.arc);
                along = network_.start(visit.arc).along;
            }
            arc = visit.arc;
        }
        return arc == keys_[to].candidates->arc(target) ? total + on_arc(step, arc, along, last.along)
                                                        : impossible;
    }

    Penalty least_step(Index from, Index source, Index to, Index target) const {
        return steps_[to][to - from - 1][source][target];
    }

private:
    bool leads_to(ArcId a, ArcId b) const {
        return network_.is_open(b) && network_.end_node(a) == network_.end_node(opposite(b));
    }

    Penalty turn(const Step& step, ArcId a, ArcId b) const {
        if (!leads_to(a, b)) return impossible;
        int ways_on = 0;
        for (ArcId other = 0; other < arcs_; ++other)
            ways_on += other != opposite(a) && leads_to(a, other) ? 1 : 0;
        return step.turn(-dot(network_.heading(opposite(a)), network_.heading(b)), ways_on > 1);
    }

    Penalty on_arc(const Step& step, ArcId arc, double from, double to) const {
        const double driven = advance(arc, from, to);
        if (driven >= 0) return step.drive(driven);
        return step.may_step_back(-driven, !network_.is_open(opposite(arc))) ? step.step_back(-driven)
                                                                             : impossible;
    }

    Penalty to_end(const Step& step, ArcId arc, double from) const {
        return on_arc(step, arc, from, network_.end(arc).along);
    }

    Penalty skips(Index from, Index to) const {
        Penalty total = 0;
        for (Index i = from + 1; i < to; ++i) total += skip_penalty(keys_.data(), i);
        return total;
    }

    // Returns the least penalty from the end of each arc to the start of each.
    Matrix all_routes(const Step& step) const {
        Matrix least(arcs_, std::vector<Penalty>(arcs_));
        for (ArcId a = 0; a < arcs_; ++a) {
            for (ArcId b = 0; b < arcs_; ++b) least[a][b] = turn(step, a, b);
        }
        for (ArcId via = 0; via < arcs_; ++via) {
            const Penalty drive = to_end(step, via, network_.start(via).along);
            for (ArcId a = 0; a < arcs_; ++a) {
                for (ArcId b = 0; b < arcs_; ++b)
                    least[a][b] = std::min(least[a][b], least[a][via] + drive + least[via][b]);
            }
        }
        return least;
    }

    Matrix transitions(Index from, Index to) const {
        const Step step(keys_.data(), from, to);
        const Matrix routes = all_routes(step);
        const KeyCandidates& sources = *keys_[from].candidates;
        const KeyCandidates& targets = *keys_[to].candidates;
        Matrix least(sources.states(), std::vector(targets.states(), impossible));
        for (Index source = 0; source < sources.states(); ++source) {
            for (Index target = 0; target < targets.states(); ++target) {
                const ArcId last = targets.arc(target);
                const double begin = sources.of(source).along;
                const double end = targets.of(target).along;
                for (const ArcId first : {sources.arc(source), opposite(sources.arc(source))}) {
                    if (!network_.is_open(first)) continue;
                    Penalty way = to_end(step, first, begin) + routes[first][last] +
                                  on_arc(step, last, network_.start(last).along, end);
                    if (first == last) way = std::min(way, on_arc(step, first, begin, end));
                    if (first != sources.arc(source)) way += penalty_of(model::turn_in_place);
                    way += skips(from, to) + step.departure(sources.of(source)) +
                           step.arrival(targets.of(target));
                    least[source][target] = std::min(least[source][target], way);
                }
            }
        }
        return least;
    }

    // Returns the penalty for starting a piece in each state of a key.
    std::vector<Penalty> start(Index key) const {
        const KeyCandidates& candidates = *keys_[key].candidates;
        std::vector<Penalty> penalties(candidates.states(), impossible);
        for (Index state = 0; state < candidates.states(); ++state) {
            if (!network_.is_open(candidates.arc(state))) continue;
            penalties[state] = emission(keys_[key], candidates.of(state)) +
                               (keys_[key].starts_run ? 0 : penalty_of(model::new_piece));
        }
        return penalties;
    }

    // Tries each state of a key, given the penalties for getting there, with everything that can follow it.
    Penalty least_from(Index key, const std::vector<Penalty>& penalties) const {
        const bool is_last = key + 1 == keys_.size();
        const Penalty after_break = is_last ? 0 : least_from(key + 1, start(key + 1));
        Penalty least = impossible;
        for (Index state = 0; state < penalties.size(); ++state) {
            if (penalties[state] > impossible / 2) continue;
            Penalty rest = after_break;
            for (Index to = key + 1; to < keys_.size() && to - key <= steps_[to].size(); ++to)
                rest = std::min(rest, least_from(to, steps_[to][to - key - 1][state]));
            least = std::min(least, penalties[state] + rest);
        }
        return least;
    }

    NetworkView network_;
    ArcId arcs_;
    std::span<const Key> keys_;
    std::vector<std::vector<Matrix>>
        steps_;  // They are indexed by the later key, the lag less one, and the two states.
};

// These count what the best ways did, to show that the seeds cover the model.
struct Coverage {
    int skips = 0;
    int new_pieces = 0;
    int turns_in_place = 0;
    int long_routes = 0;
};

void check_routes(Cpu& cpu, const Legs& legs, const SearchTuning& tuning, const ExhaustiveSearch& search,
                  Coverage& coverage) {
    const Routes<Cpu> routes = find_routes(cpu, legs, tuning);
    for (Index leg = 1; leg < legs.count; ++leg) {
        const Index from = legs.ends[leg - 1];
        const Index to = legs.ends[leg];
        coverage.skips += to - from > 1 ? 1 : 0;
        coverage.new_pieces += legs.starts_piece(leg) ? 1 : 0;
        if (legs.starts_piece(leg)) continue;
        const std::span visits(routes.visits.data() + routes.starts[leg],
                               routes.visits.data() + routes.starts[leg + 1]);
        EXPECT_EQ(search.penalty_of_route(from, legs.state(leg - 1), to, legs.state(leg), visits),
                  search.least_step(from, legs.state(leg - 1), to, legs.state(leg)));
        coverage.turns_in_place +=
            !visits.empty() && visits[0].entry == Visit::Entry::by_turning_in_place ? 1 : 0;
        coverage.long_routes += visits.size() > 2 ? 1 : 0;
    }
}

void check_seed(Cpu& cpu, unsigned seed, Coverage& coverage) {
    std::mt19937 random(seed);
    const Roads roads = random_town(random, 3, seed % 2 == 0 ? 100 : 400);
    Drives drives;
    add_drive(drives, random, roads, {.fixes = 6, .metres_apart = 30.0 * (1 + seed % 5), .noise = 8});
    // Fixes from elsewhere on the drive call for a skip, a turn or a new piece.
    if (seed % 3 != 0) drives.fixes[random() % 6].point = drives.fixes[random() % 6].point;
    if (seed % 7 == 0) std::rotate(drives.fixes.begin(), drives.fixes.begin() + 3, drives.fixes.end());
    for (Fix& fix : drives.fixes) fix.accuracy = 2.0 + static_cast<double>(random() % 8);

    const Scene scene(cpu, roads, drives, 40);
    const Traces& traces = *scene.traces;
    const auto& network = scene.network;
    const Keys<Cpu> chosen = choose_keys(
        cpu, view_of(*network), {view_of(traces, traces.traces.data(), traces.fixes.data()), nullptr});
    const SearchTuning tuning{.chunk_keys = 3 + seed % 4, .search_labels = 4, .workers = 1};
    const Vector<Choice> choices =
        decode(cpu, view_of(*network), chosen.keys, tuning, {.beam = infinity, .skip_margin = infinity});

    const ExhaustiveSearch search(*network, chosen.keys);
    ASSERT_EQ(search.penalty_of_choices(choices), search.least_penalty());
    const Vector<Index> ends =
        indices_where(cpu, choices.size(), [&](std::size_t i) { return choices[i].state != no_state; });
    check_routes(
        cpu,
        {view_of(*network), chosen.keys.data(), choices.data(), ends.data(), static_cast<Index>(ends.size())},
        tuning, search, coverage);
}

TEST(MapMatchViterbi, EqualsAnExhaustiveSearch) {
    Job job;
    Cpu cpu(job, 1);
    Coverage coverage;
    for (unsigned seed = 0; seed < 600; ++seed) {
        SCOPED_TRACE(seed);
        check_seed(cpu, seed, coverage);
    }
    EXPECT_GT(coverage.skips, 5);
    EXPECT_GT(coverage.new_pieces, 5);
    EXPECT_GT(coverage.turns_in_place, 5);
    EXPECT_GT(coverage.long_routes, 5);
}

}  // namespace
}  // namespace shoal::mapmatch
