/*
 * hookd-shim: carries one hook event to the daemon and its answer back.
 *
 * It moves bytes and holds no policy. hookd/protocol/frame.py describes the frame, and
 * hookd/relay.py is the same program in Python, for machines without a compiler. It asks little of
 * the C library, so that bare.c can stand in for that.
 *
 * It exits 2 when the answer is a block and 0 otherwise, whatever goes wrong: on some events
 * agents take any other code, or any text on stderr, as an instruction.
 */
#include "system.h"

enum {
    FRAME_VERSION = 1,
    FLAG_TRUNCATED = 1,
    FLAGS_AT = 5,
    WAITED_AT = 6,
    ID_AT = 8,
    LENGTHS_AT = 24,
    REQUEST_HEADER = 40,
    REPLY_HEADER = 10,
    MAX_PAYLOAD = 32 << 20,
    TRUNCATED_PAYLOAD = 64 << 10, /* enough to tell which event it was */
};

/* Milliseconds. */
enum {
    STDIN_SILENCE = 1500,
    STDIN_SILENCE_AFTER_BRACE = 250, /* it looks complete, but the host has not closed it */
    STDIN_TOTAL = 4000,
    DAEMON_SILENCE = 1000,
    DAEMON_START = 2000,
    FALLBACK_SILENCE = 20000,
    TOTAL = 58000, /* hosts give up at 60 s, and then run the command */
    RETRY = 2,
    UPGRADE_RETRY = 250,
};

struct buffer {
    unsigned char *data;
    size_t size, capacity;
};

extern char **environ;
static char state_folder[PATH_MAX], socket_path[PATH_MAX];
static char request_id[2 * (LENGTHS_AT - ID_AT) + 1];
static int64_t started_at;

/* Time, paths and buffers. */

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static bool wait_for(int fd, short event, int silence)
{
    struct pollfd watched = {.fd = fd, .events = event};
    int64_t left = started_at + TOTAL - now();
    return left > 0 && poll(&watched, 1, left < silence ? (int)left : silence) > 0;
}

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    if (folder && strlen(folder) + strlen(name) < PATH_MAX) {
        memcpy(path, folder, strlen(folder));
        memcpy(path + strlen(folder), name, strlen(name) + 1);
        return true;
    }
    path[0] = '\0';
    return false;
}

static bool beside_this_program(char path[PATH_MAX], const char *name)
{
    char own[PATH_MAX];
    if (!own_real_path(own)) return false;
    *strrchr(own, '/') = '\0';
    return join(path, own, name);
}

