/* ctuner-run: what edges run. People use ctuner-gen, ninja and ctuner. */
#include "runtime/edge.h"
#include "runtime/pool/keeper.h"
#include "runtime/pool/relay.h"
#include "runtime/probe.h"
#include "runtime/server.h"
#include "runtime/try/try.h"
#include "runtime/worker/worker.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    verb_fn *run;
} verbs[] = {
    {"compile", compile_main}, {"time", time_main},
    {"start", start_main},     {"recheck", recheck_main},
    {"race", race_main},       {"propose", propose_main},
    {"collect", collect_main}, {"worker", worker_main},
    {"keep", keep_main},       {"relay", relay_main},
    {"probe", probe_main},     {"try", try_main},
    {"launch", launch_main},   {"serve", serve_main},
};

static bool dispatch(struct arena *arena, const char *const *argv,
                     struct error *err)
{
    if (*argv && strcmp(*argv, "--version") == 0)
        return puts("ctuner-run " CTUNER_VERSION) >= 0;
    for (size_t i = 0; *argv && i < COUNT(verbs); i++)
        if (strcmp(*argv, verbs[i].name) == 0)
            return verbs[i].run(arena, argv + 1, err);
    return error_input(err, "this program is for ninja to run; see ctuner-gen "
                            "--help and ctuner --help");
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};

    /* A lost worker and a full disk are errors to report, not deaths. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    bool ok = dispatch(&arena, (const char *const *)argv + (argc > 0), &err);
    arena_free(&arena);
    return ok ? 0 : error_report("ctuner", &err);
}
