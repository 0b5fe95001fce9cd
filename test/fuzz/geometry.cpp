// Any bytes are either a geometry whose vertices all lie within them, or an Error.
#include "core/error.hpp"
#include "pg/postgis/stored_geometry.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* bytes, std::size_t size) {
    try {
        const shoal::pg::StoredGeometry geometry({bytes, size});
        volatile double last = 0;
        const auto read = [&](const shoal::pg::StoredPath& path) {
            last = static_cast<double>(name_of(path.type).size());
            for (std::size_t i = 0; i < path.size; ++i) last = last + path[i].x + path[i].y;
        };
        if (geometry.type() == shoal::pg::GeometryType::point) read(geometry.path());
        geometry.for_each_path(read);
    } catch (const shoal::Error&) {
        return 0;
    }
    return 0;
}
