// Any bytes are either a geometry whose vertices all lie within them, or an Error.
#include "core/error.hpp"
#include "pg/postgis/stored_geometry.hpp"

namespace {

using shoal::pg::GeometryType;

struct VertexReader {
    volatile double last = 0;

    void enter(GeometryType type) { last = static_cast<double>(name_of(type).size()); }
    void leave(GeometryType /*type*/) {}
    void vertices(GeometryType /*type*/, const shoal::pg::Vertices& vertices) {
        for (std::size_t i = 0; i < vertices.size(); ++i) last = vertices.x(i) + vertices.y(i);
    }
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte* bytes, std::size_t size) {
    try {
        const shoal::pg::StoredGeometry geometry({bytes, size});
        VertexReader reader;
        if (geometry.type() == GeometryType::point) reader.vertices(geometry.type(), geometry.vertices());
        geometry.walk(reader);
    } catch (const shoal::Error&) {
        return 0;
    }
    return 0;
}
