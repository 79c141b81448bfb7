/* Runs a command to its end, and keeps a bounded part of what it prints. */
#include "core/base/clock.h"
#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    IN,
    OUT,
    ERR,
    REPORT,
    PIPES
};

struct capture {
    struct text text;
    size_t limit;
    bool cut;
};

static void drop_middle(struct capture *capture)
{
    struct text *text = &capture->text;
    size_t head = capture->limit / 2, tail = capture->limit - head;

    memmove(text->data + head, text->data + text->size - tail, tail + 1);
    text->size = capture->limit;
    capture->cut = true;
}

/* False at the end of the stream. */
static bool capture_more(struct capture *capture, int fd)
{
    char chunk[16 << 10];
    ssize_t got = read(fd, chunk, sizeof chunk);

    if (got <= 0)
        return got < 0 && errno == EINTR;
    if (capture->text.size > capture->limit + capture->limit / 2)
        drop_middle(capture);
    text_append(&capture->text, chunk, got);
    return true;
}

static struct bytes captured(struct capture *capture)
{
    static const char mark[] = "\n[...]\n";

    if (capture->text.size > capture->limit)
        drop_middle(capture);
    if (capture->cut && capture->limit > 4 * sizeof mark)
        memcpy(capture->text.data + capture->limit / 2 - strlen(mark), mark,
               sizeof mark - 1);
    return text_bytes(&capture->text);
}

/* False once the command has, or wants, no more. */
static bool feed_more(struct bytes *input, int fd)
{
    if (!input->size)
        return false;

    void (*before)(int) = signal(SIGPIPE, SIG_IGN);
    ssize_t put = write(fd, input->data, input->size);
    bool again = errno == EAGAIN || errno == EINTR;

    signal(SIGPIPE, before);
    if (put < 0)
        return again;
    input->data += put;
    input->size -= put;
    return input->size > 0;
}

/* False if the command need not be waited for. */
static bool pump(const struct command *command, struct child *child,
                 struct capture *captures)
{
    struct pollfd fds[PIPES] = {{child->in, POLLOUT, 0},
                                {child->out, POLLIN, 0},
                                {child->err, POLLIN, 0},
                                {child->report, POLLIN, 0}};
    struct bytes input = command->input;
    double end = command->timeout_s > 0 ? clock_ms() + command->timeout_s * 1e3
                                        : INFINITY;

    fcntl(child->in, F_SETFL, O_NONBLOCK);
    while (fds[OUT].fd >= 0 || fds[ERR].fd >= 0 || fds[REPORT].fd >= 0) {
        double left = end - clock_ms();

        if (left <= 0)
            break;
        if (poll(fds, PIPES, (int)fmin(ceil(left), 1e9)) <= 0)
            continue;
        if (fds[IN].revents && !feed_more(&input, child->in)) {
            close(child->in);
            child->in = fds[IN].fd = -1;
        }
        for (int i = OUT; i <= ERR; i++)
            if (fds[i].revents && !capture_more(&captures[i - OUT], fds[i].fd))
                fds[i].fd = -1;
        if (command->ends_with_output && fds[OUT].fd < 0 &&
            captures[0].text.size)
            return false;
        if (fds[REPORT].revents) {
            fds[REPORT].fd = -1;
            end = clock_ms() + 1e3; /* only what the pipes hold is left */
        }
    }
    return true;
}

bool process_run(struct arena *arena, const struct command *command,
                 struct process_result *result, struct error *err)
{
    size_t limit =
        command->output_limit ? command->output_limit : PROCESS_OUTPUT_LIMIT;
    struct capture captures[2] = {{{.arena = arena}, limit, false},
                                  {{.arena = arena}, limit, false}};
    struct child child;

    if (!child_start(command, &child, err))
        return false;
    *result = (struct process_result){.end = PROCESS_EXITED};
    if (pump(command, &child, captures))
        child_stop(&child, 0, result);
    else
        child_leave(&child);
    result->out = captured(&captures[0]);
    result->err = captured(&captures[1]);
    return true;
}

bool process_succeeded(const struct process_result *result)
{
    return result->end == PROCESS_EXITED && result->code == 0;
}

const char *process_describe(struct arena *arena,
                             const struct process_result *result)
{
    static const char *const names[] = {
        [SIGABRT] = "SIGABRT", [SIGALRM] = "SIGALRM", [SIGBUS] = "SIGBUS",
        [SIGFPE] = "SIGFPE",   [SIGHUP] = "SIGHUP",   [SIGILL] = "SIGILL",
        [SIGINT] = "SIGINT",   [SIGKILL] = "SIGKILL", [SIGPIPE] = "SIGPIPE",
        [SIGSEGV] = "SIGSEGV", [SIGSYS] = "SIGSYS",   [SIGTERM] = "SIGTERM",
        [SIGTRAP] = "SIGTRAP", [SIGXCPU] = "SIGXCPU", [SIGXFSZ] = "SIGXFSZ",
    };
    int code = result->code;

    if (result->end == PROCESS_TIMED_OUT)
        return "ran out of time";
    if (result->end == PROCESS_EXITED)
        return arena_printf(arena, "exited with status %d", code);
    if ((size_t)code < COUNT(names) && names[code])
        return arena_printf(arena, "died of %s (%s)", names[code],
                            strsignal(code));
    return arena_printf(arena, "died of signal %d", code);
}

static bool mentions(struct bytes output, const char *phrase)
{
    return output.size &&
           memmem(output.data, output.size, phrase, strlen(phrase));
}

bool process_hit_by_machine(const struct process_result *result)
{
    static const char *const phrases[] = {
        "No space left on device",
        "Disk quota exceeded",
        "File too large",
        "File size limit exceeded",
        "Cannot allocate memory",
        "out of memory allocating",
        "Killed signal terminated program",
        "Terminated signal terminated program",
        "unable to execute command: Killed",
        "terminated with signal 9",
        "Text file busy",
    };
    int code = result->code;

    if (result->end == PROCESS_TIMED_OUT || process_succeeded(result))
        return false;
    /* A shell reports its command's signal as 128 and more. */
    if (result->end == PROCESS_EXITED)
        code -= 128;
    if (code == SIGKILL || code == SIGTERM || code == SIGINT ||
        code == SIGHUP || code == SIGXFSZ)
        return true;
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (mentions(result->out, phrases[i]) ||
            mentions(result->err, phrases[i]))
            return true;
    return false;
}
