/* --set and --where. */
#include "core/spec/reader.h"

#include <string.h>

/* The item of `list` that is spelled `text`, or NULL. */
static const struct value *find_spelled(struct arena *arena, struct value list,
                                        const char *text)
{
    struct value typed = value_from_text(arena, text);

    for (uint32_t i = 0; i < list.count; i++) {
        const struct value *item = &list.items[i];

        if (item->kind == VALUE_STRING ? strcmp(item->string, text) == 0
                                       : value_compare(*item, typed) == 0)
            return item;
    }
    return NULL;
}

static bool has_strings(struct value list)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i].kind == VALUE_STRING)
            return true;
    return false;
}

static bool parses(const struct reader *r, const char *text)
{
    struct error ignored;

    return expr_parse(r->arena, r->names, text, (struct origin){0}, &ignored);
}

/* Reads `4,8` or `IKJ,KIJ`. False if `text` must be an expression: a word among
 * numbers may be one, as in `TILE=4,K,K-1`. */
static bool read_plain_list(const struct reader *r, const char *text,
                            const struct expr *own, struct value *list)
{
    struct strings pieces = split_list(r->arena, text, ',');
    struct value *items = NEW(r->arena, struct value, pieces.count),
                 known = {0};
    bool fixed = fixed_values(r, own, &known);

    if (!fixed)
        known = (struct value){0};
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = pieces.items[i];
        const struct value *item = find_spelled(r->arena, known, piece);

        items[i] = item ? *item : value_from_text(r->arena, piece);
        if (item || items[i].kind != VALUE_STRING)
            continue;
        if (strpbrk(piece, "()[]'\""))
            return false;
        if (!has_strings(known) &&
            (strpbrk(piece, "*/+ ") || names_find(r->names, piece) >= 0 ||
             (own && parses(r, piece))))
            return false;
    }
    *list = (struct value){VALUE_LIST, (uint32_t)pieces.count, .items = items};
    return true;
}

/* An expression may give one value, or be several with commas between. */
static const struct expr *parse_values(const struct reader *r, const char *text,
                                       struct origin origin)
{
    static const char *const list_makers[] = {
        "[", "pow2(", "range(", "divisors(", "values(", "list(", "sorted("};
    const char *listed;

    for (size_t i = 0; i < COUNT(list_makers); i++)
        if (starts_with(text + strspn(text, " ("), list_makers[i]))
            return expr_parse(r->arena, r->names, text, origin, r->err);
    if (*text == '(' && ends_with(text, ")") && strchr(text, ','))
        return expr_parse(r->arena, r->names, text, origin, r->err);
    listed = arena_printf(r->arena, "[%s]", text);
    return expr_parse(r->arena, r->names, listed,
                      option_origin(r->arena, "--set", listed), r->err);
}

/* 1..4, 1-4 or 1:4 in place of numbers, which would pass as one string. */
static bool has_range(const struct reader *r, const char *text,
                      const struct expr *own)
{
    struct strings pieces = split_list(r->arena, text, ',');
    struct value known;

    if (fixed_values(r, own, &known) && has_strings(known))
        return false;
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = pieces.items[i];

        if (!piece[strspn(piece, "0123456789.:-")] &&
            value_from_text(r->arena, piece).kind == VALUE_STRING)
            return true;
    }
    return false;
}

static bool apply_set(const struct reader *r, const char *setting,
                      struct space_def *def)
{
    struct origin origin = option_origin(r->arena, "--set", setting);
    const char *equals = strchr(setting, '='), *text;
    struct parameter *parameter;
    const struct expr *own;
    struct strings name;
    struct value list;
    size_t index;

    if (!equals)
        return error_input(r->err, "--set needs NAME=VALUES, not '%s'",
                           setting);
    name = split_list(r->arena, setting, '=');
    if (!find_parameter(r, def, name.count ? name.items[0] : "", origin,
                        &index))
        return false;
    parameter = &def->parameters[index];
    if (!parameter->spec_values)
        parameter->spec_values = parameter->values;
    own = parameter->spec_values;
    text = equals + 1;
    origin.offset = (size_t)(text - setting);
    if (!text[strspn(text, ", \t")])
        return error_input(r->err, "--set %s gives no values", setting);
    if (has_range(r, text, own))
        return error_input(r->err,
                           "--set %s: write a range as 'range(1, 5)', which "
                           "gives 1 to 4",
                           setting);
    parameter->values = read_plain_list(r, text, own, &list)
                            ? expr_constant(r->arena, list, origin)
                            : parse_values(r, text, origin);
    if (parameter->values)
        names_set_values(r->names, parameter->slot, parameter->values);
    return parameter->values != NULL;
}

bool apply_sets(const struct reader *r, struct space_def *def)
{
    const struct strings *sets = &r->spec->options->sets;

    for (size_t i = 0; i < sets->count; i++)
        if (!apply_set(r, sets->items[i], def))
            return false;
    return true;
}

bool apply_wheres(const struct reader *r, struct space_def *def)
{
    const struct strings *wheres = &r->spec->options->wheres;

    for (size_t i = 0; i < wheres->count; i++) {
        const char *text = wheres->items[i];
        const struct expr *expr =
            expr_parse(r->arena, r->names, text,
                       option_origin(r->arena, "--where", text), r->err);

        if (!expr)
            return false;
        PUSH(r->arena, def->constraints, def->nconstraints) =
            (struct constraint){expr, true};
    }
    return true;
}
