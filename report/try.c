/* `ctuner try` needs a device, so ctuner-run does the work. */
#include "core/base/file.h"
#include "report/commands.h"

#include <unistd.h>

bool try_command(struct arena *arena, const char *const *argv,
                 struct error *err)
{
    const char *runner = path_of_sibling(arena, "ctuner-run");
    struct strings words = {0};

    strings_add(arena, &words, runner);
    strings_add(arena, &words, "try");
    for (; *argv; argv++)
        strings_add(arena, &words, *argv);
    execv(runner, (char *const *)words.items);
    return error_system(err, "cannot run '%s'", runner);
}
