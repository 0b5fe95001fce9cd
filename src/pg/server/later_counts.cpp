#include "pg/server/later_counts.hpp"

#include <map>
#include <string_view>
#include <utility>

#include "pg/server/memory_context.hpp"

extern "C" {
#include "access/xact.h"
}

namespace shoal::pg {
namespace {

using Key = std::pair<const FmgrInfo*, std::string_view>;

std::map<Key, std::size_t> later_counts;

// The server destroys this with the query's memory, both when the query ends and when it is aborted.
struct ReportAtEnd {
    Key key;

    ~ReportAtEnd() {
        const std::size_t count = later_counts[key];
        later_counts.erase(key);
        if (count == 0 || !IsTransactionState()) return;
        // A NOTICE ends with a check for interrupts, and an error must not jump out of a destructor.
        HOLD_INTERRUPTS();
        ereport(NOTICE, errmsg_internal("%.*s in later calls or partitions: %zu",
                                        static_cast<int>(key.second.size()), key.second.data(), count));
        RESUME_INTERRUPTS();
    }
};

}  // namespace

bool add_to_later_count(FmgrInfo* call_site, const char* topic, std::size_t count) {
    const Key key(call_site, topic);
    if (const auto known = later_counts.find(key); known != later_counts.end()) {
        known->second += count;
        return true;
    }
    create_in(call_site->fn_mcxt, [&] { return ReportAtEnd{key}; });
    later_counts.emplace(key, 0);
    return false;
}

}  // namespace shoal::pg
