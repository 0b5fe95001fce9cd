// Finishes each piece: its positions are made to move only forward, its ends are trimmed, the fixes that were
// left out get their positions, and its route becomes visits with times.
//
// All this is done in one dimension. A *mileage* is a length along the piece's route.
#include "engines/mapmatch/routes/pieces.hpp"

#include <numbers>

namespace shoal::mapmatch {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

// The first and the last of its fixes have spots.
struct Piece {
    Index begin;
    Index end;
    Index number;
    Index first_passage;  // Its visits start at the same place.
};

double end_mileage(const Passage& passage) {
    return passage.mileage + advance(passage.arc, passage.from, passage.to);
}

double mileage_at(const Passage& passage, double along) {
    return passage.mileage + advance(passage.arc, passage.from, along);
}

double along_at(const Passage& passage, double mileage) {
    if (mileage >= end_mileage(passage)) return passage.to;
    const double driven = std::max(mileage - passage.mileage, 0.0);
    return is_backward(passage.arc) ? std::max(passage.from - driven, passage.to)
                                    : std::min(passage.from + driven, passage.to);
}

// One of these serves a thread for many pieces.
class PieceFinisher {
public:
    PieceFinisher(const Cpu& cpu, const Traces& traces, const PlacedFixes& placed, MatchedTraces& result)
        : cpu_(cpu),
          traces_(traces),
          placed_(placed),
          result_(result),
          network_(view_of(*result.network)),
          noise_{view_of(traces), placed.scatters.data()} {}

    void finish(const Piece& piece) {
        piece_ = piece;
        first_index_ = placed_.spots[piece.begin].index;
        const Index count = placed_.spots[piece.end - 1].index - first_index_ + 1;
        route_ = std::span(placed_.route).subspan(first_index_, count);
        passages_ = std::span(result_.passages).subspan(piece.first_passage, count);
        fixes_.clear();
        for (Index i = piece.begin; i < piece.end; ++i) {
            if (placed_.spots[i].index != no_index) fixes_.push_back(i);
        }
        lay_out_passages();
        fit_mileages();
        trim_start();
        trim_end();
        write_matches();
        if (!placed_.support.empty()) rate_matches();
    }

private:
    // A fix that has got its match.
    struct Written {
        Index row;
        Index leader;  // This is the fix itself, or the one that it follows.
        double mileage;
        double seconds;
    };

    const Spot& spot(std::size_t k) const { return placed_.spots[fixes_[k]]; }
    Index passage_of(std::size_t k) const { return spot(k).index - first_index_; }
    double spot_mileage(std::size_t k) const { return mileage_at(passages_[passage_of(k)], spot(k).along); }
    bool is_at_junction(Index p) const { return route_[p].entry == ArcEntry::at_junction; }

    // A turn in place is made at the farthest spot of the ways out and back.
    void lay_out_passages() {
        for (Index p = 0; p < route_.size(); ++p) {
            const ArcId arc = route_[p].arc;
            const bool turns = p + 1 < route_.size() && !is_at_junction(p + 1);
            passages_[p] = {arc, no_index, network_.start(arc).along,
                            (turns ? network_.start(arc) : network_.end(arc)).along, 0};
        }
        for (std::size_t k = 0; k < fixes_.size(); ++k) {
            for (const Index p : {passage_of(k) - 1, passage_of(k)}) {
                if (p >= route_.size() - 1 || is_at_junction(p + 1)) continue;
                if (advance(route_[p].arc, passages_[p].to, spot(k).along) > 0)
                    passages_[p].to = spot(k).along;
            }
        }
        for (Index p = 1; p < route_.size(); ++p) {
            if (!is_at_junction(p)) passages_[p].from = passages_[p - 1].to;
            passages_[p].mileage = end_mileage(passages_[p - 1]);
        }
    }

    void fit_mileages() {
        mileages_.resize(fixes_.size());
        weights_.resize(fixes_.size());
        for (std::size_t k = 0; k < fixes_.size(); ++k) {
            cpu_.job().check_stop();
            const TripFix& fix = traces_.fixes[fixes_[k]];
            const double sigma = noise_.sigma(fixes_[k]);
            mileages_[k] = spot_mileage(k);
            weights_[k] = fix.count / (sigma * sigma);
        }
        make_isotonic(mileages_, weights_);
        first_ = 0;
        last_ = static_cast<Index>(passages_.size() - 1);
        while (first_ < last_ && end_mileage(passages_[first_]) < mileages_.front()) ++first_;
        while (last_ > first_ && passages_[last_].mileage > mileages_.back()) --last_;
    }