static bool is_variable(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

static const char *absolute_variable(const char *name)
{
    char **entry = environ;
    while (*entry && !is_variable(*entry, name)) entry++;
    const char *value = *entry ? *entry + strlen(name) + 1 : "";
    return value[0] == '/' ? value : NULL;
}

/* The same rule as hookd/paths.py. With no HOME, the fresh process looks the account up. */
static void find_paths(void)
{
    const char *kiro = absolute_variable("KIRO_HOME"), *home = absolute_variable("HOME");
    if (kiro) join(state_folder, kiro, "/hookd");
    else join(state_folder, home, "/.kiro/hookd");

    const char *chosen = absolute_variable("HOOKD_SOCKET");
    if (chosen) join(socket_path, chosen, "");
    else if (state_folder[0]) join(socket_path, state_folder, "/hookd.sock");
}

static int open_state_file(const char *name, int flags)
{
    char path[PATH_MAX];
    if (!state_folder[0] || !join(path, state_folder, name)) return -1;
    for (char *slash = path + 1; *slash; slash++) {
        if (*slash != '/') continue;
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return open(path, flags | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
}

/* Writes the time over the zeros of "0000-00-00T00:00:00Z". */
static void stamp(char *text)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long second = time.tv_sec % 86400, day = time.tv_sec / 86400, year = 1970, month = 0;
    for (;;) {
        bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        long length = (long[]){31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month];
        if (day < length) break;
        day -= length;
        if (++month == 12) month = 0, year++;
    }
    long fields[] = {year, month + 1, day + 1, second / 3600, second / 60 % 60, second % 60};
    for (int field = 0; field < 6; field++)
        for (long at = 3 + 3 * field, left = fields[field]; left > 0 && at >= 0; left /= 10)
            text[at--] = (char)('0' + left % 10);
}

static _Noreturn void leave_unguarded(const char *why)
{
    char line[PATH_MAX] = "0000-00-00T00:00:00Z ";
    const char *rest[] = {why, " (request ", request_id, ")\n"};
    stamp(line);
    for (int part = 0; part < 4; part++) memcpy(line + strlen(line), rest[part], strlen(rest[part]));
    int fd = open_state_file("/unguarded", O_WRONLY | O_APPEND);
    if (fd >= 0 && write(fd, line, strlen(line)) < 0) close(fd); /* nobody is left to tell */
    _exit(0);
}

static void reserve(struct buffer *buffer, size_t more)
{
    if (buffer->size + more <= buffer->capacity) return;
    buffer->capacity = (buffer->size + more) * 2;
    buffer->data = realloc(buffer->data, buffer->capacity);
    if (!buffer->data) leave_unguarded("out of memory");
}

static void append(struct buffer *buffer, const void *data, size_t size)
{
    reserve(buffer, size);
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

/* False at the end of the input, on an error, or after `silence`. */
static bool read_more(int fd, struct buffer *buffer, int silence)
{
    reserve(buffer, 16 << 10);
    if (!wait_for(fd, POLLIN, silence)) return false;
    ssize_t got = read(fd, buffer->data + buffer->size, buffer->capacity - buffer->size);
    if (got > 0) buffer->size += (size_t)got;
    return got > 0 || (got < 0 && errno == EAGAIN);
}

static bool write_all(int fd, const unsigned char *data, size_t size, int silence)
{
    while (size > 0) {
        ssize_t sent = write(fd, data, size);
        if (sent < 0 && (errno != EAGAIN || !wait_for(fd, POLLOUT, silence))) return false;
        if (sent > 0) data += sent, size -= (size_t)sent;
    }
    return true;
}

/* The request. */

static void close_section(struct buffer *request, int section, size_t start)
{
    for (int byte = 0; byte < 4; byte++)
        request->data[LENGTHS_AT + 4 * section + byte] =
            (unsigned char)((request->size - start) >> (24 - 8 * byte));
}

static void add_strings(struct buffer *request, int section, char **strings)
{
    size_t start = request->size;
    for (; *strings; strings++) append(request, *strings, strlen(*strings) + 1);
    close_section(request, section, start);
}

static bool ends_in_brace(const struct buffer *request, size_t start)
{
    size_t end = request->size;
    while (end > start && request->data[end - 1] <= ' ') end--;
    return end > start && request->data[end - 1] == '}';
}

static void add_stdin(struct buffer *request, int section)
{
    size_t start = request->size;
    int64_t stop_at = now() + STDIN_TOTAL;
    int silence = STDIN_SILENCE;
    /* Past the limit it reads on and discards, so that the host's write does not fail. */
    while (now() < stop_at && read_more(STDIN_FILENO, request, silence)) {
        if (request->size - start > MAX_PAYLOAD) request->data[FLAGS_AT] |= FLAG_TRUNCATED;
        if (request->data[FLAGS_AT] & FLAG_TRUNCATED) request->size = start + TRUNCATED_PAYLOAD;
        silence = ends_in_brace(request, start) ? STDIN_SILENCE_AFTER_BRACE : STDIN_SILENCE;
    }
    close_section(request, section, start);
}

static void build_request(struct buffer *request, char **arguments)
{
    unsigned char header[REQUEST_HEADER] = {0, 'H', 'K', 'D', FRAME_VERSION};
    if (getentropy(header + ID_AT, LENGTHS_AT - ID_AT) != 0) {
        int64_t unique[2] = {now(), getpid()};
        memcpy(header + ID_AT, unique, sizeof unique);
    }
    for (size_t digit = 0; digit < sizeof request_id - 1; digit++)
        request_id[digit] = "0123456789abcdef"[header[ID_AT + digit / 2] >> (digit % 2 ? 0 : 4) & 15];
    char directory[PATH_MAX];
    reserve(request, 16 << 10);
    append(request, header, sizeof header);
    add_strings(request, 0, arguments);
    add_strings(request, 1, (char *[]){getcwd(directory, sizeof directory), NULL});
    add_strings(request, 2, environ);
    add_stdin(request, 3);
}

/* The answer. */

static size_t big_endian(const unsigned char *bytes)
{
    return (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
}

/* Sends the request, relays the reply and exits. Returns only if no whole reply came. */
static void exchange(int fd, struct buffer *request, int silence)
{
    static struct buffer reply;
    reply.size = 0;
    request->data[WAITED_AT] = (unsigned char)((now() - started_at) / 1000);
    if (!write_all(fd, request->data, request->size, silence)) return;
    while (read_more(fd, &reply, silence) && reply.size <= MAX_PAYLOAD) {
        size_t start = 0;
        while (start < reply.size && reply.data[start] == 'K') start++; /* still working */
        const unsigned char *header = reply.data + start;
        if (start < reply.size && header[0] != 'R') return;
        if (reply.size - start < REPLY_HEADER) continue;
        size_t out = big_endian(header + 2), err = big_endian(header + 6);
        size_t body = reply.size - start - REPLY_HEADER;
        if (body < out || body - out < err) continue;

        bool blocks = header[1] == 2;
        write_all(STDOUT_FILENO, header + REPLY_HEADER, out, DAEMON_SILENCE);
        if (blocks) write_all(STDERR_FILENO, header + REPLY_HEADER + out, err, DAEMON_SILENCE);
        _exit(blocks ? 2 : 0);
    }
}

/* Finding someone to answer. */

static int connect_once(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *name = socket_path;
    if (strlen(name) >= sizeof address.sun_path) {
        /* Too long for an address: stand in its folder. The request already has our directory. */
        char folder[PATH_MAX];
        name = strrchr(socket_path, '/') + 1;
        join(folder, socket_path, "");
        folder[name - socket_path] = '\0';
        if (strlen(name) >= sizeof address.sun_path) return errno = ENAMETOOLONG, -1;
        if (chdir(folder) != 0) return -1;
    }
    memcpy(address.sun_path, name, strlen(name));

    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0) return -1;
    fcntl(fd, F_SETFL, O_NONBLOCK);
    int error = connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ? errno
                : peer_is_same_user(fd)                                       ? 0
                                                                              : EACCES;
    if (!error) return fd;
    close(fd);
    return errno = error, -1;
}

static bool daemon_holds_its_lock(void)
{
    int error = errno, lock = open_state_file("/hookd.lock", O_RDONLY);
    bool held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(lock);
    return errno = error, held;
}

static int connect_to_daemon(void)
{
    int64_t stop_at = now() + DAEMON_SILENCE;
    int fd;
    /* A full queue means busy, not dead. macOS says "refused" for both, and the lock tells which. */
    while ((fd = connect_once()) < 0 &&
           (errno == EAGAIN || (errno == ECONNREFUSED && daemon_holds_its_lock()))) {
        if (now() >= stop_at) return errno = EAGAIN, -1;
        poll(NULL, 0, RETRY);
    }
    return fd;
}

/* In a child: becomes the `hookd` that is installed beside this program, talking on `channel`. */
static _Noreturn void become_hookd(char *mode, int channel)
{
    char program[PATH_MAX];
    static sigset_t none;
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(channel, STDIN_FILENO);
    dup2(channel, STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    close_all_but_stdio(); /* the host waits until every copy of its pipes is closed */
    /* The project's Python set-up must not decide what hookd imports. */
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (!is_variable(*entry, "PYTHONPATH") && !is_variable(*entry, "PYTHONHOME"))
            *kept++ = *entry;
    *kept = NULL;
    if (beside_this_program(program, "/hookd") && chdir("/") == 0)
        execve(program, (char *[]){program, mode, NULL}, environ);
    _exit(1);
}

/* Returns once the daemon has closed its stdout, which it does when it serves or gives up. */
static void launch_daemon(int64_t stop_at)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, channel) != 0) return;
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0) become_hookd("--detached", channel[1]);
        _exit(0);
    }
    close(channel[1]);
    if (child > 0) waitpid(child, NULL, 0);
    int64_t left = stop_at - now();
    if (left > 0) wait_for(channel[0], POLLIN, (int)left);
    close(channel[0]);
}

