/* A header that finds a configuration for any problem, and needs nothing else:
 * no other header, no library, and C99 or C++. */
#include "report/export/c_text.h"
#include "report/export/lookup_table.h"
#include "report/export/translate.h"

#include "core/base/assets.h"
#include "report/plural.h"
#include "report/warning.h"

#include <string.h>

struct lookup {
    struct arena *arena;
    struct lookup_table table;
    const char *prefix, *upper;
    struct strings warned;
};

/* The assets write @ for the prefix. */
static const char *prefixed_asset(const struct lookup *l, const char *path)
{
    struct text out = {.arena = l->arena};

    for (const char *c = asset(path).data; *c; c++) {
        if (*c == '@')
            text_add(&out, l->prefix);
        else
            text_char(&out, *c);
    }
    return text_string(&out);
}

/* Those of the helpers that `code` needs. Each calls only earlier ones. */
static const char *helpers_for(const struct lookup *l, const char *code)
{
    const char *all = prefixed_asset(l, "report/assets/lookup_helpers.h.in");
    const char *kept = "";
    struct strings functions = {0};

    for (const char *end; (end = strstr(all, "\n}\n")); all = end + 3)
        strings_add(l->arena, &functions,
                    arena_copy(l->arena, all, end + 3 - all));
    for (size_t i = functions.count; i-- > 0;) {
        const char *function = functions.items[i];
        const char *open = strchr(strstr(function, "static"), '(');
        const char *name = memrchr(function, ' ', open - function);
        const char *call = arena_copy(l->arena, name + 1, open - name);

        if (strstr(code, call) || strstr(kept, call))
            kept = arena_printf(l->arena, "%s%s%s",
                                *function == '\n' ? "" : "\n", function, kept);
    }
    return kept;
}

static void write_struct(const struct lookup *l, struct text *out,
                         const char *name, const struct members *members)
{
    text_printf(out, "\nstruct %s_%s {\n", l->prefix, name);
    for (size_t i = 0; i < members->count; i++)
        text_printf(out, "    %s%s;\n", members->items[i].type,
                    members->items[i].identifier);
    text_add(out, "};\n");
}

/* With `bare`, an identifier is written as the token that its macro gave. */
static void write_values(struct text *out, const struct members *members,
                         const struct bindings *bindings, bool bare)
{
    for (size_t i = 0; i < members->count; i++) {
        struct value value = *bindings_get(bindings, members->items[i].name);
        struct text text = {.arena = out->arena};

        value_print(&text, value);
        text_add(out, i ? ", " : "");
        if (bare && is_identifier(text_string(&text)))
            text_add(out, text_string(&text));
        else if (members->items[i].is_text && !(bare && value_is_number(value)))
            c_string(out, text_string(&text));
        else
            c_value(out, value);
    }
}

static void write_configs(const struct lookup *l, struct text *out)
{
    const struct lookup_table *table = &l->table;

    text_printf(out, "\n#define %s_CONFIG_COUNT %zu\n", l->upper,
                table->nwinners);
    text_add(out, "\n/* Calls X(index, members...) for each configuration, to "
                  "build a kernel for it. */\n");
    text_printf(out, "#define %s_CONFIGS(X)", l->upper);
    for (size_t i = 0; i < table->nwinners; i++) {
        text_printf(out, " \\\n    X(%zu, ", i);
        write_values(out, &table->config,
                     &table->winners[i]->result->best.config, true);
        text_char(out, ')');
    }
    text_printf(out, "\n\nstatic const struct %s_config %s_configs[] = {\n",
                l->prefix, l->prefix);
    for (size_t i = 0; i < table->nwinners; i++) {
        text_add(out, "    {");
        write_values(out, &table->config,
                     &table->winners[i]->result->best.config, false);
        text_add(out, "},\n");
    }
    text_add(out, "};\n");
}

static void write_rows(const struct lookup *l, struct text *out)
{
    const struct lookup_table *table = &l->table;

    text_printf(out,
                "\nstatic const struct %s_entry {\n"
                "    struct %s_problem problem;\n"
                "    int config;\n"
                "} %s_tuned[] = {\n",
                l->prefix, l->prefix, l->prefix);
    for (size_t i = 0; i < table->nrows; i++) {
        text_add(out, "    {{");
        write_values(out, &table->problem,
                     &table->rows[i].tuned->result->problem, false);
        text_printf(out, "}, %zu},\n", table->rows[i].config);
    }
    text_add(out, "};\n");
}

static struct unknown *find_unknowns(const struct lookup *l, struct env *env)
{
    struct unknown *unknowns =
        NEW(l->arena, struct unknown, names_count(env->names));

    for (size_t i = 0; i < l->table.problem.count; i++) {
        const struct member *member = &l->table.problem.items[i];
        int slot = names_find(env->names, member->name);

        if (slot < 0)
            continue;
        env->slots[slot] = (struct value){0};
        if (!member->is_mixed)
            unknowns[slot] =
                (struct unknown){arena_printf(l->arena, "%sp->%s",
                                              member->is_text ? "" : "(double)",
                                              member->identifier),
                                 member->is_text};
    }
    return unknowns;
}

static void warn_once(struct lookup *l, const char *message)
{
    if (strings_contain(&l->warned, message))
        return;
    strings_add(l->arena, &l->warned, message);
    warning("%s", message);
}

