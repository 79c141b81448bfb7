/* Counts the compiles and timings of a run by their reasons. */
#include "core/run/trail.h"
#include "report/explain/explain.h"
#include "report/explain/reasons.h"
#include "report/operands.h"
#include "report/plural.h"

#include <string.h>

enum step {
    STEP_COMPILE,
    STEP_TIMING,
    STEP_KINDS,
};

enum {
    REASONS_SHOWN = 20
};

struct reason {
    const char *text;
    size_t steps[STEP_KINDS];
    const struct job *job; /* with `config`, the first that it applies to */
    const struct value *config;
};

struct account {
    struct arena *arena;
    struct inquiry inquiry;
    struct map by_text, counted;
    struct reason **reasons;
    size_t nreasons;
    size_t steps[STEP_KINDS], races;
    bool has_later_stages; /* whose work is not known yet */
    bool is_outdated;      /* the store no longer shows what that ninja did */
};

static void add_steps(struct account *account, enum step step, size_t count,
                      const char *why, const struct value *config)
{
    struct key key = key_of(why, strlen(why));
    struct reason *reason = map_get(&account->by_text, key);

    if (!reason) {
        reason = NEW(account->arena, struct reason, 1);
        *reason = (struct reason){.text = arena_strdup(account->arena, why),
                                  .job = account->inquiry.subject->job,
                                  .config = config};
        map_put(&account->by_text, key, reason);
        PUSH(account->arena, account->reasons, account->nreasons) = reason;
    }
    reason->steps[step] += count;
    account->steps[step] += count;
    arena_reset(account->inquiry.arena);
}

/* Twins, and problems that share a compile, count once. */
static bool is_first(struct account *account, struct key step)
{
    bool first = key_is_zero(step) || !map_get(&account->counted, step);

    map_put(&account->counted, step, account);
    return first;
}

static void add_candidate(struct account *account, const struct candidate *it)
{
    const struct inquiry *inquiry = &account->inquiry;
    const struct job *job = inquiry->subject->job;
    bool compiled = !it->binary.known;
    bool timed = candidate_is_pending(it) && !job->stage->compile_only;

    if (inquiry->done) {
        const struct map *done = &inquiry->done->by_key;

        compiled =
            !key_is_zero(it->binary.recipe) && map_get(done, it->binary.recipe);
        timed = map_get(done,
                        it->timed ? it->key : failed_run_key(job, it->config));
        account->is_outdated |= compiled && !it->binary.known;
    }
    if (compiled && is_first(account, it->binary.recipe))
        add_steps(account, STEP_COMPILE, 1, why_compiled(inquiry, it),
                  it->config);
    if (timed && is_first(account, it->key))
        add_steps(account, STEP_TIMING, 1, why_timed(inquiry, it), it->config);
}

static void add_job(struct account *account, const struct surveyed *subject)
{
    const struct course *course = &subject->course;
    const struct job *job = subject->job;
    struct inquiry *inquiry = &account->inquiry;

    inquiry->subject = subject;
    if (!inquiry->done && course_is_over(job, course))
        return;
    for (size_t i = 0; i < course->ncandidates; i++)
        add_candidate(account, &course->candidates[i]);
    if (inquiry->done)
        return;
    account->races += !course->raced && !job->stage->compile_only;

    size_t open = course->all_proposed ? 0 : job->budget - course->ncandidates;
    if (open && job->track->candidates.compiles)
        add_steps(account, STEP_COMPILE, open, why_searched(inquiry), NULL);
    if (open)
        add_steps(account, STEP_TIMING, open, why_searched(inquiry), NULL);
}

/* `done` is NULL for work that is yet to come. */
static struct account *take_account(const struct survey *survey,
                                    const struct events *done,
                                    const char *earlier_trail)
{
    struct arena *arena = survey->run.arena, scratch = {0};
    struct account *account = NEW(arena, struct account, 1);
    const char *folder = survey->run.folder;
    const struct stage_result *last = results_last(&survey->results);
    struct error ignored;

    *account = (struct account){.arena = arena,
                                .inquiry = {.arena = &scratch, .done = done},
                                .by_text = {.arena = arena},
                                .counted = {.arena = arena}};
    if (done ? done->by_key.count : !survey->results.complete) {
        account->inquiry.earlier =
            survey_saved(arena, folder, earlier_trail, &ignored);
        account->inquiry.earlier_has_ended =
            trail_has_ended(arena, folder, earlier_trail);
    }
    for (size_t i = 0; i < survey->njobs; i++)
        add_job(account, &survey->jobs[i]);
    for (size_t i = 0; i < last->nproblems; i++)
        account->has_later_stages |=
            last->problems[i].skipped &&
            strcmp(last->problems[i].skipped, JOB_WAITS) == 0;
    arena_free(&scratch);
    account->inquiry.arena = NULL;
    return account;
}

