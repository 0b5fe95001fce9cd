// A server that has this in LD_PRELOAD reads its files as from a cold disk, while its data folder has a file
// named "slow".
#include <sys/syscall.h>
#include <unistd.h>

extern "C" [[gnu::visibility("default")]] ssize_t pread(int file, void* buffer, size_t bytes, off_t offset) {
    if (access("slow", F_OK) == 0) usleep(20'000);
    return syscall(SYS_pread64, file, buffer, bytes, offset);
}
