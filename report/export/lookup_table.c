#include "report/export/lookup_table.h"

#include "core/spec/rocmlir.h"
#include "report/export/c_text.h"

#include <string.h>

typedef const struct bindings *part_fn(const struct tuned *);

static const struct bindings *problem_of(const struct tuned *tuned)
{
    return &tuned->result->problem;
}

static const struct bindings *winner_of(const struct tuned *tuned)
{
    return &tuned->result->best.config;
}

static bool describe(const struct request *request, part_fn *part,
                     struct member *member, struct error *err)
{
    bool real = false, large = part == problem_of, all_strings = true;

    member->is_flag = true;
    for (size_t t = 0; t < request->ntuned; t++) {
        const struct bindings *bindings = part(&request->tuned[t]);
        const struct value *value = bindings_get(bindings, member->name);

        if (!value)
            return error_input(err,
                               "'%s' lacks '%s', which others have; choose "
                               "problems of one kind with --problem",
                               bindings_describe(request->arena, bindings),
                               member->name);
        member->is_text |= !value_is_number(*value);
        member->is_flag &= value->kind == VALUE_BOOL;
        all_strings &= value->kind == VALUE_STRING;
        real |= value->kind == VALUE_FLOAT;
        large |= value->kind == VALUE_INT &&
                 (value->integer < INT32_MIN || value->integer > INT32_MAX);
    }
    member->is_mixed = member->is_text && !all_strings;
    member->type = member->is_text             ? "const char *"
                   : real                      ? "double "
                   : large && !member->is_flag ? "long long "
                                               : "int ";
    return true;
}

/* How a rocMLIR key was spelled says nothing more about its problem. */
static bool is_spelling(const struct bindings *problem, const char *name)
{
    return !strcmp(name, "key") && rocmlir_operation(problem);
}

static bool find_members(const struct request *request, part_fn *part,
                         struct members *members, struct error *err)
{
    struct strings names = {0}, identifiers = {0};

    for (size_t t = 0; t < request->ntuned; t++) {
        const struct bindings *bindings = part(&request->tuned[t]);

        for (size_t i = 0; i < bindings->count; i++) {
            struct member member = {.name = bindings->names[i]};

            if (strings_contain(&names, member.name) ||
                is_spelling(bindings, member.name))
                continue;
            strings_add(request->arena, &names, member.name);
            member.identifier =
                c_identifier(request->arena, member.name, &identifiers);
            if (!describe(request, part, &member, err))
                return false;
            PUSH(request->arena, members->items, members->count) = member;
        }
    }
    return true;
}

bool lookup_table_make(const struct request *request,
                       struct lookup_table *table, struct error *err)
{
    struct arena *arena = request->arena;
    struct map last = {.arena = arena}, indices = {.arena = arena};

    *table = (struct lookup_table){0};
    if (!request_one_device(request, err) ||
        !find_members(request, problem_of, &table->problem, err) ||
        !find_members(request, winner_of, &table->config, err))
        return false;
    if (!table->problem.count || !table->config.count)
        return error_input(err, "a lookup needs problems with values, and "
                                "parameters; use --format header");
    for (size_t t = 0; t < request->ntuned; t++)
        map_put(&last, bindings_key(problem_of(&request->tuned[t])),
                &request->tuned[t]);
    for (size_t t = 0; t < request->ntuned; t++) {
        const struct tuned *tuned = &request->tuned[t];
        struct key key = bindings_key(winner_of(tuned));
        size_t *index = map_get(&indices, key);

        if (map_get(&last, bindings_key(problem_of(tuned))) != tuned)
            continue;
        if (!index) {
            index = arena_copy(arena, &table->nwinners, sizeof *index);
            map_put(&indices, key, index);
            PUSH(arena, table->winners, table->nwinners) = tuned;
        }
        PUSH(arena, table->rows, table->nrows) =
            (struct lookup_row){tuned, *index};
    }
    return true;
}
