#include "core/spec/reader.h"
#include "core/spec/rocmlir.h"
#include "core/spec/rows.h"

#include <string.h>

struct collector {
    const struct reader *r;
    struct stage *stage;
    struct map seen;
};

static bool add_problem(struct collector *all, struct bindings problem,
                        const struct source *source, size_t offset)
{
    const struct reader *r = all->r;
    struct stage *stage = all->stage;
    struct key key = bindings_key(&problem);

    if (map_get(&all->seen, key))
        return true;
    map_put(&all->seen, key, all);
    if (stage->nproblems == SPEC_MAX_PROBLEMS)
        return error_at(r->err, source, offset,
                        "more problems than the limit of %d",
                        SPEC_MAX_PROBLEMS);
    for (size_t i = 0; i < problem.count; i++)
        names_add(r->names, problem.names[i]);
    if (names_count(r->names) > SLOT_TIME_MS + 1 + SPEC_MAX_NAMES)
        return error_at(r->err, source, offset,
                        "the problems have more names than the limit of %d",
                        SPEC_MAX_NAMES);
    PUSH(r->arena, stage->problems, stage->nproblems) = problem;
    return true;
}

static bool add_objects(struct collector *all, const struct reader *r,
                        const cJSON *node)
{
    FOR_EACH_ITEM (item, node) {
        struct bindings problem;
        const cJSON *member;
        struct value value;

        if (!expect_object(r, item, SPEC_MAX_NAMES))
            return false;
        cJSON_ArrayForEach (member, item)
            if (!value_from_json(r->arena, member, &value))
                return read_scalar(r, member, &value);
        if (!bindings_from_json(r->arena, item, &problem))
            return fail_node(r, item, "a problem is an object of values");
        if (!add_problem(all, problem, &r->doc->source,
                         document_offset(r->doc, item)))
            return false;
    }
    return all->stage->nproblems || fail_node(r, node, "there are no problems");
}

static bool add_json(struct collector *all, const struct source *source)
{
    struct reader r = *all->r;
    struct document doc;
    const cJSON *list;

    if (!document_parse(r.arena, source->name,
                        (struct bytes){source->text, source->size}, &doc,
                        r.err))
        return false;
    r.doc = &doc;
    list = json_get(doc.root, "problems");
    return add_objects(all, &r, cJSON_IsArray(list) ? list : doc.root);
}

static bool add_keys(struct collector *all, const struct source *source)
{
    struct bindings *problems;
    size_t count;

    if (!rocmlir_problems(all->r->arena, source, &problems, &count,
                          all->r->err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!add_problem(all, problems[i], source, 0))
            return false;
    return true;
}

static bool add_table(struct collector *all, const struct source *source)
{
    const struct reader *r = all->r;
    struct strings used = free_names(r->arena, r->doc->root);
    struct value_rows rows;

    if (!value_rows_open(r->arena, source, &used, &rows, r->err))
        return false;
    for (;;) {
        struct bindings problem;
        bool more;

        if (!table_next(&rows.table, &more, r->err))
            return false;
        if (!more)
            return true;
        if (!value_rows_get(&rows, &problem, r->err) ||
            !add_problem(all, problem, source, table_offset(&rows.table, 0)))
            return false;
    }
}

static bool add_file(struct collector *all, const cJSON *node, const char *path)
{
    struct source source;
    bool done;

    if (!read_data_file(all->r, node, path, &source))
        return false;
    if (looks_like_json(&source))
        done = add_json(all, &source);
    else if (rocmlir_looks_like_keys(&source))
        done = add_keys(all, &source);
    else
        done = add_table(all, &source);
    if (done && !all->stage->nproblems)
        return error_input(all->r->err, "%s: there are no problems", path);
    return done;
}

bool read_problems(const struct reader *r, const cJSON *object,
                   const char *path, struct stage *stage)
{
    struct collector all = {r, stage, {.arena = r->arena}};
    const cJSON *node = json_get(object, "problems");

    if (path)
        return add_file(&all, NULL, path);
    if (cJSON_IsString(node))
        return add_file(&all, node, node->valuestring);
    if (node)
        return add_objects(&all, r, node);
    PUSH(r->arena, stage->problems, stage->nproblems) = (struct bindings){0};
    return true;
}
