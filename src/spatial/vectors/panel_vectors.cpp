#include "spatial/vectors/panel_vectors.hpp"

// The kernel keeps SIMD vectors in arrays, so it cannot use targets whose vector size is unknown at compile
// time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/vectors/panel_vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::spatial::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The sums of a patch stay in registers. AVX-512 has twice as many of those as the other targets.
void multiply_in_patches(const float* own, const float* theirs, Index dimensions, PanelProducts& products) {
    constexpr hn::CappedTag<float, lanes::count / 2> tag;
    constexpr std::size_t width = hn::MaxLanes(tag);
    constexpr std::size_t height = width == 16 ? 8 : 4;
    using Floats = hn::Vec<decltype(tag)>;
    for (std::size_t first = 0; first < products_at_once; first += height) {
        for (Index lane = 0; lane < lanes::count; lane += 2 * width) {
            Floats sums[height][2];
            SHOAL_UNROLL
            for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(tag);
            for (std::size_t at = 0; at < std::size_t{dimensions} * lanes::count; at += lanes::count) {
                const Floats y[2] = {hn::LoadU(tag, own + at + lane),
                                     hn::LoadU(tag, own + at + lane + width)};
                SHOAL_UNROLL
                for (std::size_t i = 0; i < height; ++i) {
                    const Floats x = hn::Set(tag, theirs[at + first + i]);
                    sums[i][0] = hn::MulAdd(x, y[0], sums[i][0]);
                    sums[i][1] = hn::MulAdd(x, y[1], sums[i][1]);
                }
            }
            SHOAL_UNROLL
            for (std::size_t i = 0; i < height; ++i) {
                hn::StoreU(sums[i][0], tag, &products[first + i][lane]);
                hn::StoreU(sums[i][1], tag, &products[first + i][lane + width]);
            }
        }
    }
}

}  // namespace shoal::spatial::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::spatial {

HWY_EXPORT(multiply_in_patches);

void multiply_on_cpu(const float* own, const float* theirs, Index dimensions, PanelProducts& products) {
    HWY_DYNAMIC_DISPATCH(multiply_in_patches)(own, theirs, dimensions, products);
}

}  // namespace shoal::spatial
#endif