/* NULL if no ninja has run the present plan, or a header has changed since. */
static struct account *account_of_last(struct arena *arena, const char *folder)
{
    struct error ignored;
    struct survey *last = survey_saved(arena, folder, RUN_FOLDER, &ignored);
    double elapsed_s;

    if (!last || run_phase(&last->run, &elapsed_s) == RUN_PLANNED)
        return NULL;

    struct account *account = take_account(last, &last->events, TRAIL_BEFORE);
    const char *path = results_in(arena, folder);
    struct results told;
    if (run_phase(&last->run, &elapsed_s) == RUN_FINISHED &&
        results_read(arena, path, &told, &ignored))
        account->is_outdated |=
            told.work.compiled != account->steps[STEP_COMPILE] ||
            told.work.timed != account->steps[STEP_TIMING];
    return account->is_outdated ? NULL : account;
}

static void print_json(struct json_writer *json, const char *name,
                       const struct account *account)
{
    if (!account) {
        json_raw(json, name, "null");
        return;
    }
    json_object(json, name);
    json_int(json, "compiles", (int64_t)account->steps[STEP_COMPILE]);
    json_int(json, "timings", (int64_t)account->steps[STEP_TIMING]);
    if (!account->inquiry.done)
        json_int(json, "races", (int64_t)account->races);
    json_array(json, "reasons");
    for (size_t i = 0; i < account->nreasons; i++) {
        const struct reason *reason = account->reasons[i];
        struct bindings config = job_bindings(reason->job, reason->config);

        json_object(json, NULL);
        json_string(json, "reason", reason->text);
        json_int(json, "compiles", (int64_t)reason->steps[STEP_COMPILE]);
        json_int(json, "timings", (int64_t)reason->steps[STEP_TIMING]);
        if (reason->config)
            bindings_to_json(json, "first_config", &config);
        bindings_to_json(json, "first_problem", reason->job->problem);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static const char *steps_text(struct arena *arena, const size_t *steps)
{
    const char *compiles = count_text(arena, steps[STEP_COMPILE], "compile");
    const char *timings = count_text(arena, steps[STEP_TIMING], "timing");

    if (steps[STEP_COMPILE] && steps[STEP_TIMING])
        return arena_printf(arena, "%s and %s", compiles, timings);
    return steps[STEP_COMPILE] ? compiles : timings;
}

static void print_reasons(struct text *out, const struct account *account)
{
    for (size_t i = 0; i < account->nreasons && i < REASONS_SHOWN; i++) {
        const struct reason *reason = account->reasons[i];
        struct bindings config = job_bindings(reason->job, reason->config);
        const char *about = job_describe(reason->job);

        text_add(out, "  ");
        text_printable(out, reason->text, false);
        text_printf(out, "\n    %s", steps_text(out->arena, reason->steps));
        if (reason->config)
            text_printf(out, ", such as %s",
                        bindings_describe(out->arena, &config));
        else if (*about)
            text_add(out, ", such as those");
        text_printf(out, "%s%s\n", *about ? " for " : "", about);
    }
    if (account->nreasons > REASONS_SHOWN)
        text_printf(out, "  and %zu more reasons, which --json lists\n",
                    account->nreasons - REASONS_SHOWN);
}

static void print_last(struct text *out, const struct account *last)
{
    if (last->nreasons)
        text_printf(out, "The last ninja did %s, because:\n",
                    steps_text(out->arena, last->steps));
    else
        text_add(out, "The last ninja compiled and timed no candidate.\n");
    print_reasons(out, last);
}

static void print_next(struct text *out, const struct account *next)
{
    if (next->nreasons)
        text_printf(out, "The next ninja will do up to %s, because:\n",
                    steps_text(out->arena, next->steps));
    else if (next->races)
        text_printf(out,
                    "The next ninja will hold %s: the store has none between "
                    "these finalists and this baseline.\n",
                    count_text(out->arena, next->races, "race"));
    else
        text_add(out, "The next ninja has nothing to do.\n");
    print_reasons(out, next);
    if (next->has_later_stages)
        text_add(out, "The work of later stages depends on the outcome.\n");
}

bool explain_work(const struct question *question, struct text *out,
                  struct error *err)
{
    struct json_writer json = {.out = out, .pretty_depth = 3};
    struct survey *live = survey_live(out->arena, question->folder, err);

    if (!live)
        return false;

    const struct account *last = account_of_last(out->arena, live->run.folder);
    const struct account *next = take_account(live, NULL, TRAIL_LAST);
    if (!question->json) {
        if (last)
            print_last(out, last);
        print_next(out, next);
        return true;
    }
    json_object(&json, NULL);
    json_int(&json, "format", EXPLAIN_FORMAT);
    print_json(&json, "last", last);
    print_json(&json, "next", next);
    json_end_object(&json);
    text_char(out, '\n');
    return true;
}
