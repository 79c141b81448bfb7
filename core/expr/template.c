/* Text with {NAME} placeholders. A brace that opens no placeholder, as in a
 * script or in JSON, is itself. */
#include "core/expr/ast.h"

#include <string.h>

/* Literal text, and then a placeholder unless it is the last piece. */
struct piece {
    const char *literal;
    struct node name; /* its slot is -1 for an extra */
};

struct template
{
    struct expr whole; /* its text and origin, for errors */
    struct piece *pieces;
    size_t count;
};

static const struct extra *find_extra(const struct extra *extras,
                                      const char *name)
{
    for (; extras && extras->name; extras++)
        if (strcmp(extras->name, name) == 0)
            return extras;
    return NULL;
}

/* The length of the name if a placeholder starts at `text`, else 0. */
static size_t placeholder_length(const char *text)
{
    size_t length = 0;

    if (text[0] != '{' || is_digit(text[1]))
        return 0;
    while (is_identifier_char(text[length + 1]))
        length++;
    return text[length + 1] == '}' ? length : 0;
}

/* Reads from `*at` up to the next placeholder, or the end. */
static const char *read_literal(struct arena *arena, const char **at)
{
    struct text literal = {.arena = arena};
    const char *text = *at;

    for (; *text && !placeholder_length(text); text++) {
        text_char(&literal, *text);
        if ((*text == '{' || *text == '}') && text[1] == *text)
            text++;
    }
    *at = text;
    return text_string(&literal);
}

const struct template *template_parse(struct arena *arena,
                                      const struct names *names,
                                      const char *text, struct origin origin,
                                      const struct extra *extras,
                                      struct error *err)
{
    struct template *template = NEW(arena, struct template, 1);

    template->whole.text = arena_strdup(arena, text);
    template->whole.origin = origin;
    for (const char *at = text;; at += placeholder_length(at) + 2) {
        struct piece piece = {.literal = read_literal(arena, &at)};
        struct node *name = &piece.name;

        if (*at) {
            name->kind = NODE_NAME;
            name->offset = (size_t)(at + 1 - text);
            name->name = arena_copy(arena, at + 1, placeholder_length(at));

            bool is_extra = find_extra(extras, name->name);

            name->slot = is_extra ? -1 : names_find(names, name->name);
            if (!is_extra && name->slot < 0) {
                names_unknown(names, name->name, &template->whole, name->offset,
                              err);
                error_note(err, "for literal braces, write {{ and }}");
                return NULL;
            }
        }
        PUSH(arena, template->pieces, template->count) = piece;
        if (!*at)
            return template;
    }
}

const char *template_text(const struct template *template)
{
    return template->whole.text;
}

bool template_blame(const struct template *template, struct error *err)
{
    struct origin origin = template->whole.origin;

    if (err->located || err->status != EXIT_BAD_INPUT)
        return false;
    return error_at(err, origin.source, origin.offset, "%s", err->text);
}

bool template_is_fixed(const struct template *template)
{
    return template->count == 1;
}

static bool substitute(const struct template *template, const struct node *name,
                       const struct env *env, const struct extra *extras,
                       struct text *out, struct error *err)
{
    struct value value;

    if (name->slot < 0) {
        const struct extra *extra = find_extra(extras, name->name);

        if (!extra || !extra->text)
            return error_in(err, &template->whole, name->offset,
                            "{%s} has no value here", name->name);
        value = value_string(extra->text);
    } else if (!node_eval(&template->whole, name, env, NULL, &value, err)) {
        return false;
    }
    value_print(out, value);
    return out->size <= EXPR_MAX_BYTES ||
           error_in(err, &template->whole, name->offset,
                    "the text is too long (the limit is %d MiB)",
                    EXPR_MAX_BYTES >> 20);
}

bool template_expand(const struct template *template, const struct env *env,
                     const struct extra *extras, const char **text,
                     struct error *err)
{
    if (template_is_fixed(template)) {
        *text = template->pieces[0].literal;
        return true;
    }

    struct text out = {.arena = env->arena};

    for (size_t i = 0; i < template->count; i++) {
        const struct piece *piece = &template->pieces[i];

        text_add(&out, piece->literal);
        if (piece->name.name &&
            !substitute(template, &piece->name, env, extras, &out, err))
            return false;
    }
    *text = text_string(&out);
    return true;
}

bool templates_expand(const struct templates *list, const struct env *env,
                      const struct extra *extras, struct strings *out,
                      struct error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *text;

        if (!template_expand(list->items[i], env, extras, &text, err))
            return false;
        strings_add(env->arena, out, text);
    }
    return true;
}