    bool follows_on_same_road(Index p) const {
        const ArcId before = route_[p - 1].arc;
        const ArcId arc = route_[p].arc;
        return network_.links[link_of(before)].road == network_.links[link_of(arc)].road &&
               is_backward(before) == is_backward(arc);
    }

    // Returns true if a passage only drives on along the road of the one before it.
    bool stays_on_road(Index p) const {
        if (!follows_on_same_road(p)) return false;
        const auto start_of = [&](Index i) { return network_.start(route_[i].arc).along; };
        if (start_of(p) == network_.end(route_[p - 1].arc).along) return true;

        // The road meets itself, as a roundabout does where its line happens to close. Passing there enters
        // the road again only after a whole lap.
        for (Index earlier = p - 1;; --earlier) {
            if (start_of(earlier) == start_of(p)) return false;
            if (earlier == 0 || !is_at_junction(earlier) || !follows_on_same_road(earlier)) return true;
        }
    }

    // Returns true if nothing shows that the route was driven between a junction and fix k, which is at an
    // end of the piece. Noise alone may reach across a junction. And a trip that leaves the roads there is
    // nearest to one of them for a while, though it parts from it.
    bool is_stub(double junction, std::size_t k, bool leaves_roads) const {
        const Index fix = fixes_[k];
        // The map's error is left out, so that exact fixes stay where they are. The millimetre absorbs
        // rounding.
        const double noise = model::trim_sigmas * (noise_.error(fix) + 1e-3);
        const double driven = std::abs(mileages_[k] - junction);
        if (driven <= (leaves_roads ? model::trim_sigmas * noise_.sigma(fix) : noise)) return true;
        if (!leaves_roads || driven > 2 * noise_.radius(fix)) return false;
        const auto halfway =
            std::ranges::lower_bound(mileages_, (junction + mileages_[k]) / 2) - mileages_.begin();
        const std::size_t middle = k == 0 ? std::max<std::ptrdiff_t>(halfway - 1, 0) : halfway;
        // Three fixes are averaged, so that one whose noise is towards the road does not keep it.
        double distance = 0;
        double driven_there = 0;
        const std::size_t begin = middle > 0 ? middle - 1 : 0;
        const std::size_t end = std::min(middle + 2, fixes_.size());
        for (std::size_t i = begin; i < end; ++i) {
            distance += spot(i).distance - std::min<double>(traces_.fixes[fix].jitter, noise_.error(fix)) / 2;
            driven_there += std::abs(mileages_[i] - junction);
        }
        return distance > model::trim_slope * driven_there;
    }

    void trim_start() {
        const bool leaves_roads = piece_.begin > noise_.trips.trip_of(piece_.begin).begin;
        const double farthest = mileages_.front() + 2 * noise_.radius(piece_.begin);
        for (Index p = first_ + 1; p <= last_ && is_at_junction(p) && passages_[p].mileage <= farthest; ++p) {
            if (!stays_on_road(p) && is_stub(passages_[p].mileage, 0, leaves_roads)) first_ = p;
        }
    }

    void trim_end() {
        const bool leaves_roads = piece_.end < noise_.trips.trip_of(piece_.begin).end;
        const double farthest = mileages_.back() - 2 * noise_.radius(piece_.end - 1);
        for (Index p = last_; p > first_ && is_at_junction(p) && passages_[p].mileage >= farthest; --p) {
            if (!stays_on_road(p) && is_stub(passages_[p].mileage, fixes_.size() - 1, leaves_roads))
                last_ = p - 1;
        }
    }

    double trimmed(double mileage) const {
        return std::clamp(mileage, passages_[first_].mileage, end_mileage(passages_[last_]));
    }

    void write_matches() {
        written_.clear();
        current_ = first_;
        for (std::size_t k = 0; k < fixes_.size(); ++k) {
            const Index i = fixes_[k];
            const TripFix& fix = traces_.fixes[i];
            const double mileage = trimmed(mileages_[k]);
            // A fix that has not moved keeps its spot exactly, and at a junction the road of that spot.
            if (fix.count == 1 && mileage == spot_mileage(k) && passage_of(k) >= current_ &&
                passage_of(k) <= last_) {
                write({traces_.rows[fix.row], i, mileage, fix.seconds}, passage_of(k), spot(k).along,
                      spot(k).distance);
            } else {
                write_at(fix.row, i, mileage, infinity);
            }
            write_followers(k, mileage);
        }
        close_visits();
    }

