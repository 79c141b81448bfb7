/* ctuner status. */
#include "core/base/clock.h"
#include "core/base/flags.h"
#include "report/commands.h"
#include "report/status/print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PROBLEMS_SHOWN = 12,
    /* A look takes the processor from timings, so pauses are so much longer. */
    PAUSE_PER_LOOK = 50,
};

static const double LONGEST_INTERVAL_S = 3600;

struct watcher {
    const char *folder;
    bool json, watch, all;
    double interval_s;
    bool redraws;
    size_t lines_drawn;
    struct key last_told;
};

static bool can_redraw(void)
{
    const char *term = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(term && strcmp(term, "dumb") == 0);
}

/* Keeps colour codes, and `columns` characters. */
static void add_clipped(struct text *out, const char *line, size_t columns)
{
    for (size_t used = 0; *line != '\n';) {
        size_t size = *line == '\033' ? strcspn(line, "m") + 1
                                      : (size_t)fmax(utf8_length(line), 1);

        if (*line == '\033' || used++ < columns)
            text_append(out, line, size);
        line += size;
    }
    text_add(out, "\033[K\n");
}

/* Writes over the frame before. One that wrapped or scrolled could not be
 * written over in its turn, so all but the last are clipped. */
static struct bytes redrawn(struct watcher *watcher, const struct text *frame,
                            bool is_last)
{
    struct text out = {.arena = frame->arena};
    struct winsize size = {0};

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 2 ||
        size.ws_col < 2)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    if (watcher->lines_drawn)
        text_printf(&out, "\033[%zuA\r", watcher->lines_drawn);
    watcher->lines_drawn = 0;
    for (const char *line = frame->data;
         *line && (is_last || watcher->lines_drawn + 1 < size.ws_row);
         line = strchr(line, '\n') + 1) {
        add_clipped(&out, line, is_last ? SIZE_MAX : size.ws_col - 1U);
        watcher->lines_drawn++;
    }
    text_add(&out, "\033[J");
    return text_bytes(&out);
}

static bool has_news(struct watcher *watcher, const struct progress *progress)
{
    const size_t facts[] = {progress->phase, progress->counts.done,
                            progress->results.work.compiled};
    struct key before = watcher->last_told;

    watcher->last_told = key_of(facts, sizeof facts);
    return !key_equal(before, watcher->last_told);
}

static bool show(struct watcher *watcher, struct arena *arena,
                 const struct progress *progress, bool is_last,
                 struct error *err)
{
    struct text out = {.arena = arena};
    struct page page = {.arena = arena, .out = &out, .kind = terminal_kind()};
    struct json_writer json = {.out = &out,
                               .pretty_depth = watcher->watch ? 0 : 2};

    if (!has_news(watcher, progress) && !watcher->redraws && !is_last)
        return true;
    if (watcher->json)
        progress_print_json(&json, progress);
    else if (is_last || watcher->redraws)
        progress_print(&page, progress,
                       watcher->all ? SIZE_MAX : PROBLEMS_SHOWN);
    else
        progress_print_line(&page, progress);
    return file_output(NULL,
                       watcher->redraws ? redrawn(watcher, &out, is_last)
                                        : text_bytes(&out),
                       err);
}

static bool follow(struct watcher *watcher, struct error *err)
{
    for (;;) {
        struct arena arena = {0};
        struct progress progress;
        double start_ms = clock_ms();
        bool ok = progress_look(&arena, watcher->folder, &progress, err);
        bool is_last = !ok || !watcher->watch ||
                       progress.phase == RUN_FINISHED ||
                       progress.phase == RUN_INTERRUPTED;

        ok = ok && show(watcher, &arena, &progress, is_last, err);
        arena_free(&arena);
        if (!ok || is_last)
            return ok;
        sleep_ms(
            isnan(watcher->interval_s)
                ? fmax(1e3, PAUSE_PER_LOOK * fmin(clock_ms() - start_ms, 600))
                : 1e3 * watcher->interval_s);
    }
}

bool status_command(struct arena *arena, const char *const *argv,
                    struct error *err)
{
    struct watcher watcher = {.folder = ".", .interval_s = NAN};
    const struct flag flags[] = {
        {"-B", .text = &watcher.folder},
        {"--json", .on = &watcher.json},
        {"--watch", .on = &watcher.watch},
        {"--interval", .number = &watcher.interval_s},
        {"--all", .on = &watcher.all},
        {0},
    };
    struct operands operands;

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    if (operands.words.count || operands.rest.count)
        return error_input(err, "name the build folder with -B");
    if (watcher.interval_s <= 0 || watcher.interval_s > LONGEST_INTERVAL_S)
        return error_input(err, "--interval takes seconds, over 0 and up to %g",
                           LONGEST_INTERVAL_S);
    watcher.redraws = watcher.watch && !watcher.json && can_redraw();
    return follow(&watcher, err);
}
