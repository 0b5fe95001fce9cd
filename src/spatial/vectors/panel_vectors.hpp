// Float copies of a sketch's vectors, laid out so that each lane can work on one of them.
#pragma once

#include "core/algorithms.hpp"
#include "spatial/lanes.hpp"
#include "spatial/vectors/sketch.hpp"

namespace shoal::spatial {

// A lane multiplies its vector by this many others at a time.
inline constexpr Index products_at_once = 16;
using PanelProducts = std::array<lanes::Each<float>, products_at_once>;

void multiply_on_cpu(const float* own, const float* theirs, Index dimensions, PanelProducts& products);

// A *panel* is 32 vectors whose elements are interleaved. This is a view of whole panels.
struct PanelVectors {
    float* elements;
    float* lengths;
    Index dimensions;

    // Element d of the vector is at of(vector)[d * lanes::count].
    SHOAL_HD float* of(Index vector) const {
        return elements + std::size_t{vector / lanes::count} * dimensions * lanes::count +
               vector % lanes::count;
    }

    // Sets a vector and its length from element(d).
    template <class Element>
    SHOAL_HD void fill(Index vector, Element element) const {
        float* own = of(vector);
        double square = 0;
        for (std::size_t d = 0; d < dimensions; ++d) {
            const double x = element(d);
            // Products of tiny floats would be subnormal, which is slow.
            own[d * lanes::count] = std::abs(x) < 1e-10 ? 0 : static_cast<float>(x);
            square += x * x;
        }
        lengths[vector] = static_cast<float>(std::sqrt(square));
    }

    // Sets products[i][lane] to the dot product of a lane's vector in this panel and vector `first` + i of
    // the others. `first` is a multiple of products_at_once. The devices round these differently, which
    // changes no result.
    SHOAL_HD void multiply(Index panel, const PanelVectors& others, Index first,
                           PanelProducts& products) const {
        const float* own = of(panel * lanes::count);
        const float* theirs = others.of(first);
#ifdef __CUDA_ARCH__
        const Index lane = threadIdx.x % lanes::count;
        products = {};
#pragma unroll 4
        for (Index d = 0; d < dimensions; ++d, own += lanes::count, theirs += lanes::count) {
#pragma unroll
            for (Index i = 0; i < products_at_once; i += 4) {
                const float4 x = *reinterpret_cast<const float4*>(theirs + i);
                const float four[] = {x.x, x.y, x.z, x.w};
#pragma unroll
                for (Index j = 0; j < 4; ++j)
                    products[i + j][lane] = fmaf(own[lane], four[j], products[i + j][lane]);
            }
        }
#else
        multiply_on_cpu(own, theirs, dimensions, products);
#endif
    }

    // Returns the dot product of each lane's vector in the panel and one that of() has returned.
    SHOAL_HD lanes::Each<float> products(Index panel, const float* other) const {
        const float* own = of(panel * lanes::count);
        lanes::Each<float> sums;
        for (Index d = 0; d < dimensions; ++d, own += lanes::count, other += lanes::count) {
            const float x = *other;
            lanes::every([&](std::size_t lane) { sums[lane] += own[lane] * x; });
        }
        return sums;
    }

    // Returns the distance from each lane's vector in the panel to one vector.
    SHOAL_HD lanes::Each<float> distances(Index panel, Index vector) const {
        const float* own = of(panel * lanes::count);
        const float* other = of(vector);
        lanes::Each<float> sums;
        for (Index d = 0; d < dimensions; ++d, own += lanes::count, other += lanes::count) {
            const float x = *other;
            lanes::every([&](std::size_t lane) { sums[lane] += (own[lane] - x) * (own[lane] - x); });
        }
        lanes::every([&](std::size_t lane) { sums[lane] = std::sqrt(sums[lane]); });
        return sums;
    }
};

template <class Device>
struct PanelArrays {
    ArrayOn<Device, float> elements;
    ArrayOn<Device, float> lengths;

    PanelArrays() = default;
    PanelArrays(std::size_t vectors, std::size_t dimensions)
        : elements(divide_up(vectors, lanes::count) * lanes::count * dimensions),
          lengths(divide_up(vectors, lanes::count) * lanes::count) {}

    PanelVectors view() {
        return {elements.data(), lengths.data(), static_cast<Index>(elements.size() / lengths.size())};
    }
};

// Copies the vectors of some rows to the panels from `first` on. The last row fills up the last panel.
template <class Device>
void copy_to_panels(Device& device, Sketch sketch, std::span<const Index> rows, PanelVectors panels,
                    Index first = 0) {
    const auto copy = [=] SHOAL_HD(std::size_t i) {
        const Index row = rows[std::min(i, rows.size() - 1)];
        const double unit = sketch.unit(row);
        panels.fill(first + static_cast<Index>(i),
                    [&](std::size_t d) { return sketch.element(row, unit, d); });
    };
    device.for_each(divide_up(rows.size(), lanes::count) * lanes::count, copy, 4 * lanes::count);
}

}  // namespace shoal::spatial
