/* list_space FILE ACTION [LIMIT [SEED]]
 *
 * FILE is a JSON list of spaces. Prints a line of JSON for each, with its sizes
 * and the points that ACTION asks for: first, shuffled, count (none) or time
 * (none, but how long listing took). */
#include "core/base/clock.h"
#include "core/spec/spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    const char *action;
    size_t limit;
    uint64_t seed;
};

/* The ways to ask whether a configuration is valid must agree. */
static bool check_point(const struct space *space, const struct space_def *def,
                        const struct env *env, const struct value *config,
                        struct error *err)
{
    uint32_t point[SPACE_MAX_PARAMETERS];
    const char *why;

    if (!space_def_check(def, env, config, true, &why, err))
        return false;
    if (why || !space_point(space, config, point) ||
        !space_contains(space, point))
        return error_job(err, "a point of the space is not in it");
    return true;
}

static bool print_points(struct json_writer *json, const struct space *space,
                         const struct space_def *def, const struct env *env,
                         struct points points, struct error *err)
{
    struct value *config = NEW(env->arena, struct value, space->naxes);

    json_array(json, "points");
    for (size_t i = 0; i < points.count; i++) {
        space_config(space, points.indices + i * space->naxes, config);
        if (i < 50 && !check_point(space, def, env, config, err))
            return false;
        bindings_to_json(
            json, NULL,
            &(struct bindings){space->naxes, def->parameter_names, config});
    }
    json_end_array(json);
    json_key(json, "key", space_key(space));
    return true;
}

static bool describe(struct json_writer *json, const struct request *request,
                     const struct space_def *def, const struct env *env,
                     struct error *err)
{
    bool counting = strcmp(request->action, "count") == 0;
    double start = clock_ms();
    struct points points;
    struct space space;

    if (!(counting ? space_count : space_build)(env->arena, def, env, &space,
                                                err))
        return false;
    json_number(json, "ms", clock_ms() - start);
    json_number(json, "raw", space.raw);
    json_number(json, "valid", space.valid);
    json_bool(json, "exact", space.exact);
    json_bool(json, "listed", space.listed);
    if (space.valid == 0) {
        space_explain_empty(&space, err);
        json_string(json, "empty", err->text);
    }
    if (counting || strcmp(request->action, "time") == 0)
        return true;

    bool ok =
        strcmp(request->action, "first") == 0
            ? space_first(env->arena, &space, request->limit, &points, err)
            : space_shuffled(env->arena, &space, request->seed, request->limit,
                             &points, err);

    return ok && print_points(json, &space, def, env, points, err);
}

static void answer(const struct document *doc, const cJSON *node,
                   const struct request *request)
{
    struct arena arena = {0};
    struct names *names = names_new(&arena);
    struct text out = {.arena = &arena};
    struct json_writer json = {.out = &out};
    struct space_def def;
    struct error err;
    bool ok = space_def_read(&arena, doc, node, names, &def, &err);
    struct env env = env_new(&arena, names);

    json_object(&json, NULL);
    if (!ok || !describe(&json, request, &def, &env, &err)) {
        text_clear(&out);
        json = (struct json_writer){.out = &out};
        json_object(&json, NULL);
        json_string(&json, "error", err.text);
    }
    json_end_object(&json);
    puts(text_string(&out));
    arena_free(&arena);
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct document doc;
    struct error err;
    const cJSON *node;

    if (argc < 3)
        return 2;
    if (!document_read(&arena, argv[1], 1 << 26, &doc, &err))
        return error_report("list_space", &err);

    struct request request = {argv[2],
                              argc > 3 ? strtoull(argv[3], NULL, 10) : SIZE_MAX,
                              argc > 4 ? strtoull(argv[4], NULL, 10) : 0};

    cJSON_ArrayForEach (node, doc.root)
        answer(&doc, node, &request);
    arena_free(&arena);
    return 0;
}
