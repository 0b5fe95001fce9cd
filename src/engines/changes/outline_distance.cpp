// Only a vertex that is farther than the greatest distance so far matters, so the search for its nearest edge
// ends at the first that is close enough. That is mostly in the chunk that served the vertex before, or in
// the next one. A tree over the chunks serves the other searches.
#include "engines/changes/steps.hpp"
#include "geometry/distance.hpp"
#include "spatial/boxes/strip_tree.hpp"

namespace shoal::changes {
namespace {

using geometry::EdgeChunk;
using geometry::Rectangle;

class ChunkedOutline {
public:
    explicit ChunkedOutline(LayerRow source)
        : points_(source.layer.points.data() + source.layer.polygons[source.row].start.point),
          chunks_(source.layer.chunks.data() + source.layer.polygons[source.row].start.chunk,
                  source.layer.polygons[source.row].chunks) {}

    // Raises `greatest` to the squared distance of each vertex of `other`, plus `shift`, from this outline.
    void raise_to_farthest(const Job& job, const ChunkedOutline& other, Point shift, double& greatest) {
        const auto raise = [&](std::size_t stride) {
            for (std::size_t chunk = 0; chunk < other.chunks_.size(); chunk += stride) {
                job.check_stop();
                for (Index i = other.chunks_[chunk].first; i < other.chunks_[chunk].last(); ++i)
                    greatest = std::max(greatest, squared_distance(other.points_[i] + shift, greatest));
            }
        };
        // Passes over ever more of the chunks come close to the answer early, so that few vertices raise it.
        constexpr std::size_t refinement = 16;
        for (std::size_t stride = other.chunks_.size() / refinement; stride > 2; stride /= refinement)
            raise(stride);
        raise(1);
    }

private:
    static constexpr Index chunks_without_tree = 8;

    // Returns the squared distance to p, or any value up to `enough` if it is no more than that.
    double squared_distance(Point p, double enough) {
        const auto size = static_cast<Index>(chunks_.size());
        double least = infinity;
        const auto try_chunk = [&](Index chunk) {
            count_work();
            for (Index i = chunks_[chunk].first; i < chunks_[chunk].last() && least > enough; ++i) {
                const double distance =
                    geometry::squared_distance(p, geometry::Segment{points_[i], points_[i + 1]});
                if (distance < least) nearest_chunk_ = chunk;
                least = std::min(least, distance);
            }
            return least > enough;
        };
        const Index first = nearest_chunk_;
        for (Index i = 0; i < (size <= chunks_without_tree ? size : 2); ++i) {
            if (!try_chunk((first + i) % size)) return least;
        }
        if (size <= chunks_without_tree) return least;
        if (nodes_.empty()) build_tree();
        const auto may_be_nearer = [&](const Rectangle& box, spatial::BoxTreeView<2>::Range /*chunks*/) {
            return geometry::squared_distance(box, box_of(p)) < least;
        };
        const spatial::BoxTreeView<2> tree{nodes_.data(), size};
        // A walk in the stored order is slow if it comes ever nearer, so a bisection first finds a near
        // chunk.
        for (Index stride = std::bit_floor(size) / 2; stride > 0; stride /= 2) {
            const Index middle = nearest_chunk_;
            if (!try_chunk((middle + stride) % size) || !try_chunk((middle + size - stride) % size))
                return least;
        }
        tree.search(may_be_nearer, try_chunk);
        return least;
    }

    void build_tree() {
        const auto size = static_cast<Index>(chunks_.size());
        nodes_.assign(spatial::BoxTreeView<2>::node_count(size), Rectangle::empty());
        for (Index chunk = 0; chunk < size; ++chunk) {
            for (Index i = chunks_[chunk].first; i <= chunks_[chunk].last(); ++i)
                nodes_[chunk].include(box_of(points_[i]));
        }
        spatial::build_levels(nodes_.data(), nullptr, size, {0, size}, 0, std::numeric_limits<int>::max());
    }

    const Point* points_;
    std::span<const EdgeChunk> chunks_;
    Vector<Rectangle> nodes_;
    Index nearest_chunk_ = 0;
};

}  // namespace

double outline_distance(const Job& job, LayerRow a, LayerRow b, Point offset) {
    ChunkedOutline of_a(a);
    ChunkedOutline of_b(b);
    double greatest = 0;
    of_a.raise_to_farthest(job, of_b, -1 * offset, greatest);
    of_b.raise_to_farthest(job, of_a, offset, greatest);
    return std::sqrt(greatest);
}

}  // namespace shoal::changes
