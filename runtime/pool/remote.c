#include "runtime/pool/remote.h"

#include "core/base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ALLOCATIONS = 1024,
    DEFAULT_IDLE_S = 120,
};

/* Cuts `text` at `mark`, which is NULL or in it, and gives what followed. */
static char *cut(char *mark)
{
    if (!mark)
        return NULL;
    *mark = '\0';
    return mark + 1;
}

static const char *percent_decode(struct arena *arena, const char *text)
{
    struct text out = {.arena = arena};

    for (; *text; text++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) &&
            isxdigit((unsigned char)text[2])) {
            const char digits[] = {text[1], text[2], '\0'};

            text_char(&out, (char)strtol(digits, NULL, 16));
            text += 2;
        } else {
            text_char(&out, *text);
        }
    }
    return text_string(&out);
}

static bool read_whole(const char *name, const char *value, long low, long high,
                       long *number, struct error *err)
{
    char *end = NULL;

    if (value && *value)
        *number = strtol(value, &end, 10);
    if (!end || *end || *number < low || *number > high)
        return error_input(err, "'%s' must be a whole number from %ld to %ld",
                           name, low, high);
    return true;
}

static bool read_slurm_option(struct arena *arena, const char *name,
                              const char *value, struct remote *remote,
                              struct error *err)
{
    long number;

    if (strcmp(name, "count") == 0 || strcmp(name, "worker") == 0) {
        if (!read_whole(name, value, 1, MAX_ALLOCATIONS, &number, err))
            return false;
        if (strcmp(name, "count") == 0)
            remote->count = (size_t)number;
    } else if (strcmp(name, "idle") == 0) {
        if (!read_whole(name, value, 0, 1000000, &number, err))
            return false;
        remote->idle_s = (double)number;
    } else {
        strings_add(arena, &remote->arguments,
                    value ? arena_printf(arena, "--%s=%s", name, value)
                          : arena_printf(arena, "--%s", name));
    }
    return true;
}

static bool read_ssh_option(struct arena *arena, const char *name,
                            const char *value, struct remote *remote,
                            struct error *err)
{
    bool is_config = strcmp(name, "config") == 0;

    if (!value)
        return error_input(err, "the ssh option '%s' needs a value", name);
    strings_add(arena, &remote->arguments, is_config ? "-F" : "-o");
    strings_add(arena, &remote->arguments,
                is_config ? value : arena_printf(arena, "%s=%s", name, value));
    return true;
}

static bool read_option(struct arena *arena, const char *option,
                        struct remote *remote, struct error *err)
{
    char *name = arena_strdup(arena, option);
    const char *value = cut(strchr(name, '='));

    if (!isalpha((unsigned char)*name))
        return error_input(err, "'%s' is no option: write NAME=VALUE", option);
    if (strcmp(name, "count") != 0)
        strings_add(arena, &remote->options, option);
    if (value)
        value = percent_decode(arena, value);
    if (strcmp(name, "run") == 0) {
        remote->program = value;
        return (value && *value) ||
               error_input(err, "'run' must be the path of ctuner-run there");
    }
    return remote->is_slurm ? read_slurm_option(arena, name, value, remote, err)
                            : read_ssh_option(arena, name, value, remote, err);
}

static bool read_remote(struct arena *arena, const char *uri,
                        struct remote *remote, struct error *err)
{
    char *place = arena_strdup(arena, strstr(uri, "://") + strlen("://"));
    const char *kind = cut(strchr(place, '#'));
    char *query = cut(strchr(place, '?'));
    const char *device = cut(strchr(place, '/'));

    remote->place = place;
    remote->device = device ? device : "";
    if (kind && !*remote->device)
        return error_input(err, "a device of a named kind needs a name");
    if (kind)
        remote->device = arena_printf(arena, "%s#%s", remote->device, kind);
    if (!remote->is_slurm && !*place)
        return error_input(err, "there is no host: write ssh://HOST/DEVICE");
    while (query) {
        char *rest = cut(strchr(query, '&'));

        if (*query && !read_option(arena, query, remote, err))
            return false;
        query = rest;
    }
    return true;
}

