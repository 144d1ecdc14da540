/* Loaded before the C library. It counts the calls that change a file, and at the one that
   FAULT_AT names it kills the process, or with FAULT_FULL fills the disk for so many calls. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long calls;

static int fails(int needs_room) {
    long past = ++calls - atol(getenv("FAULT_AT"));
    const char *full = getenv("FAULT_FULL");
    if (past == 0) close(creat(getenv("FAULT_SEEN"), 0600));
    if (!full && past >= 0) raise(SIGKILL);
    if (!full || !needs_room || past < 0 || past >= atol(full)) return 0;
    errno = ENOSPC;
    return 1;
}

static int is_file(int fd) {
    struct stat status;
    return fd > 2 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

ssize_t write(int fd, const void *bytes, size_t count) {
    return is_file(fd) && fails(1) ? -1 : REAL(write)(fd, bytes, count);
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t at) {
    return fails(1) ? -1 : REAL(pwrite64)(fd, bytes, count, at);
}

int fsync(int fd) { return fails(is_file(fd)) ? -1 : 0; }

int fdatasync(int fd) { return fsync(fd); }

int rename(const char *from, const char *to) { return fails(0) ? -1 : REAL(rename)(from, to); }

int unlink(const char *path) { return fails(0) ? -1 : REAL(unlink)(path); }
