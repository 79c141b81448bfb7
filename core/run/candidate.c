/* The keys of a candidate's steps, and what the store has under them. */
#include "core/run/job.h"

#include <math.h>

/* Records are parsed in the scratch arena; this keeps what outlives it. */
static const char *keep(struct job *job, const char *text)
{
    return text ? arena_strdup(job->arena, text) : NULL;
}

static struct bindings keep_resources(struct job *job, struct bindings from)
{
    const char **names = NEW(job->arena, const char *, from.count);
    struct value *values = NEW(job->arena, struct value, from.count);
    size_t count = 0;

    for (size_t i = 0; i < from.count; i++) {
        if (!value_is_number(from.values[i]))
            continue;
        names[count] = keep(job, from.names[i]);
        values[count++] = from.values[i];
    }
    return (struct bindings){count, names, values};
}

bool binary_look(struct job *job, const struct toolchain *tools,
                 const struct value *config, struct text *trace,
                 struct binary *binary, struct error *err)
{
    struct compile_record *record = &binary->record;

    *binary = (struct binary){.known = !tools->compiles};
    if (!tools->compiles)
        return true;

    struct subject subject = job_subject(job, tools, config, &job->scratch);
    struct hasher hasher = hasher_start(&job->scratch, "recipe 1");
    hash_key(&hasher, "shared", tools->key);
    hasher.trace = trace;
    if (!tools->code->backend->recipe(&subject, &hasher, err))
        return false;
    binary->recipe = hasher_key(&hasher);
    binary->known = compile_find(
        store_log(job->run->store, tools->key), &job->run->headers,
        &job->scratch, binary->recipe, job->stage->compile_timeout_s, record);
    if (!binary->known)
        *record = (struct compile_record){0};
    record->verdict.detail = keep(job, record->verdict.detail);
    record->log = keep(job, record->log);
    record->resources = keep_resources(job, record->resources);
    arena_reset(&job->scratch);
    return true;
}

/* The key of a step that runs `config` with that artifact. */
static bool run_key(struct job *job, const char *kind,
                    const struct toolchain *tools, const struct value *config,
                    struct key artifact, struct key reference, struct key *key,
                    struct error *err)
{
    struct subject subject = job_subject(job, tools, config, &job->scratch);
    struct hasher hasher = hasher_start(&job->scratch, kind);
    struct task task;

    if (!task_make(&subject, false, &task, err))
        return false;
    hash_key(&hasher, "job", job->key);
    hash_key(&hasher, "artifact", artifact);
    hash_key(&hasher, "task", task.key);
    hash_key(&hasher, "reference", reference);
    *key = hasher_key(&hasher);
    arena_reset(&job->scratch);
    return true;
}

/* A reference of its own counts by its artifact too. The baseline counts by its
 * outputs alone, so that a new baseline with the same ones keeps every timing.
 */
static struct key identity_of(struct job *job, const struct expectation *it)
{
    struct hasher hasher = hasher_start(job->arena, "reference 1");

    hash_key(&hasher, "outputs", it->record.outputs);
    if (job->stage->reference.kind == REFERENCE_CODE)
        hash_key(&hasher, "artifact", it->binary.record.artifact);
    return hasher_key(&hasher);
}

static bool fill_expectation(struct job *job, struct expectation *it,
                             struct error *err)
{
    const struct toolchain *own = &job->track->candidates;
    enum reference_kind kind = job->stage->reference.kind;

    it->tools = kind == REFERENCE_CODE       ? &job->track->reference
                : kind == REFERENCE_BASELINE ? own
                                             : NULL;
    it->binary.known = true;
    if (it->tools &&
        !binary_look(job, it->tools, it->config, NULL, &it->binary, err))
        return false;
    if (!run_key(job, "expected 1", it->tools ? it->tools : own, it->config,
                 it->binary.record.artifact, (struct key){0}, &it->key, err))
        return false;
    it->record.verdict = it->binary.record.verdict;
    if (!it->binary.known || it->record.verdict.status != STATUS_OK) {
        it->known = it->binary.known;
        it->key = (struct key){0};
    } else if (job->kind->backend->driver->run) {
        /* Such a driver runs the reference by itself. */
        it->known = true;
        it->identity = it->key;
    } else {
        it->known = expected_find(
            job->log, job->arena, it->key,
            job->stage->run_timeout_s * REFERENCE_PATIENCE, &it->record);
        it->identity = identity_of(job, it);
    }
    return true;
}

