/* The headers that shim.c needs, and everything in it that differs between Linux and macOS. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <sys/syscall.h>
#endif

static bool peer_is_same_user(int fd)
{
#ifdef __linux__
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
#else
    uid_t user;
    gid_t group;
    return getpeereid(fd, &user, &group) == 0 && user == geteuid();
#endif
}

static bool own_real_path(char path[PATH_MAX])
{
#ifdef __APPLE__
    char spelt[PATH_MAX];
    uint32_t size = sizeof spelt;
    return _NSGetExecutablePath(spelt, &size) == 0 && realpath(spelt, path);
#else
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - 1);
    if (size > 0) path[size] = '\0';
    return size > 0;
#endif
}

static void close_all_but_stdio(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 3, ~0U, 0) == 0) return;
#endif
    for (int fd = 3; fd < 65536; fd++) close(fd);
}
