/* ctuner: all that people do before and after a run. */
#include "core/base/assets.h"
#include "report/commands.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    command_fn *run;
} commands[] = {
    {"init", init_command},       {"import", import_command},
    {"try", try_command},         {"export", export_command},
    {"cover", cover_command},     {"audit", audit_command},
    {"report", report_command},   {"simulate", simulate_command},
    {"devices", devices_command}, {"cache", cache_command},
    {"status", status_command},   {"explain", explain_command},
    {"compare", compare_command},
};

static const char *help_of(struct arena *arena, const char *name)
{
    return asset(arena_printf(arena, "report/assets/help/%s.txt", name)).data;
}

static void print_usage(struct arena *arena, FILE *out)
{
    fputs("usage: ctuner COMMAND [OPTIONS]\n\n", out);
    for (size_t i = 0; i < COUNT(commands); i++) {
        const char *help = help_of(arena, commands[i].name);

        fprintf(out, "  %-9s %.*s\n", commands[i].name,
                (int)strcspn(help, "\n"), help);
    }
    fputs(help_of(arena, "ctuner"), out);
}

static bool asks_for_help(const char *const *argv)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0)
            return true;
    return false;
}

static bool unknown_command(const char *word, struct error *err)
{
    const char *names[COUNT(commands)];

    for (size_t i = 0; i < COUNT(commands); i++)
        names[i] = commands[i].name;

    const char *nearest = nearest_word(word, names, COUNT(commands));
    if (nearest)
        return error_input(err, "unknown command '%s'; did you mean '%s'?",
                           word, nearest);
    return error_input(err, "unknown command '%s'; see ctuner --help", word);
}

static bool dispatch(struct arena *arena, const char *const *argv,
                     struct error *err)
{
    bool help = asks_for_help(argv);

    if (!*argv) {
        print_usage(arena, stderr);
        return error_input(err, "%s", "");
    }
    if (strcmp(*argv, "--version") == 0)
        return puts("ctuner " CTUNER_VERSION) >= 0;
    if (strcmp(*argv, "help") == 0) {
        help = true;
        argv++;
    }
    if (help && (!*argv || **argv == '-')) {
        print_usage(arena, stdout);
        return true;
    }
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(*argv, commands[i].name) != 0)
            continue;
        if (!help)
            return commands[i].run(arena, argv + 1, err);
        fputs(help_of(arena, *argv), stdout);
        return true;
    }
    return unknown_command(*argv, err);
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};
    bool ok = dispatch(&arena, (const char *const *)argv + (argc > 0), &err);

    if (ok && fflush(stdout) != 0)
        ok = error_system(&err, "cannot write the output");
    arena_free(&arena);
    return ok ? 0 : error_report("ctuner", &err);
}
