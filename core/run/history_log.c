#include "core/run/history_log.h"

struct key history_log_name(struct job *job)
{
    const struct code *code = &job->stage->code;
    struct hasher hasher = hasher_start(job->arena, "history 1");
    struct bindings names =
        job_bindings(job, NEW(job->arena, struct value, job->def.nparameters));

    if (code->nlaunches && code->launches[0].kernel)
        hash_text(&hasher, "kernel", template_text(code->launches[0].kernel));
    else
        hash_key(&hasher, "parameters", bindings_key(&names));
    return hasher_key(&hasher);
}

struct key history_identity(struct job *job, const struct course *course)
{
    struct hasher hasher = hasher_start(job->arena, "searched 1");

    hash_key(&hasher, "baseline", course->baseline.candidate.key);
    hash_key(&hasher, "code", job->track->candidates.key);
    hash_key(&hasher, "space", space_key(&job->space));
    return hasher_key(&hasher);
}

void history_use(struct job *job, const struct course *course)
{
    struct key name = history_log_name(job),
               own = history_identity(job, course);
    struct store *store = job->run->store;
    struct log *log = store_log(store, name);
    struct record *entries, *bodies;

    for (size_t i = log_find(log, &job->scratch, name, &entries); i-- > 0;) {
        struct key who, body;

        if (json_get_key(entries[i].json, "job", &who) && key_equal(who, own) &&
            json_get_key(entries[i].json, "body", &body) &&
            log_find(store_log(store, body), &job->scratch, body, &bodies)) {
            log_use(store_log(store, body), &bodies[0]);
            log_use(log, &entries[i]);
            break;
        }
    }
    arena_reset(&job->scratch);
}
