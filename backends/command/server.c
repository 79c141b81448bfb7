#include "backends/command/server.h"

#include "backends/command/judge.h"
#include "core/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LOG_LIMIT = 8192,
    START_LOOK_MS = 20,
};

static const double grace_s = 1;

static void add_members(struct json_writer *json, const cJSON *object)
{
    const cJSON *member;

    cJSON_ArrayForEach (member, object)
        json_node(json, member->string, member);
}

const char *request_line(struct arena *arena, const struct script *script,
                         const char *const texts[MARK_COUNT], bool verify)
{
    static const enum mark told[] = {MARK_DEVICE, MARK_OUTPUT, MARK_ARTIFACT,
                                     MARK_SOURCE};
    const cJSON *config = json_parse(arena, bytes_of(script->config));
    const cJSON *problem = json_parse(arena, bytes_of(script->problem));
    struct text rest = {.arena = arena}, out = {.arena = arena};
    struct json_writer json = {.out = &rest};
    const cJSON *member;

    json_object(&json, NULL);
    json_raw(&json, "config", script->config);
    json_raw(&json, "problem", script->problem);
    json_bool(&json, "verify", verify);
    for (size_t i = 0; i < COUNT(told); i++)
        if (texts[told[i]])
            json_string(&json, marks[told[i]].name, texts[told[i]]);
    json_end_object(&json);
    const cJSON *ours = json_parse(arena, text_bytes(&rest));

    json = (struct json_writer){.out = &out};
    json_object(&json, NULL);
    add_members(&json, config);
    add_members(&json, problem);
    cJSON_ArrayForEach (member, ours)
        if (!json_get(config, member->string) &&
            !json_get(problem, member->string))
            json_node(&json, member->string, member);
    json_end_object(&json);
    return text_string(&out);
}

static void stop(struct server *server, double wait_s,
                 struct process_result *result)
{
    if (key_is_zero(server->name))
        return;
    close(server->child.in);
    server->child.in = -1;
    child_stop(&server->child, wait_s, result);
    *server = (struct server){0};
}

void servers_stop(struct server_list *servers)
{
    for (size_t i = 0; i < MAX_SERVERS; i++)
        stop(&servers->items[i], grace_s, NULL);
}

static struct key name_of(struct arena *arena, const struct command *command)
{
    struct hasher hasher = hasher_start(arena, "server 1");

    hash_text(&hasher, "folder", command->folder);
    for (size_t i = 0; command->argv[i]; i++)
        hash_text(&hasher, "argument", command->argv[i]);
    for (size_t i = 0; command->env && command->env[i]; i++)
        hash_text(&hasher, "env", command->env[i]);
    return hasher_key(&hasher);
}

/* The one of that name if it still runs; else the place for it, emptied. */
static struct server *find(struct server_list *servers, struct key name)
{
    struct server *oldest = servers->items;

    for (size_t i = 0; i < MAX_SERVERS; i++) {
        struct server *server = &servers->items[i];
        struct pollfd end = {.fd = server->child.report, .events = POLLIN};

        if (key_equal(server->name, name)) {
            if (poll(&end, 1, 0) > 0)
                stop(server, 0, NULL);
            return server;
        }
        if (server->used_ms < oldest->used_ms)
            oldest = server;
    }
    stop(oldest, grace_s, NULL);
    return oldest;
}

/* One request, and what has come back so far. */
struct exchange {
    struct arena *arena;
    struct child *child;
    struct bytes unsent;
    struct text line, log;
    bool is_answered, has_ended;
};

static void add_log(struct text *log, const char *data, size_t size)
{
    if (log->size > LOG_LIMIT) {
        memmove(log->data, log->data + log->size - LOG_LIMIT / 2,
                LOG_LIMIT / 2);
        log->size = LOG_LIMIT / 2;
    }
    text_append(log, data, size < LOG_LIMIT ? size : LOG_LIMIT);
}

static void end_line(struct exchange *exchange)
{
    struct text *line = &exchange->line;
    const char *start = text_string(line) + strspn(text_string(line), " \t");
    struct arena scratch = {0};

    exchange->is_answered =
        *start == '{' && json_parse(&scratch, text_bytes(line));
    arena_free(&scratch);
    if (exchange->is_answered)
        return;
    add_log(&exchange->log, line->data, line->size);
    text_clear(line);
}

static void hear_output(struct exchange *exchange)
{
    char heard[4096];
    ssize_t got = read(exchange->child->out, heard, sizeof heard);

    exchange->has_ended = got == 0;
    for (ssize_t i = 0; i < got && !exchange->is_answered; i++) {
        if (exchange->line.size < PROCESS_OUTPUT_LIMIT)
            text_char(&exchange->line, heard[i]);
        if (heard[i] == '\n')
            end_line(exchange);
    }
}

static void hear_errors(struct exchange *exchange)
{
    char heard[1 << 16];
    ssize_t got = read(exchange->child->err, heard, sizeof heard);
    ssize_t skipped = got > LOG_LIMIT ? got - LOG_LIMIT : 0;

    if (got > 0)
        add_log(&exchange->log, heard + skipped, (size_t)(got - skipped));
    if (got == 0) {
        close(exchange->child->err);
        exchange->child->err = -1;
    }
}

