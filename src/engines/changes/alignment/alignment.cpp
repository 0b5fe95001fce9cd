#include "engines/changes/alignment/alignment.hpp"

#include "engines/changes/alignment/offset_field.hpp"

namespace shoal::cocluster {

Alignment align(Cpu& cpu, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift) {
    return align_on(cpu, a, b, max_shift);
}

}  // namespace shoal::cocluster