static const char *validity_of(struct lookup *l, const struct tuned *winner)
{
    struct translation job = {
        .space = &winner->rules->space,
        .env = rules_env(l->arena, winner->rules, winner->result),
        .prefix = l->prefix,
    };
    struct text code = {.arena = l->arena};

    if (!winner->rules->known)
        warn_once(l,
                  arena_printf(l->arena,
                               "%s does not define its space, so each winner "
                               "counts as valid for any problem",
                               winner->path));
    job.unknowns = find_unknowns(l, &job.env);
    env_bind(&job.env, &winner->result->best.config);

    const char *rule = translate_rules(l->arena, &job, &code);

    if (!rule)
        return text_string(&code);
    warn_once(l,
              arena_printf(l->arena,
                           "'%s' cannot be put into C, so winners that depend "
                           "on it serve only the problems that were tuned",
                           rule));
    return "        return 0;\n";
}

static void write_validity(struct lookup *l, struct text *out)
{
    text_printf(out,
                "\n/* Whether the spec allows that configuration for the "
                "problem. */\n"
                "static inline int %s_valid(int config, "
                "const struct %s_problem *p)\n"
                "{\n    int bad = 0;\n\n    (void)p;\n    switch (config) {\n",
                l->prefix, l->prefix);
    for (size_t i = 0; i < l->table.nwinners; i++) {
        const char *code = validity_of(l, l->table.winners[i]);

        if (*code)
            text_printf(out, "    case %zu: {\n%s        break;\n    }\n", i,
                        code);
    }
    text_add(out, "    default:\n        break;\n    }\n    return !bad;\n}\n");
}

static void open_comparison(const struct lookup *l, struct text *out,
                            const char *type, const char *name)
{
    text_printf(out,
                "\nstatic inline %s %s_%s(const struct %s_problem *a,\n"
                "    const struct %s_problem *b)\n{\n    return ",
                type, l->prefix, name, l->prefix, l->prefix);
}

static const char *same_member(const struct lookup *l,
                               const struct member *member)
{
    const char *name = member->identifier;

    return member->is_text
               ? arena_printf(l->arena, "%s_same(a->%s, b->%s)", l->prefix,
                              name, name)
               : arena_printf(l->arena, "a->%s == b->%s", name, name);
}

/* Another text or flag is further away than any size. */
static void write_comparisons(const struct lookup *l, struct text *out)
{
    const struct members *members = &l->table.problem;

    open_comparison(l, out, "int", "equal");
    for (size_t i = 0; i < members->count; i++)
        text_printf(out, "%s%s", i ? " &&\n           " : "",
                    same_member(l, &members->items[i]));
    text_add(out, ";\n}\n");
    open_comparison(l, out, "double", "distance");
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = &members->items[i];

        text_add(out, i ? " +\n           " : "");
        if (member->is_text || member->is_flag)
            text_printf(out, "(%s ? 0 : 1e5)", same_member(l, member));
        else
            text_printf(out, "%s_apart((double)a->%s, (double)b->%s)",
                        l->prefix, member->identifier, member->identifier);
    }
    text_add(out, ";\n}\n\n");
}

static void write_entry_point(const struct lookup *l, struct text *out)
{
    const struct members *members = &l->table.problem;

    text_printf(out, "\nstatic inline const struct %s_config *%s_lookup(",
                l->prefix, l->prefix);
    for (size_t i = 0; i < members->count; i++)
        text_printf(out, "%s%s%s", i ? ", " : "", members->items[i].type,
                    members->items[i].identifier);
    text_printf(out, ")\n{\n    const struct %s_problem %s_asked = {",
                l->prefix, l->prefix);
    for (size_t i = 0; i < members->count; i++)
        text_printf(out, "%s%s", i ? ", " : "", members->items[i].identifier);
    text_printf(out, "};\n\n    return %s_nearest(&%s_asked);\n}\n", l->prefix,
                l->prefix);
}

bool export_lookup(const struct request *request, struct text *out,
                   struct error *err)
{
    struct lookup l = {.arena = request->arena,
                       .prefix = request_name(request)};
    const char *device = request->tuned[0].result->device;
    struct text code = {.arena = request->arena};

    if (!lookup_table_make(request, &l.table, err))
        return false;
    l.upper = c_upper(l.arena, l.prefix);
    write_validity(&l, &code);
    write_comparisons(&l, &code);
    text_add(&code, prefixed_asset(&l, "report/assets/lookup_search.h.in"));
    write_entry_point(&l, &code);

    text_printf(out, "/* By ctuner export: %s tuned on ",
                count_text(l.arena, l.table.nrows, "problem"));
    c_comment(out, *device ? device : "one device");
    text_printf(out, ".\n * Call %s_lookup, at the end of this file. */\n",
                l.prefix);
    text_printf(out, "#ifndef %s_LOOKUP_H\n#define %s_LOOKUP_H\n", l.upper,
                l.upper);
    write_struct(&l, out, "problem", &l.table.problem);
    write_struct(&l, out, "config", &l.table.config);
    write_configs(&l, out);
    write_rows(&l, out);
    text_add(out, helpers_for(&l, text_string(&code)));
    text_add(out, text_string(&code));
    text_add(out, "\n#endif\n");
    return true;
}