static void say_more(struct exchange *exchange)
{
    struct bytes *unsent = &exchange->unsent;
    void (*before)(int) = signal(SIGPIPE, SIG_IGN);
    ssize_t sent = write(exchange->child->in, unsent->data, unsent->size);

    if (sent < 0)
        sent = errno == EPIPE ? (ssize_t)unsent->size : 0;
    signal(SIGPIPE, before);
    *unsent = (struct bytes){unsent->data + sent, unsent->size - (size_t)sent};
}

static void await_event(struct exchange *exchange, double limit_ms)
{
    const struct child *child = exchange->child;
    struct pollfd watch[] = {
        {.fd = exchange->unsent.size > 0 ? child->in : -1, .events = POLLOUT},
        {.fd = child->err, .events = POLLIN},
        {.fd = child->out, .events = POLLIN},
    };

    poll(watch, COUNT(watch), (int)ceil(fmin(limit_ms, 1e6)));
    if (watch[0].revents)
        say_more(exchange);
    if (watch[1].revents)
        hear_errors(exchange);
    if (watch[2].revents)
        hear_output(exchange);
}

static bool has_read_request(const struct exchange *exchange)
{
    int unread = 0;

    ioctl(exchange->child->in, FIONREAD, &unread);
    return exchange->unsent.size == 0 && unread == 0;
}

/* Until it answers or ends, or if `is_starting` reads its line. False if the
 * time ran out. */
static bool converse(struct exchange *exchange, bool is_starting,
                     double timeout_s)
{
    double deadline_ms =
        timeout_s > 0 ? clock_ms() + timeout_s * 1000 : INFINITY;

    while (!exchange->is_answered && !exchange->has_ended &&
           !(is_starting && has_read_request(exchange))) {
        double left_ms = deadline_ms - clock_ms();

        if (left_ms <= 0)
            return false;
        await_event(exchange,
                    is_starting ? fmin(left_ms, START_LOOK_MS) : left_ms);
    }
    return true;
}

/* The answer may name a failure. */
static void read_answer(struct arena *arena,
                        const struct process_result *result,
                        struct verdict *verdict)
{
    const cJSON *answer = json_parse(arena, result->out);
    const char *status = json_get_string(answer, "status", NULL);
    const char *why = json_get_string(answer, "error", "");
    struct process_result log = {.err = result->err};
    enum status named = STATUS_OK;

    if (status && (!status_parse(status, &named) || named == STATUS_TIMEOUT ||
                   named == STATUS_NOT_MEASURED))
        named = *why ? STATUS_RUN_FAILED : STATUS_OK;
    if (named == STATUS_OK && !*why)
        return;
    verdict->status = named == STATUS_OK ? STATUS_RUN_FAILED : named;
    verdict->detail = with_log(arena, *why ? why : "'run' says so", &log);
}

static bool judge_silence(struct exchange *exchange, struct server *server,
                          const struct command *command,
                          struct verdict *verdict, struct error *err)
{
    struct process_result result = {.end = PROCESS_TIMED_OUT};
    struct pollfd more = {.fd = server->child.err, .events = POLLIN};

    if (poll(&more, 1, 0) > 0)
        hear_errors(exchange);
    stop(server, exchange->has_ended ? grace_s : 0,
         exchange->has_ended ? &result : NULL);
    result.err = text_bytes(&exchange->log);
    result.out = text_bytes(&exchange->line);
    if (process_succeeded(&result))
        *verdict = (struct verdict){STATUS_RUN_FAILED,
                                    with_log(exchange->arena,
                                             "'run' ended without an answer",
                                             &result)};
    return judge(exchange->arena, command, &result, STATUS_RUN_FAILED, verdict,
                 err);
}

bool servers_ask(struct arena *arena, struct server_list *servers,
                 const struct command *command, double start_timeout_s,
                 struct process_result *result, struct verdict *verdict,
                 struct error *err)
{
    struct key name = name_of(arena, command);
    struct server *server = find(servers, name);
    struct exchange exchange = {arena, &server->child, command->input,
                                .line.arena = arena, .log.arena = arena};

    if (key_is_zero(server->name)) {
        struct command starting = *command;

        if (!child_start(command, &server->child, err))
            return false;
        server->name = name;
        fcntl(server->child.in, F_SETFL, O_NONBLOCK);
        starting.timeout_s = fmax(start_timeout_s, command->timeout_s);
        if (!converse(&exchange, true, starting.timeout_s))
            return judge_silence(&exchange, server, &starting, verdict, err);
    }
    server->used_ms = clock_ms();
    converse(&exchange, false, command->timeout_s);
    if (!exchange.is_answered)
        return judge_silence(&exchange, server, command, verdict, err);
    *result = (struct process_result){.wall_ms = clock_ms() - server->used_ms,
                                      .out = text_bytes(&exchange.line),
                                      .err = text_bytes(&exchange.log)};
    read_answer(arena, result, verdict);
    return true;
}
