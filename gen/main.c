/* ctuner-gen: plans the work, and writes the manifest. */
#include "backends/backends.h"
#include "core/base/assets.h"
#include "core/base/clock.h"
#include "gen/manifest.h"
#include "gen/plan.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What build.ninja runs first. ninja runs it again after a reload, and then the
 * plan must stand, even if another run has added to the store meanwhile. */
static bool refresh(struct arena *arena, const char *folder, const char *loaded,
                    struct error *err)
{
    process_follow_ninja();

    struct process_id ninja = process_identify(getppid());
    struct process_id owner = run_owner(folder);
    struct request request;
    struct run *run = NEW(arena, struct run, 1);

    if (owner.pid == ninja.pid && owner.started == ninja.started)
        return true;
    return run_claim(folder, ninja, err) &&
           request_load(arena, folder, &request, err) &&
           run_read(arena, folder, &request, backends, run, err) &&
           plan_write(run, loaded, err);
}

static bool prepare_folder(struct run *run, struct error *err)
{
    struct arena *arena = run->arena;
    const char *folder = run->options.build_folder;

    folder = folder ? folder : ".";
    if (!manifest_may_write(arena, folder, err) ||
        !folder_make(path_join(arena, folder, RUN_FOLDER), err))
        return false;
    run->folder = path_real(arena, folder);
    if (!run->folder)
        return error_system(err, "cannot use '%s'", folder);
    return run_claim(run->folder, process_identify(getpid()), err);
}

static bool generate(struct arena *arena, const char *here,
                     const char *const *argv, struct error *err)
{
    struct request request = {.working_folder = here,
                              .cache_variable = getenv("CTUNER_CACHE")};
    struct run *run = NEW(arena, struct run, 1);
    struct options options;

    if (request.cache_variable && !*request.cache_variable)
        request.cache_variable = NULL;
    if (!options_parse(arena, argv, here, backends, &options, err))
        return false;
    if (options.help || options.version) {
        fputs(options.help ? asset("gen/assets/help.txt").data
                           : "ctuner-gen " CTUNER_VERSION "\n",
              stdout);
        return true;
    }
    for (; *argv; argv++)
        strings_add(arena, &request.argv, *argv);
    if (options.remeasure)
        request.epoch = (int64_t)(clock_date_s() * 1e3);
    if (!run_read(arena, NULL, &request, backends, run, err))
        return false;
    if (options.count)
        return plan_count(run, err);
    return prepare_folder(run, err) && plan_write(run, NULL, err);
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};
    const char *here = path_real(&arena, ".");
    bool ok;

    signal(SIGXFSZ, SIG_IGN);
    if (!here)
        ok = error_system(&err, "cannot find the working folder");
    else if (argc == 3 && strcmp(argv[1], "--refresh") == 0)
        ok = refresh(&arena, here, argv[2], &err);
    else
        ok = generate(&arena, here, (const char *const *)argv + (argc > 0),
                      &err);
    arena_free(&arena);
    return ok ? 0 : error_report("ctuner-gen", &err);
}