    // The fixes of a stop stay where it is. Other followers are placed by their time.
    void write_followers(std::size_t k, double mileage) {
        const Index i = fixes_[k];
        const TripFix& fix = traces_.fixes[i];
        const Trip& trip = traces_.trips[fix.trip];
        const Index end = i + 1 < trip.end ? traces_.fixes[i + 1].row : trip.rows_end;
        const std::size_t next = std::min(k + 1, fixes_.size() - 1);
        const double seconds = traces_.fixes[fixes_[next]].seconds - fix.last_seconds();
        for (Index row = fix.row + 1; row < end; ++row) {
            const Fix& given = traces_.given[traces_.rows[row]];
            if (!is_on(traces_.options.surface, given.point)) continue;
            // A stop's time is a float, whose rounding must not move its last fix.
            const double late = given.seconds - fix.last_seconds();
            const double share =
                seconds > 0 && late > 1e-6 * (1 + fix.stop_seconds) ? std::min(late / seconds, 1.0) : 0;
            const double radius = traces_.options.radius > 0 ? 0 : model::radius_sigmas * given.accuracy;
            write_at(row, i, std::lerp(mileage, trimmed(mileages_[next]), share),
                     std::max(radius, noise_.radius(i)));
        }
    }

    void write_at(Index row, Index leader, double mileage, double radius) {
        const Fix& given = traces_.given[traces_.rows[row]];
        Index p = current_;
        while (p < last_ && end_mileage(passages_[p]) < mileage) ++p;
        const bool stands = !written_.empty() && written_.back().mileage >= mileage;
        const double along =
            stands ? result_.matches[written_.back().row].along : along_at(passages_[p], mileage);
        const double distance = length(network_.position_at(link_of(passages_[p].arc), along) -
                                       position_of(traces_.options.surface, given.point));
        if (distance <= radius)
            write({traces_.rows[row], leader, mileage, given.seconds}, p, along, distance);
    }

    void write(const Written& fix, Index p, double along, double distance) {
        cpu_.job().check_stop();
        if (written_.empty()) {
            first_ = p;
            start_along_ = along;
            visit_ = piece_.first_passage;
            result_.visits[visit_] = {piece_.first_passage + p, 0, fix.seconds, unknown};
            passages_[p].visit = visit_;
        } else {
            for (Index entered = current_ + 1; entered <= p; ++entered) enter(entered, written_.back(), fix);
        }
        current_ = p;
        const Index previous = written_.empty() ? no_index : written_.back().row;
        result_.matches[fix.row] = {piece_.first_passage + p, previous, piece_.number, 0, along, distance};
        written_.push_back(fix);
    }

    void enter(Index p, const Written& before, const Written& after) {
        if (!stays_on_road(p)) {
            const double driven = after.mileage - before.mileage;
            const double share =
                driven > 0 ? std::clamp((passages_[p].mileage - before.mileage) / driven, 0.0, 1.0) : 1;
            const double seconds = before.seconds + share * (after.seconds - before.seconds);
            result_.visits[visit_].passages_end = piece_.first_passage + p;
            result_.visits[visit_].left_at = seconds;
            result_.visits[++visit_] = {piece_.first_passage + p, 0, seconds, unknown};
        }
        passages_[p].visit = visit_;
    }

    // The first and the last passage are cut at the fixes.
    void close_visits() {
        result_.visits[visit_].passages_end = piece_.first_passage + current_ + 1;
        result_.visits[visit_].left_at = written_.back().seconds;
        passages_[current_].to = result_.matches[written_.back().row].along;
        passages_[first_].mileage = mileage_at(passages_[first_], start_along_);
        passages_[first_].from = start_along_;
    }

    // confidence = P(the route is right here) * P(the fix is of a road on the map) * P(it is of this road of
    // the route). The second judges the distance by the receiver's noise alone, and not by the scatter, which
    // grows where the map is wrong.
    void rate_matches() {
        for (const Written& fix : written_) {
            cpu_.job().check_stop();
            Match& match = result_.matches[fix.row];
            const TripFix& leader = traces_.fixes[fix.leader];
            const double accuracy = traces_.given[fix.row].accuracy;
            const double noise = std::min<double>(noise_.error(fix.leader), leader.jitter);
            const double metre = traces_.trips[leader.trip].metre;
            const double z =
                match.distance / (accuracy > 0 ? accuracy : std::hypot(noise, model::map_error * metre));
            const double on_map =
                1 / (1 + std::exp((z * z - model::doubtful_sigmas * model::doubtful_sigmas) / 2));

            const double sigma = accuracy > 0 ? accuracy : std::hypot(noise, model::fine_map_error * metre);
            const auto beyond = [&](double distance) {
                return std::erfc(distance / sigma / std::numbers::sqrt2) / 2;
            };
            const Index own = result_.passages[match.passage].visit;
            const Visit& visit = result_.visits[own];
            double on_road = 1;
            if (own != piece_.first_passage)
                on_road -= beyond(fix.mileage - result_.passages[visit.passages_begin].mileage);
            if (own != visit_)
                on_road -= beyond(end_mileage(result_.passages[visit.passages_end - 1]) - fix.mileage);
            match.confidence =
                static_cast<float>(std::clamp(placed_.support[fix.leader] * on_map * on_road, 0.0, 1.0));
        }
    }

