/*
 * As much of the C library as shim.c uses, for Linux on x86-64.
 *
 * Before main, glibc asks the processor about itself many times, and in a virtual machine each
 * question is a trap to the hypervisor. That took longer than the daemon's whole answer, even when
 * linked statically. On every other system, and if this fails to link, the real library is used.
 */
#if !defined(__linux__) || !defined(__x86_64__) || defined(__ILP32__)
#error "only for Linux on x86-64"
#endif
#include <linux/mman.h>
#include <stddef.h>
#include <sys/syscall.h>

char **environ;

int *__errno_location(void)
{
    static int error;
    return &error;
}

/* Starting: the kernel leaves the count, the arguments and the environment on the stack. */

int main(int count, char **arguments);
static long call(long number, long a, long b, long c, long d, long e);

void begin(long *stack)
{
    char **arguments = (char **)(stack + 1);
    environ = arguments + stack[0] + 1;
    call(SYS_exit_group, main((int)stack[0], arguments), 0, 0, 0, 0);
}

__asm__(".text\n.globl _start\n_start: mov %rsp, %rdi\n call begin");

/* System calls. Integers and pointers travel in the same registers, so one signature fits all. */

static long call(long number, long a, long b, long c, long d, long e)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    if (number >= 0 || number < -4095) return number;
    *__errno_location() = (int)-number;
    return -1;
}

#define AS(name, number) \
    long name(long a, long b, long c, long d, long e) { return call(number, a, b, c, d, e); }
#define SAME(name) AS(name, SYS_##name)

SAME(chdir) SAME(clock_gettime) SAME(close) SAME(connect) SAME(dup2) SAME(fcntl) SAME(flock)
SAME(fork) SAME(geteuid) SAME(getpid) SAME(getsockopt) SAME(kill) SAME(mkdir) SAME(open) SAME(poll)
SAME(read) SAME(readlink) SAME(setsid) SAME(socket) SAME(socketpair) SAME(write) SAME(execve)
SAME(unlink) AS(_exit, SYS_exit_group)

long syscall(long number, long a, long b, long c) { return call(number, a, b, c, 0, 0); }
long waitpid(long pid, long status, long how) { return call(SYS_wait4, pid, status, how, 0, 0); }
long getentropy(long to, long size) { return call(SYS_getrandom, to, size, 0, 0, 0) < 0 ? -1 : 0; }
long getcwd(long to, long size) { return call(SYS_getcwd, to, size, 0, 0, 0) < 0 ? 0 : to; }
long sigprocmask(long how, long set) { return call(SYS_rt_sigprocmask, how, set, 0, 8, 0); }

/* Only for SIG_IGN and SIG_DFL, which need no way back from a handler. */
long signal(long number, long disposition)
{
    long action[4] = {disposition};
    return call(SYS_rt_sigaction, number, (long)action, 0, 8, 0);
}

/* Each block is a mapping of its own, which starts with its size. */
void *realloc(void *old, size_t size)
{
    long *block = old ? (long *)old - 2 : NULL, whole = (long)(size + 2 * sizeof *block);
    long at = block ? call(SYS_mremap, (long)block, *block, whole, MREMAP_MAYMOVE, 0)
                    : call(SYS_mmap, 0, whole, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (at == -1) return NULL;
    block = (long *)at;
    *block = whole;
    return block + 2;
}

/* Memory and strings. */

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t at = 0; at < size; at++) ((char *)to)[at] = ((const char *)from)[at];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t at = 0; at < size; at++) ((char *)to)[at] = (char)byte;
    return to;
}

size_t strlen(const char *text)
{
    size_t size = 0;
    while (text[size]) size++;
    return size;
}

int strncmp(const char *one, const char *other, size_t size)
{
    for (; size && *one && *one == *other; size--) one++, other++;
    return size ? (unsigned char)*one - (unsigned char)*other : 0;
}

char *strrchr(const char *text, int wanted)
{
    for (size_t at = strlen(text) + 1; at-- > 0;)
        if (text[at] == (char)wanted) return (char *)text + at;
    return NULL;
}
