// With pruning off, Viterbi and the confidence must equal an exhaustive search over the same candidates. The
// search shares only the model's penalties with the engine. It tries every route of each step, and every
// sequence of states, skips, new pieces and keys off the map.
#include <gtest/gtest.h>

#include <map>

#include "engine/devices.hpp"
#include "engine/engines/mapmatch/scenes.hpp"
#include "engines/mapmatch/match.hpp"

namespace shoal::mapmatch {
namespace {

constexpr Penalty impossible = std::numeric_limits<Penalty>::max() / 8;

// Has the least penalty from each state of one key to each state of a later one.
class StepTable {
public:
    StepTable(const Network& network, const Key* keys, Index from, Index to)
        : network_(view_of(network)),
          arcs_(static_cast<ArcId>(2 * network.links.size())),
          step_(keys, from, to),
          sources_(*keys[from].candidates),
          targets_(*keys[to].candidates),
          least_(sources_.states(), std::vector(targets_.states(), impossible)) {
        for (Index i = from + 1; i < to; ++i) skips_ += skip_penalty(keys, i);
        for (Index source = 0; source < sources_.states(); ++source) {
            const ArcId arc = sources_.arc(source);
            if (!is_open(arc)) continue;
            drive_on(source, arc, sources_.of(source).along, 0, departure(source));
            if (is_open(opposite(arc)))
                drive_on(source, opposite(arc), sources_.of(source).along, 0,
                         departure(source) + step_.turn_in_place());
        }
    }

    Penalty least(Index source, Index target) const { return least_[source][target]; }
    // Returns true if the speed limit ruled out a route.
    bool is_limited() const { return is_limited_; }

    // Returns the penalty of the step that enters the given arcs.
    Penalty penalty_of_route(Index source, Index target, std::span<const RouteArc> route) const {
        Penalty total = departure(source);
        ArcId arc = sources_.arc(source);
        double along = sources_.of(source).along;
        for (const RouteArc next : route) {
            if (next.entry == ArcEntry::by_turning_in_place) {
                total += next.arc == opposite(arc) ? step_.turn_in_place() : impossible;
            } else {
                total += on_arc(arc, along, network_.end(arc).along) + turn(arc, next.arc);
                along = network_.start(next.arc).along;
            }
            arc = next.arc;
        }
        return arc == targets_.arc(target) ? total + arrival(along, target) : impossible;
    }

private:
    bool is_open(ArcId arc) const { return network_.is_open(arc, step_.mode()); }
    bool leads_to(ArcId a, ArcId b) const {
        return is_open(b) && network_.end_node(a) == network_.end_node(opposite(b));
    }
    Penalty departure(Index source) const { return skips_ + step_.departure(sources_.of(source)); }
    Penalty arrival(double along, Index target) const {
        return on_arc(targets_.arc(target), along, targets_.of(target).along) +
               step_.arrival(network_, targets_.of(target));
    }

    Penalty turn(ArcId a, ArcId b) const {
        if (!leads_to(a, b)) return impossible;
        int ways_on = 0;
        for (ArcId other = 0; other < arcs_; ++other)
            ways_on += other != opposite(a) && leads_to(a, other) && network_.rules(other).suits(step_.mode())
                           ? 1
                           : 0;
        return step_.turn(-dot(network_.heading(opposite(a)), network_.heading(b)), ways_on > 1) +
               (network_.is_forbidden(a, b) ? step_.forbidden_turn() : 0);
    }

    Penalty on_arc(ArcId arc, double from, double to) const {
        const double driven = advance(arc, from, to);
        if (driven >= 0) return step_.drive(driven, network_.rules(arc));
        return step_.may_step_back(-driven, !is_open(opposite(arc))) ? step_.step_back(-driven) : impossible;
    }