    const Cpu& cpu_;
    const Traces& traces_;
    const PlacedFixes& placed_;
    MatchedTraces& result_;
    NetworkView network_;
    Noise noise_;

    Piece piece_{};
    Index first_index_ = 0;
    std::span<const RouteArc> route_;
    std::span<Passage> passages_;  // There is one for each arc of the route.
    Index first_ = 0;              // The passages before this and after last_ are trimmed.
    Index last_ = 0;
    Vector<Index> fixes_;  // These are the fixes that have spots. The next two have an entry for each.
    Vector<double> mileages_;
    Vector<double> weights_;
    Vector<Written> written_;
    Index current_ = 0;  // This is the passage of the last written fix, and visit_ its visit.
    Index visit_ = 0;
    double start_along_ = 0;
};

// Returns the last fix before `end` that has a spot, or no_index.
Index last_placed(const Vector<Spot>& spots, std::size_t end) {
    auto i = static_cast<Index>(end - 1);
    while (i != no_index && spots[i].index == no_index) --i;
    return i;
}

Vector<Piece> find_pieces(Cpu& cpu, const Traces& traces, const PlacedFixes& placed) {
    const Vector<Spot>& spots = placed.spots;
    const Vector<Index> starts = indices_where(cpu, spots.size(), [&](std::size_t i) {
        if (spots[i].index == no_index) return false;
        const Index before = last_placed(spots, i);
        return before == no_index ||
               (spots[before].index != spots[i].index &&
                placed.route[spots[i].index].entry == ArcEntry::starts_piece) ||
               traces.fixes[i].seconds - traces.fixes[before].last_seconds() > traces.options.max_gap;
    });
    const auto trace_of = [&](Index fix) { return traces.trips[traces.fixes[fix].trip].trace; };
    return tabulate<Piece>(cpu, starts.size(), [&](std::size_t p) {
        const Index last = last_placed(spots, p + 1 < starts.size() ? starts[p + 1] : spots.size());
        const auto first_of_trace =
            std::ranges::lower_bound(starts, trace_of(last), {}, trace_of) - starts.begin();
        // Pieces that a gap has parted may share an arc, so each is shifted by one.
        return Piece{starts[p], last + 1, static_cast<Index>(p - first_of_trace),
                     static_cast<Index>(spots[starts[p]].index + p)};
    });
}

}  // namespace

void make_isotonic(std::span<double> values, std::span<const double> weights) {
    struct Pool {
        double mean;
        double weight;
        std::size_t begin;
    };
    Vector<Pool> pools;
    pools.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        Pool pool{values[i], weights[i], i};
        for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
            const Pool& before = pools.back();
            const double weight = before.weight + pool.weight;
            pool = {std::lerp(before.mean, pool.mean, pool.weight / weight), weight, before.begin};
        }
        pools.push_back(pool);
    }
    for (std::size_t i = values.size(); i-- > 0;) {
        values[i] = pools.back().mean;
        if (pools.back().begin == i) pools.pop_back();
    }
}

void collect_pieces(Cpu& cpu, const Traces& traces, const PlacedFixes& placed, MatchedTraces& result) {
    const Vector<Piece> pieces = find_pieces(cpu, traces, placed);
    result.matches = filled(cpu, traces.given.size(), Match{no_index, no_index, 0, 0, 0, 0});
    result.passages.resize(placed.route.size() + pieces.size());
    result.visits.resize(result.passages.size());
    const std::size_t grain = std::clamp<std::size_t>(pieces.size() / 256, 1, 64);
    cpu.for_ranges(pieces.size(), grain, [&](std::size_t begin, std::size_t end) {
        PieceFinisher finisher(cpu, traces, placed, result);
        for (std::size_t p = begin; p < end; ++p) finisher.finish(pieces[p]);
    });
}

}  // namespace shoal::mapmatch