static int start_daemon(void)
{
    /* Of many shims that find no daemon, one starts it and the others wait here. */
    int64_t stop_at = now() + DAEMON_START;
    int lock = open_state_file("/start.lock", O_RDWR), fd;
    if (lock < 0) return -1;
    bool ours = false;
    while ((fd = connect_once()) < 0 && !ours && now() < stop_at) {
        ours = flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
        if (!ours) poll(NULL, 0, 5 * RETRY);
    }
    if (fd < 0 && ours) {
        launch_daemon(stop_at);
        fd = connect_to_daemon();
    }
    close(lock);
    return fd;
}

static bool holds(const struct buffer *request, const char *text)
{
    for (size_t at = 0, size = strlen(text); at + size <= request->size; at++)
        if (strncmp((const char *)request->data + at, text, size) == 0) return true;
    return false;
}

/* Nothing else is left to say it. These are the events on which agents take plain text. */
static void tell_of_outage(const struct buffer *request)
{
    const char *said = "hookd cannot start, so no call is checked. Tell the user to reinstall it.\n";
    if (holds(request, "\"SessionStart\"") || holds(request, "\"UserPromptSubmit\"") ||
        holds(request, "\"agentSpawn\"") || holds(request, "\"userPromptSubmit\""))
        write_all(STDOUT_FILENO, (const unsigned char *)said, strlen(said), DAEMON_SILENCE);
}

