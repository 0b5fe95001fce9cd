#include "core/gpu_slot.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

#include "core/error.hpp"

namespace shoal {
namespace {

using namespace std::chrono_literals;

// An idle holder needs a moment to notice a claim and to destroy its context.
constexpr auto longest_handover = 2s;

// Returns the locked file, or a closed one if another has the lock.
File try_lock(const std::string& path) {
    File file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (file.is_open() && flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno == EWOULDBLOCK) return File();
    const std::string cause = std::generic_category().message(errno);
    throw GpuError(sqlstate::system_error, concat("could not lock \"", path, "\": ", cause));
}

File wait_for_lock(const std::string& path) {
    for (const auto deadline = std::chrono::steady_clock::now() + longest_handover;;) {
        File file = try_lock(path);
        if (file.is_open() || std::chrono::steady_clock::now() > deadline) return file;
        std::this_thread::sleep_for(5ms);
    }
}

}  // namespace

GpuSlot::GpuSlot(const char* directory, int slots) {
    if (directory == nullptr) return;
    const auto held_path = [&](int slot) { return concat(directory, "/pg_shoal.gpu.", slot); };
    const auto busy_path = [&](int slot) { return concat(held_path(slot), ".busy"); };

    // A free slot is better than an idle one, whose holder would lose its context.
    for (int slot = 0; slot < slots; ++slot) {
        held_ = try_lock(held_path(slot));
        if (held_.is_open()) busy_ = try_lock(busy_path(slot));
        if (busy_.is_open()) return;
    }
    held_ = File();
    for (int slot = 0; slot < slots; ++slot) {
        busy_ = try_lock(busy_path(slot));
        if (busy_.is_open()) held_ = wait_for_lock(held_path(slot));
        if (held_.is_open()) return;
    }
    throw GpuError(sqlstate::configuration_limit_exceeded,
                   concat("all GPU sessions that shoal.max_gpu_sessions allows (", slots, ") are in use"),
                   "Try again later, raise shoal.max_gpu_sessions, or set shoal.device to auto.");
}

void GpuSlot::mark_idle() {
    if (busy_.is_open()) flock(busy_.descriptor(), LOCK_UN);
}

bool GpuSlot::try_resume() {
    return !busy_.is_open() || flock(busy_.descriptor(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace shoal