    // Tries every route on from a place. A route need not go on if another has come to the end of its arc
    // both likelier and sooner.
    void drive_on(Index source, ArcId arc, double along, double driven, Penalty so_far) {
        for (Index target = 0; target < targets_.states(); ++target) {
            if (targets_.arc(target) != arc) continue;
            const Penalty total = so_far + arrival(along, target);
            if (total >= least_[source][target]) continue;
            if (driven + advance(arc, along, targets_.of(target).along) <= step_.max_length()) {
                least_[source][target] = total;
            } else {
                is_limited_ = true;
            }
        }
        driven += advance(arc, along, network_.end(arc).along);
        so_far += on_arc(arc, along, network_.end(arc).along);
        auto& earlier = reached_[{source, arc}];
        const auto beats = [&](const auto& other) { return other.first <= so_far && other.second <= driven; };
        if (driven > step_.max_length() || std::ranges::any_of(earlier, beats)) return;
        earlier.emplace_back(so_far, driven);
        for (ArcId next = 0; next < arcs_; ++next) {
            if (leads_to(arc, next))
                drive_on(source, next, network_.start(next).along, driven, so_far + turn(arc, next));
        }
    }

    NetworkView network_;
    ArcId arcs_;
    Step step_;
    const KeyCandidates& sources_;
    const KeyCandidates& targets_;
    std::vector<std::vector<Penalty>> least_;
    std::map<std::pair<Index, ArcId>, std::vector<std::pair<Penalty, double>>> reached_;
    Penalty skips_ = 0;
    bool is_limited_ = false;
};

// Tries every explanation of one trip's keys.
class ExhaustiveSearch {
public:
    ExhaustiveSearch(const Network& network, std::span<const Key> keys)
        : network_(view_of(network)),
          keys_(keys),
          steps_(keys.size()),
          way_(keys.size()),
          weights_(keys.size()) {
        for (Index to = 1; to < keys.size(); ++to) {
            for (Index lag = 1; lag <= model::max_lag && !keys[to - lag + 1].is_cut_off; ++lag)
                steps_[to].emplace_back(network, keys.data(), to - lag, to);
        }
        start_piece(0, 0, 0);
        stay_off_map(0, leaving_penalty(keys[0]), 0);
    }

    const StepTable& step(Index from, Index to) const { return steps_[to][to - from - 1]; }
    Penalty least_penalty() const { return least_; }
    Penalty penalty_of_choices(const Vector<Choice>& choices) const {
        Penalty total = 0;
        Index next = 0;  // The keys from here on are not yet explained.
        const auto cross = [&](Index end) {
            if (next > 0 || end > 0) total += leaving_penalty(keys_[0]);
            for (Index i = next; i <= end && i < keys_.size(); ++i) {
                if (i > 0) total += hop_penalty(keys_.data(), i);
                if (i < end) total += penalty_of(keys_[i].off_map_emission) + off_map_reluctance(keys_[i]);
            }
        };
        for (Index i = 0; i < keys_.size(); ++i) {
            const auto [state, lag] = choices[i];
            if (state == no_state) continue;
            if (lag == 0) {
                cross(i);
                total += (i > 0 ? leaving_penalty(keys_[i]) : 0) +
                         emission(network_, keys_[i], keys_[i].candidates->of(state));
            } else {
                total += step(i - lag, i).least(choices[i - lag].state, state);
            }
            next = i + 1;
        }
        if (next < keys_.size()) cross(static_cast<Index>(keys_.size()));
        return total;
    }
    double probability(Index key, Index state) const { return weights_[key].at(state) / total_weight_; }

private:
    // `reluctance` counts for the best way, but not for the probabilities.
    void start_piece(Index key, Penalty so_far, Penalty reluctance) {
        const KeyCandidates& candidates = *keys_[key].candidates;
        for (Index state = 0; state < candidates.states(); ++state) {
            if (network_.is_open(candidates.arc(state), keys_[key].mode))
                go_on_from(key, state, so_far + emission(network_, keys_[key], candidates.of(state)),
                           reluctance);
        }
    }

    void stay_off_map(Index key, Penalty so_far, Penalty reluctance) {
        go_on_from(key, off_map, so_far + penalty_of(keys_[key].off_map_emission),
                   reluctance + off_map_reluctance(keys_[key]));
    }