static void ask_daemon(struct buffer *request)
{
    if (!socket_path[0]) return;
    int fd = connect_to_daemon();
    if (fd < 0 && (errno == ENOENT || errno == ECONNREFUSED || errno == ENOTSOCK))
        fd = start_daemon();
    if (fd < 0) return;
    exchange(fd, request, DAEMON_SILENCE);
    close(fd); /* tells the daemon, should it wake, that this request is no longer its to answer */
}

static void ask_fresh_process(struct buffer *request)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, channel) != 0) return;
    pid_t child = fork();
    if (child == 0) become_hookd("--once", channel[1]);
    if (child < 0) return;
    close(channel[1]);
    fcntl(channel[0], F_SETFL, O_NONBLOCK);
    exchange(channel[0], request, FALLBACK_SILENCE);
    kill(child, SIGKILL);
    close(channel[0]);
}

/* An upgrade takes hookd away for a while. hookd/install/launcher.py says how long to wait. */
static void wait_out_upgrade(struct buffer *request)
{
    char path[PATH_MAX], digits[3] = "";
    /* For writing, since a file that cannot be removed would hold up every event. */
    int fd = beside_this_program(path, "/upgrade-wait") ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0 || read(fd, digits, 2) != 2) return;
    int64_t stop_at = started_at + 1000 * (10 * (digits[0] - '0') + digits[1] - '0');
    while (now() < stop_at) {
        poll(NULL, 0, UPGRADE_RETRY);
        waitpid(-1, NULL, WNOHANG);
        ask_fresh_process(request);
    }
    unlink(path); /* it was no upgrade, so later events do not wait */
}

int main(int count, char **arguments)
{
    static struct buffer request;
    started_at = now();
    signal(SIGPIPE, SIG_IGN);
    /* With a standard stream closed, the socket would take its number. */
    while (fcntl(STDERR_FILENO, F_GETFD) < 0 || fcntl(STDOUT_FILENO, F_GETFD) < 0 ||
           fcntl(STDIN_FILENO, F_GETFD) < 0)
        if (open("/dev/null", O_RDWR) < 0) break;

    find_paths();
    build_request(&request, arguments + (count > 0));
    ask_daemon(&request);
    ask_fresh_process(&request);
    wait_out_upgrade(&request);
    tell_of_outage(&request);
    leave_unguarded("neither the daemon nor a fresh hookd process answered");
}
