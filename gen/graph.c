/* A job's edges: start, then compiles and timings, then the baseline again on
 * each device, then the race. A list of edges is a string with a space before
 * each name. */
#include "gen/graph.h"

#include "core/base/random.h"
#include "core/run/journal.h"
#include "core/run/limits.h"
#include "gen/foresee.h"
#include "gen/manifest.h"
#include "search/search.h"

#define EDGE " " RUN_FOLDER "/"

enum {
    HEAT = 8,    /* candidates that share forks with the baseline */
    SERIES = 16, /* programs that share the cost of starting an edge */
    /* On a CPU, so many compiles for each core alternate with their timings. */
    CHUNK_PER_CORE = 32,
    /* Jobs under way for each GPU, so that one's compiles overlap another's
     * timings, while the worker holds few problems' buffers. */
    JOBS_PER_DEVICE = 4,
    TEXT_PER_CANDIDATE = 600, /* bytes; seldom more */
};

/* A job whose edges are being added. */
struct work_site {
    struct graph *graph;
    struct job *job;
    struct arena scratch;
    const char *about, *pool;
    bool on_cpu;
    const char *start;
    struct strings ahead; /* the edges that compile the first round's slots */
    struct text done;     /* what the next step of the job waits for */
};

/* The candidates of a round: known ones, or empty slots. */
struct slots {
    int round;
    const struct candidate **known;
    size_t count;
    const char *filled; /* the edge that fills them, or "" */
};

static const char *add(struct work_site *site, const char *rule,
                       const char *name, const char *after, const char *at,
                       const char *what, const char *pool)
{
    manifest_add_edge(&site->graph->text,
                      &(struct edge){rule, name + 1, after, at, what, pool});
    return name;
}

static const char *join(struct work_site *site, const char *a, const char *b)
{
    return *a && *b ? arena_printf(&site->scratch, "%s%s", a, b) : *a ? a : b;
}

/* One name for many edges, so that the graph stays linear in size. */
static const char *barrier(struct work_site *site, const char *kind,
                           const struct slots *slots, size_t first,
                           const struct text *edges)
{
    if (!edges->size)
        return "";
    return add(site, "phony",
               arena_printf(site->graph->run->arena, EDGE "%s.%zu.%d.%zu", kind,
                            site->job->index, slots->round, first),
               edges->data, NULL, NULL, NULL);
}

static const char *describe(struct work_site *site, const struct slots *slots,
                            size_t slot, size_t count)
{
    struct text what = {.arena = &site->scratch};

    if (slots->known) {
        struct bindings config =
            job_bindings(site->job, slots->known[slot]->config);

        text_add(&what, bindings_describe(what.arena, &config));
    } else {
        text_printf(&what, "round %d, candidate %zu", slots->round + 1,
                    slot + 1);
    }
    if (count > 1)
        text_printf(&what, " and %zu more", count - 1);
    if (*site->about)
        text_printf(&what, " (%s)", site->about);
    return text_string(&what);
}

/* Gives the edge that compiles the slot, or "" if the store has its binary. */
static const char *add_compile(struct work_site *site,
                               const struct slots *slots, size_t slot,
                               const char *after)
{
    size_t job = site->job->index;
    const char *name, *pool = NULL;

    if (!site->job->track->candidates.compiles)
        return "";
    if (slots->known) {
        const struct binary *binary = &slots->known[slot]->binary;
        struct key_hex hex = key_hex(binary->recipe);

        if (binary->known)
            return "";
        name = arena_printf(&site->scratch, EDGE "compile.%s", hex.text);
        if (map_get(&site->graph->compiles, binary->recipe))
            return name;
        map_put(&site->graph->compiles, binary->recipe, site->graph);
    } else {
        name = arena_printf(&site->scratch, EDGE "compile.%zu.%d.%zu", job,
                            slots->round, slot);
        /* Among the compilers, it would hold its timing up until the whole
         * batch had had its turn. */
        if (slots->round == 0 && slot < site->ahead.count) {
            after = join(site, after, site->ahead.items[slot]);
            pool = site->on_cpu ? NULL : "foreseen";
        }
    }
    return add(
        site, "compile", name, after,
        arena_printf(&site->scratch, "%zu %d %zu", job, slots->round, slot),
        describe(site, slots, slot, 1), pool);
}