    void go_on_from(Index key, Index state, Penalty so_far, Penalty reluctance) {
        way_[key] = state;
        if (key + 1 == keys_.size()) return count(so_far, reluctance);
        const Penalty leaving = leaving_penalty(keys_[key]);
        const Penalty away = so_far + (state == off_map ? 0 : leaving) + hop_penalty(keys_.data(), key + 1);
        start_piece(key + 1, away + leaving, reluctance);
        stay_off_map(key + 1, away, reluctance);
        for (Index to = key + 1; state != off_map && to < keys_.size() && to - key <= steps_[to].size();
             ++to) {
            for (Index target = 0; target < keys_[to].candidates->states(); ++target) {
                const Penalty penalty = step(key, to).least(state, target);
                if (penalty < impossible / 2) go_on_from(to, target, so_far + penalty, reluctance);
            }
            way_[to] = off_map;
        }
    }

    void count(Penalty penalty, Penalty reluctance) {
        least_ = std::min(least_, penalty + reluctance);
        const double weight = std::exp(-static_cast<double>(penalty) / penalty_unit);
        total_weight_ += weight;
        for (std::size_t key = 0; key < keys_.size(); ++key) weights_[key].at(way_[key]) += weight;
    }

    NetworkView network_;
    std::span<const Key> keys_;
    std::vector<std::vector<StepTable>> steps_;  // They are indexed by the later key, and the lag less one.
    std::vector<Index> way_;
    std::vector<std::array<double, max_states + 1>> weights_;
    double total_weight_ = 0;
    Penalty least_ = impossible;
};

// These count what the best ways did, to show that the seeds cover the model.
using Coverage = std::map<std::string, int>;

void check_routes(const Legs& legs, const Routes<Cpu>& routes, const ExhaustiveSearch& search,
                  Coverage& coverage) {
    for (Index leg = 1; leg < legs.count; ++leg) {
        const Index from = legs.ends[leg - 1];
        const Index to = legs.ends[leg];
        if (to > from + 1) ++coverage[legs.starts_piece(leg) ? "keys off the map" : "skips"];
        if (legs.starts_piece(leg)) {
            ++coverage["new pieces"];
            continue;
        }
        const std::span route(routes.arcs.data() + routes.starts[leg],
                              routes.arcs.data() + routes.starts[leg + 1]);
        const StepTable& step = search.step(from, to);
        EXPECT_EQ(step.penalty_of_route(legs.state(leg - 1), legs.state(leg), route),
                  step.least(legs.state(leg - 1), legs.state(leg)));
        if (!route.empty() && route[0].entry == ArcEntry::by_turning_in_place) ++coverage["turns in place"];
        if (route.size() > 2) ++coverage["long routes"];
        if (step.is_limited()) ++coverage["speed limits"];
    }
}

// The route's support at a key is the probability of its links from the key before up to the next.
void check_support(const Legs& legs, const Routes<Cpu>& routes, const Vector<float>& support,
                   const ExhaustiveSearch& search, Coverage& coverage) {
    for (Index leg = 0; leg < legs.count; ++leg) {
        std::vector<Index> links{link_of(legs.arc(legs.starts_piece(leg) ? leg : leg - 1))};
        for (Index own = leg; own == leg || (own == leg + 1 && own < legs.count && !legs.starts_piece(own));
             ++own) {
            for (Index i = routes.starts[own]; i < routes.starts[own + 1]; ++i)
                links.push_back(link_of(routes.arcs[i].arc));
        }
        const KeyCandidates& candidates = *legs.key(leg).candidates;
        double expected = 0;
        for (Index state = 0; state < candidates.states(); ++state) {
            if (std::ranges::count(links, candidates.of(state).link) > 0)
                expected += search.probability(legs.ends[leg], state);
        }
        // The lattice keeps its penalties as floats.
        EXPECT_NEAR(support[legs.key(leg).fix], expected, 1e-4);
        if (expected < 0.9) ++coverage["doubts"];
    }
}

void add_rules(std::mt19937& random, Roads& roads) {
    for (Road& road : roads.roads) {
        road.rules.km_per_hour = 10 * (random() % 5);
        if (random() % 6 == 0) road.rules.set_unsuited(all_modes.at(random() % all_modes.size()));
        const Point via = roads.lines.view().points_of_row(road.id).back();
        roads.restrictions.push_back(
            {road.id, static_cast<std::int64_t>(random() % roads.roads.size()), via, random() % 2 == 0});
    }
}

void check_seed(Cpu& cpu, unsigned seed, Coverage& coverage) {
    constexpr std::size_t fixes = 5;
    std::mt19937 random(seed);
    Roads roads = random_town(random, 3, seed % 2 == 0 ? 100 : 400);
    if (seed % 4 < 2) add_rules(random, roads);
    Drives drives;
    add_drive(drives, random, roads, {.fixes = fixes, .metres_apart = 30.0 * (1 + seed % 5), .noise = 8});
    // Fixes from elsewhere on the drive call for a skip, a turn or a new piece.
    if (seed % 3 != 0) drives.fixes[random() % fixes].point = drives.fixes[random() % fixes].point;
    if (seed % 7 == 0) std::swap(drives.fixes[0].point, drives.fixes[3].point);
    for (Fix& fix : drives.fixes) fix.accuracy = 2.0 + static_cast<double>(random() % 8);

    // A walker strays from the roads.
    const bool walks = seed % 11 < 3;
    for (std::size_t i = 1; walks && i < 4; ++i)
        drives.fixes[i] = {drives.fixes[i].point + Point{25, -25}, drives.fixes[i].seconds, 8};

    const Scene scene(roads, drives,
                      {.radius = walks ? 0.0 : 30.0,
                       .mode = all_modes.at(walks ? 2 : seed % 3),
                       .max_speed = 15.0 * (seed % 13 % 3)});
    const NetworkView network = view_of(*scene.network);
    const Keys<Cpu> chosen = choose_keys(cpu, network, {view_of(*scene.traces), nullptr});
    double ways = 1;
    for (const Key& key : chosen.keys) ways *= key.candidates->states() + 1;
    if (chosen.keys.empty() || ways > 2e4) return;
    // The search knows nothing of the reach, which only bounds the roads that are read.
    Vector<Key> keys = chosen.keys;
    for (Key& key : keys) key.reach = infinity;
    const SearchTuning tuning{.chunk_keys = 3 + seed % 4, .search_labels = 4, .workers = 1};
    const Vector<KeyScores> scores = run_viterbi(cpu, network, keys, tuning, Pruning::none());
    const Vector<Choice> choices =
        trace_back(cpu, scores.data(), static_cast<Index>(keys.size()), tuning.chunk_keys);
    const ExhaustiveSearch search(*scene.network, keys);
    ASSERT_EQ(search.penalty_of_choices(choices), search.least_penalty());

    const Vector<Index> ends =
        indices_where(cpu, choices.size(), [&](std::size_t i) { return choices[i].state != no_state; });
    const Legs legs{network, keys.data(), choices.data(), ends.data(), static_cast<Index>(ends.size()), true};
    const Routes<Cpu> routes = find_routes(cpu, legs, tuning);
    check_routes(legs, routes, search, coverage);
    const Lattice lattice = find_lattice(cpu, legs, scores, routes, tuning, Pruning::none());
    check_support(legs, routes, route_support(cpu, lattice, scene.traces->fixes.size()), search, coverage);
}

TEST(MapMatchViterbi, EqualsAnExhaustiveSearch) {
    Job job;
    Cpu cpu(job, 1);
    Coverage coverage;
    for (unsigned seed = 0; seed < 600; ++seed) {
        SCOPED_TRACE(seed);
        check_seed(cpu, seed, coverage);
    }
    for (const char* event : {"skips", "new pieces", "keys off the map", "turns in place", "long routes",
                              "speed limits", "doubts"})
        EXPECT_GE(coverage[event], 3) << event;
}

}  // namespace
}  // namespace shoal::mapmatch
