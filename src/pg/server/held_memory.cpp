#include "pg/server/held_memory.hpp"

#include <atomic>
#include <map>
#include <thread>

#include "core/memory.hpp"
#include "pg/server/guard.hpp"

extern "C" {
#include "storage/latch.h"
}

namespace shoal::pg {
namespace {

std::map<const HeldMemory*, std::function<void()>> holders;
thread_local bool is_backend = false;
std::atomic<const Job*> running_job = nullptr;
std::atomic<bool> is_requested = false;

void release_all() {
    require_backend();
    for (const auto& [holder, release] : std::map(holders)) release();
}

void reclaim() {
    using namespace std::chrono_literals;
    if (reclaimable_bytes == 0) return;
    if (is_backend) return release_all();
    const Job* job = running_job;
    if (job == nullptr) return;
    is_requested = true;
    // Signal handlers call this too, so any thread may.
    SetLatch(MyLatch);
    for (; is_requested; std::this_thread::sleep_for(1ms)) job->check_stop();
}

}  // namespace

HeldMemory::HeldMemory(std::size_t bytes, std::function<void()> release) : bytes_(bytes) {
    holders.emplace(this, std::move(release));
    reclaimable_bytes += bytes;
    is_backend = true;
    on_lack_of_host_memory(reclaim);
}

HeldMemory::~HeldMemory() {
    holders.erase(this);
    reclaimable_bytes -= bytes_;
}

MemoryRequests::MemoryRequests(const Job& job) {
    is_requested = false;
    running_job = &job;
}

MemoryRequests::~MemoryRequests() {
    running_job = nullptr;
}

void MemoryRequests::serve() {
    if (!is_requested) return;
    release_all();
    is_requested = false;
}

}  // namespace shoal::pg