bool remote_parse(struct arena *arena, const char *uri, struct remote *remote,
                  struct error *err)
{
    struct error why;

    *remote = (struct remote){.is_slurm = starts_with(uri, "slurm://")};
    remote->count = 1;
    remote->idle_s = remote->is_slurm ? DEFAULT_IDLE_S : 0;
    return read_remote(arena, uri, remote, &why) ||
           error_input(err, "device '%s': %s", uri, why.text);
}

const char *remote_uri(struct arena *arena, const struct remote *remote,
                       const char *device, size_t index)
{
    struct text uri = {.arena = arena};
    int name_size = (int)strcspn(device, "#");
    char mark = '?';

    text_printf(&uri, "%s://%s/%.*s", remote->is_slurm ? "slurm" : "ssh",
                remote->place, name_size, device);
    for (size_t i = 0; i < remote->options.count; i++, mark = '&')
        text_printf(&uri, "%c%s", mark, remote->options.items[i]);
    if (remote->count > 1)
        text_printf(&uri, "%cworker=%zu", mark, index + 1);
    text_add(&uri, device + name_size);
    return text_string(&uri);
}

/* A line for sh. Unless told, it takes the program at our own path, which is
 * surely our version on a shared disk, or else the one on the PATH. */
static const char *relay_line(struct arena *arena, const struct remote *remote,
                              const char *backend)
{
    struct text line = {.arena = arena};

    text_add(&line, "run=");
    text_shell_word(&line, remote->program
                               ? remote->program
                               : path_of_sibling(arena, "ctuner-run"));
    if (!remote->program)
        text_add(&line, "; test -x \"$run\" || run=ctuner-run");
    text_add(&line, "; exec \"$run\" relay ");
    text_shell_word(&line, backend);
    text_char(&line, ' ');
    text_shell_word(&line, remote->device);
    return text_string(&line);
}

static void add_all(struct arena *arena, struct strings *list,
                    const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strings_add(arena, list, words[i]);
}

/* Of two equal options, srun takes the last. */
static void add_srun(struct arena *arena, const struct remote *remote,
                     const char *line, struct strings *argv)
{
    static const char *const start[] = {"srun",         "--nodes=1",
                                        "--ntasks=1",   "--unbuffered",
                                        "--chdir=/tmp", "--job-name=ctuner"};
    const char *const end[] = {"/bin/sh", "-c", line};

    add_all(arena, argv, start, COUNT(start));
    if (*remote->place)
        strings_add(arena, argv,
                    arena_printf(arena, "--partition=%s",
                                 percent_decode(arena, remote->place)));
    add_all(arena, argv, remote->arguments.items, remote->arguments.count);
    add_all(arena, argv, end, COUNT(end));
}

/* Of two equal options, ssh takes the first. */
static void add_ssh(struct arena *arena, const struct remote *remote,
                    const char *line, struct strings *argv)
{
    struct text command = {.arena = arena};

    /* The login shell may not be sh. */
    text_add(&command, "exec /bin/sh -c ");
    text_shell_word(&command, line);
    const char *const end[] = {"-T",
                               "-oBatchMode=yes",
                               "-oConnectTimeout=30",
                               "-oServerAliveInterval=15",
                               "--",
                               arena_printf(arena, "ssh://%s", remote->place),
                               text_string(&command)};

    strings_add(arena, argv, "ssh");
    add_all(arena, argv, remote->arguments.items, remote->arguments.count);
    add_all(arena, argv, end, COUNT(end));
}

const char *const *remote_argv(struct arena *arena, const struct remote *remote,
                               const char *backend)
{
    const char *line = relay_line(arena, remote, backend);
    struct strings argv = {0};

    if (remote->is_slurm)
        add_srun(arena, remote, line, &argv);
    else
        add_ssh(arena, remote, line, &argv);
    return argv.items;
}