bool expectation_look(struct job *job, const struct value *config,
                      const struct expectation **found, struct error *err)
{
    const struct reference *reference = &job->stage->reference;
    size_t size = job->stage->space.nparameters * sizeof *config;
    struct key id = {1, 1};

    *found = NULL;
    if (reference->kind == REFERENCE_NONE || job->stage->compile_only)
        return true;

    struct value *blend = arena_copy(&job->scratch, job->anchor, size);
    for (size_t i = 0; i < reference->nper; i++)
        blend[reference->per[i]] = config[reference->per[i]];
    if (reference->nper) {
        struct bindings bindings = job_bindings(job, blend);

        id = bindings_key(&bindings);
    }
    *found = map_get(&job->expectations, id);
    if (*found)
        return true;

    struct expectation *it = NEW(job->arena, struct expectation, 1);
    it->config = arena_copy(job->arena, blend, size);
    if (!fill_expectation(job, it, err))
        return false;
    map_put(&job->expectations, id, it);
    *found = it;
    return true;
}

/* The time as it would have been when, and where, its yardstick was timed. */
static double corrected_ms(struct job *job, const struct timing_record *timing)
{
    double *standard_ms = map_get(&job->yardsticks, timing->yardstick);
    struct timing_record record;

    if (!standard_ms) {
        if (!timing_find(job->log, job->arena, timing->yardstick,
                         (struct demand){0}, &record) ||
            record.verdict.status != STATUS_OK)
            return timing->time_ms;
        standard_ms = arena_copy(job->arena, &record.time_ms, sizeof(double));
        map_put(&job->yardsticks, timing->yardstick, standard_ms);
    }
    if (!(timing->yardstick_ms > 0))
        return timing->time_ms;
    return timing->time_ms * (*standard_ms / timing->yardstick_ms);
}

static bool look_timing(struct job *job, struct candidate *candidate,
                        struct error *err)
{
    struct demand demand = {job->stage->run_timeout_s, job->run->request.epoch};
    struct timing_record *timing = &candidate->timing;

    candidate->timed =
        timing_find(job->log, &job->scratch, candidate->key, demand, timing);
    timing->verdict.detail = keep(job, timing->verdict.detail);
    timing->samples = keep(job, timing->samples);
    timing->stopped = keep(job, timing->stopped);
    arena_reset(&job->scratch);
    if (!candidate->timed)
        return true;
    candidate->verdict = timing->verdict;
    if (timing->verdict.status != STATUS_OK)
        return true;
    candidate->time_ms = corrected_ms(job, timing);
    return job_objective(job, candidate->config, candidate->time_ms,
                         &candidate->cost, err);
}

static bool is_same_config(const struct job *job, const struct value *a,
                           const struct value *b)
{
    for (size_t i = 0; i < job->stage->space.nparameters; i++)
        if (value_compare(a[i], b[i]) != 0)
            return false;
    return true;
}

static struct verdict without_reference(struct job *job,
                                        const struct candidate *candidate,
                                        const struct expectation *expectation)
{
    struct verdict verdict = expectation->record.verdict;

    if (job->stage->reference.kind == REFERENCE_BASELINE &&
        is_same_config(job, candidate->config, expectation->config))
        return verdict;
    return (struct verdict){STATUS_NOT_MEASURED, "the reference failed"};
}

bool candidate_look(struct job *job, const struct value *config,
                    struct candidate *candidate, struct error *err)
{
    const struct toolchain *tools = &job->track->candidates;
    const struct binary *binary = &candidate->binary;
    const struct expectation *expectation;
    struct key key;

    *candidate = (struct candidate){.config = config,
                                    .verdict = {STATUS_NOT_MEASURED, NULL},
                                    .time_ms = NAN,
                                    .cost = NAN};
    if (!binary_look(job, tools, config, NULL, &candidate->binary, err))
        return false;
    if (binary->known && binary->record.verdict.status != STATUS_OK) {
        candidate->verdict = binary->record.verdict;
        return true;
    }
    if (job->stage->compile_only) {
        if (binary->known)
            candidate->verdict.detail = "compiled; this stage runs nothing";
        return true;
    }
    /* Even before it has compiled, so that errors in the spec show early. */
    if (!expectation_look(job, config, &expectation, err) ||
        !run_key(job, "measurement 1", tools, config, binary->record.artifact,
                 expectation ? expectation->identity : (struct key){0}, &key,
                 err))
        return false;
    if (expectation && expectation->known &&
        expectation->record.verdict.status != STATUS_OK)
        candidate->verdict = without_reference(job, candidate, expectation);
    else if (binary->known && (!expectation || expectation->known))
        candidate->key = key;
    return key_is_zero(candidate->key) || look_timing(job, candidate, err);
}

bool candidate_is_pending(const struct candidate *candidate)
{
    return candidate->verdict.status == STATUS_NOT_MEASURED &&
           !candidate->verdict.detail;
}