static const char *add_benchmark(struct work_site *site,
                                 const struct slots *slots, size_t first,
                                 size_t count, const char *after)
{
    struct arena *arena = &site->scratch;
    size_t job = site->job->index;

    return add(
        site, "benchmark",
        arena_printf(arena, EDGE "time.%zu.%d.%zu", job, slots->round, first),
        after,
        arena_printf(arena, "%zu %d %zu %zu", job, slots->round, first, count),
        describe(site, slots, first, count), site->pool);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The slots of the edge that starts at `first`: fewer when full edges would
 * leave devices idle before `end`. */
static size_t edge_size(const struct work_site *site, const struct slots *slots,
                        size_t first, size_t end)
{
    const struct job *job = site->job;
    const struct driver *driver = job->kind->backend->driver;
    size_t devices = job->kind->ndevices, left = end - first;
    bool overlaps = !site->on_cpu && job->track->candidates.compiles;

    if (driver->in_process)
        return least(left, devices > 1
                               ? least(HEAT, slots->count / (2 * devices) + 1)
                               : HEAT);
    if (!driver->run || overlaps)
        return 1;
    return least(SERIES, devices > 1 ? left / (3 * devices) + 1 : left);
}

/* On a GPU each timing waits for its own compile alone. */
static void add_overlapping(struct work_site *site, const struct slots *slots)
{
    const char *ready = *slots->filled ? slots->filled : site->start;

    for (size_t first = 0, count; first < slots->count; first += count) {
        const char *last = ready;

        count = edge_size(site, slots, first, slots->count);
        for (size_t i = first; i < first + count; i++)
            last = join(site, last, add_compile(site, slots, i, slots->filled));
        if (!site->job->stage->compile_only)
            last = add_benchmark(site, slots, first, count, last);
        text_add(&site->done, last);
        arena_reset(&site->scratch);
    }
}

static void add_chunk(struct work_site *site, const struct slots *slots,
                      size_t first, size_t end)
{
    struct graph *graph = site->graph;
    struct text compiles = {.arena = &site->scratch};
    struct text timings = {.arena = &site->scratch};
    const char *free = join(site, graph->cpu_free, slots->filled);

    for (size_t i = first; i < end; i++)
        text_add(&compiles, add_compile(site, slots, i, free));

    const char *ready =
        join(site, barrier(site, "compiled", slots, first, &compiles),
             *slots->filled ? slots->filled : site->start);
    for (size_t i = first, count; i < end; i += count) {
        count = edge_size(site, slots, i, end);
        text_add(&timings, add_benchmark(site, slots, i, count, ready));
    }
    graph->cpu_free = barrier(site, "timed", slots, first, &timings);
    text_add(&site->done, graph->cpu_free);
    arena_reset(&site->scratch);
}

static void add_slots(struct work_site *site, const struct slots *slots)
{
    size_t chunk = (size_t)CHUNK_PER_CORE * process_cores();

    if (!site->on_cpu || site->job->stage->compile_only) {
        add_overlapping(site, slots);
        return;
    }
    for (size_t first = 0; first < slots->count; first += chunk)
        add_chunk(site, slots, first, least(first + chunk, slots->count));
}

/* In sorted order times often fall step by step, so that each candidate leads
 * in turn and none stops early. That counts where timings hold compiles up. */
static const size_t *order_of_timing(const struct work_site *site, size_t count)
{
    size_t *order = NEW(site->job->arena, size_t, count);

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    if (site->job->kind->backend->driver->in_process)
        random_shuffle(&(struct random){1}, order, count);
    return order;
}

static bool write_slots(const struct job *job, const struct slots *slots,
                        struct error *err)
{
    const struct value **configs =
        NEW(job->arena, const struct value *, slots->count);

    for (size_t i = 0; i < slots->count; i++)
        configs[i] = slots->known[i]->config;
    return !slots->count ||
           batch_write(job, slots->round, configs, slots->count, err);
}

static bool add_known(struct work_site *site, const struct course *course,
                      struct error *err)
{
    struct job *job = site->job;
    struct slots slots = {
        .known = NEW(job->arena, const struct candidate *, course->ncandidates),
        .filled = ""};
    const size_t *order = order_of_timing(site, course->ncandidates);

    for (size_t i = 0; i < course->ncandidates; i++) {
        const struct candidate *candidate = &course->candidates[order[i]];

        if (candidate_is_pending(candidate))
            slots.known[slots.count++] = candidate;
    }
    /* Growing by steps would leave a copy behind at each. */
    text_reserve(&site->graph->text, slots.count * TEXT_PER_CANDIDATE);
    map_reserve(&site->graph->compiles, slots.count);
    add_slots(site, &slots);
    return write_slots(job, &slots, err);
}

/* The start edge would come to it only after the baseline's compile. */
static bool add_reference(struct work_site *site, const struct course *course,
                          struct error *err)
{
    struct job *job = site->job;
    const struct value *config = course->baseline.candidate.config;

    if (site->on_cpu || job->stage->reference.kind != REFERENCE_CODE)
        return true;
    text_add(&site->done, add(site, "compile", EDGE "compile.reference", "",
                              arena_printf(job->arena, "%zu %d 0", job->index,
                                           REFERENCE_ROUND),
                              "the reference", NULL));
    return batch_write(job, REFERENCE_ROUND, &config, 1, err);
}

/* The cores would idle while the run's first baseline is compiled and timed. */
static bool add_ahead(struct work_site *site, const struct course *course,
                      struct error *err)
{
    struct job *job = site->job;
    struct slots slots = {.round = FORESEEN_ROUND};

    if (course && job->index == 0)
        slots.count = foresee_batch(job, course, &slots.known);
    if (slots.count && !add_reference(site, course, err))
        return false;
    for (size_t i = 0; i < slots.count; i++)
        strings_add(job->arena, &site->ahead,
                    arena_strdup(job->arena, add_compile(site, &slots, i, "")));
    return write_slots(job, &slots, err);
}

static void add_round(struct work_site *site, int round, size_t count)
{
    struct job *job = site->job;
    const char *filled = add(
        site, "propose",
        arena_printf(job->arena, EDGE "propose.%zu.%d", job->index, round),
        text_string(&site->done),
        arena_printf(job->arena, "%zu %d", job->index, round),
        arena_printf(job->arena, "round %d %s", round + 1, site->about), NULL);

    text_clear(&site->done);
    add_slots(site, &(struct slots){round, NULL, count, filled});
}

static size_t first_open_round(const struct course *course)
{
    for (size_t r = 0; r < course->nrounds; r++)
        for (size_t i = 0; i < course->rounds[r].count; i++)
            if (candidate_is_pending(
                    &course->candidates[course->rounds[r].first + i]))
                return r;
    return course->all_proposed ? SIZE_MAX : course->nrounds;
}

static void add_rounds(struct work_site *site, const struct course *course)
{
    const struct stage *stage = site->job->stage;
    const struct search_settings *search = &stage->search;
    size_t budget = course ? site->job->budget : stage->top;
    size_t open = course ? first_open_round(course) : 0;

    if (!course && search->budget)
        budget = budget ? least(budget, search->budget) : search->budget;
    else if (!course && !budget)
        budget = DEFAULT_BUDGET;
    if (!search_has_rounds(search) || stage->compile_only) {
        add_round(site, 0, budget);
        return;
    }
    for (size_t round = 0, seen = 0; seen < budget; round++) {
        size_t count = least(search_batch_size(search, seen), budget - seen);

        if (round >= open)
            add_round(site, (int)round, count);
        seen += count;
    }
}

static void add_start(struct work_site *site)
{
    const struct job *job = site->job;
    const struct strings *races = &site->graph->lanes[job->track->kind].races;
    bool alone = site->on_cpu || job->stage->search.time_limit_s > 0;
    size_t at_once = job->kind->ndevices * (alone ? 1 : JOBS_PER_DEVICE);
    const char *turn =
        races->count >= at_once ? races->items[races->count - at_once] : "";

    site->start = add(
        site, "start", arena_printf(job->arena, EDGE "start.%zu", job->index),
        join(site, site->graph->stage_before, turn),
        arena_printf(job->arena, "%zu", job->index), site->about, site->pool);
    text_add(&site->done, site->start);
}

static void add_race(struct work_site *site, bool after_timings)
{
    struct graph *graph = site->graph;
    const struct job *job = site->job;
    struct arena *arena = job->arena;
    const char *timed =
        barrier(site, "screened", &(struct slots){0}, 0, &site->done);
    struct text ready = {.arena = arena};

    text_add(&ready, timed);
    for (size_t i = 0; after_timings && i < job->kind->ndevices; i++)
        text_add(&ready,
                 add(site, "recheck",
                     arena_printf(arena, EDGE "recheck.%zu.%zu", job->index, i),
                     timed, arena_printf(arena, "%zu %zu", job->index, i),
                     site->about, site->pool));

    const char *race =
        add(site, "race",
            arena_printf(graph->run->arena, EDGE "race.%zu", job->index),
            ready.data, arena_printf(arena, "%zu", job->index), site->about,
            site->pool);
    strings_add(graph->run->arena, &graph->lanes[job->track->kind].races, race);
    text_add(&graph->stage_ends, race);
}

bool graph_add_job(struct graph *graph, struct job *job,
                   const struct course *course, struct error *err)
{
    const struct device_info *device = job->kind->devices;
    const struct stage *stage = job->stage;
    struct work_site site = {
        .graph = graph,
        .job = job,
        .about = job_describe(job),
        .pool = arena_printf(job->arena, "devices%zu", job->track->kind),
        .on_cpu = device->is_cpu && !device->is_remote,
        .done = {.arena = job->arena},
    };
    bool ok = true;

    add_start(&site);
    if (course && (!search_has_rounds(&stage->search) || stage->compile_only))
        ok = add_known(&site, course, err);
    else if ((ok = add_ahead(&site, course, err)))
        add_rounds(&site, course);
    if (stage->compile_only)
        text_add(&graph->stage_ends, site.done.data);
    else
        add_race(&site, !course || course->pending || !course->all_proposed);
    arena_free(&site.scratch);
    return ok;
}

void graph_start(struct graph *graph, struct run *run)
{
    *graph = (struct graph){.run = run,
                            .text = {.arena = run->arena},
                            .compiles = {.arena = run->arena},
                            .lanes = NEW(run->arena, struct lane, run->nkinds),
                            .stage_before = "",
                            .cpu_free = "",
                            .stage_ends = {.arena = run->arena}};
    for (size_t i = 0; i < run->nkinds; i++)
        manifest_add_pool(&graph->text,
                          arena_printf(run->arena, "devices%zu", i),
                          run->kinds[i].ndevices);
}

bool graph_end_stage(struct graph *graph, size_t stage)
{
    if (!graph->stage_ends.size)
        return false;
    graph->stage_before =
        arena_printf(graph->run->arena, EDGE "stage.%zu", stage);
    manifest_add_edge(&graph->text,
                      &(struct edge){.rule = "phony",
                                     .name = graph->stage_before + 1,
                                     .after = graph->stage_ends.data});
    text_clear(&graph->stage_ends);
    return true;
}

void graph_end(struct graph *graph)
{
    manifest_add_edge(&graph->text,
                      &(struct edge){.rule = "phony",
                                     .name = RUN_FOLDER "/all",
                                     .after = graph->stage_before});
}
