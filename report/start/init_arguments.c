/* Guesses the problem and the arguments. All sizes get the same value, so that
 * a buffer is large enough even where the guess names the wrong ones. */
#include "report/start/init.h"

#include <ctype.h>
#include <string.h>

/* What the kernel's body does with a pointer. */
struct usage {
    bool reads, writes, escapes;
    struct strings strides; /* the sizes that its subscripts multiply by */
};

static bool is_size(const struct formal *formal)
{
    return !formal->is_pointer && formal->type && strchr("iu", formal->type[0]);
}

static bool is_taken(const struct guess *guess, const char *name)
{
    for (size_t i = 0; i < guess->nknobs; i++)
        if (word_is(guess->knobs[i].name, name))
            return true;
    return strings_contain(&guess->sizes, name);
}

static void add_size(struct guess *guess, const char *formal)
{
    struct arena *arena = guess->draft->arena;
    char *name = arena_strdup(arena, formal);

    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    while (is_taken(guess, name))
        name = arena_printf(arena, "%s_", name);
    strings_add(arena, &guess->sizes, name);
    strings_add(arena, &guess->size_formals, formal);
}

/* The problem's name for one of the kernel's scalars, or NULL. */
static const char *size_name(const struct guess *guess, const char *formal)
{
    for (size_t i = 0; i < guess->sizes.count; i++)
        if (word_is(guess->size_formals.items[i], formal))
            return guess->sizes.items[i];
    return NULL;
}

static void add_strides(const struct guess *guess, const char **at,
                        const char **end, struct strings *strides)
{
    for (; at < end; at++) {
        const char *size = size_name(guess, *at);

        if (size && (word_is(at[-1], "*") || word_is(at[1], "*")) &&
            !strings_contain(strides, size))
            strings_add(guess->draft->arena, strides, size);
    }
}

static struct usage usage_of(const struct guess *guess,
                             const struct formal *formal)
{
    const struct tokens *body = &guess->kernel->body;
    struct usage usage = {0};
    bool indirect = false;

    for (size_t i = 0; i < body->count; i++) {
        const char **at = body->words + i, **end = at + 1;

        if (!word_is(*at, formal->name) || word_is(at[-1], "."))
            continue;
        while (word_is(*end, "["))
            end = closing_bracket(end) + 1;
        add_strides(guess, at + 1, end, &usage.strides);
        usage.escapes |=
            end == at + 1 || word_is(at[-1], "&") || word_is(*end, ".");
        usage.writes |= word_in(*end, " = += -= *= /= |= &= ^= ++ -- ") ||
                        word_in(at[-1], " ++ -- ");
        usage.reads |= !word_is(*end, "=");
        indirect |= end - at <= 4;
    }
    /* The index may have been worked out elsewhere. */
    if (!usage.strides.count && (indirect || usage.escapes))
        add_strides(guess, body->words, body->words + body->count,
                    &usage.strides);
    usage.escapes |= !usage.reads && !usage.writes;
    return usage;
}

/* The shapes of C = A x B, if the names are the usual ones. */
static struct strings product_factors(const struct guess *guess,
                                      const struct formal *formal)
{
    static const char *const shapes[][3] = {
        {" a A ", "M", "K"}, {" b B ", "K", "N"}, {" c C ", "M", "N"}};
    struct strings factors = {0};

    for (size_t i = 0; i < COUNT(shapes); i++)
        if (!strings_contain(&guess->sizes, shapes[i][1]) ||
            !strings_contain(&guess->sizes, shapes[i][2]))
            return factors;
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (int j = 1; j < 3 && word_in(formal->name, shapes[i][0]); j++)
            strings_add(guess->draft->arena, &factors, shapes[i][j]);
    return factors;
}

/* The sizes whose product is a buffer's. */
static struct strings factors_of(const struct guess *guess,
                                 const struct formal *formal)
{
    struct arena *arena = guess->draft->arena;
    struct usage usage = usage_of(guess, formal);
    struct strings factors = {0};
    const char *outer = guess->sizes.items[0];

    for (size_t i = 0; i < formal->extents.count; i++) {
        const char *extent = formal->extents.items[i];
        const char *size = size_name(guess, extent);

        if (size || isdigit((unsigned char)*extent))
            strings_add(arena, &factors, size ? size : extent);
    }
    if (factors.count && factors.count == formal->extents.count)
        return factors;
    factors = product_factors(guess, formal);
    if (factors.count && usage.strides.count != 1)
        return factors;
    /* Its rows are out of sight, and too large is safer than too small. */
    if (!usage.strides.count && guess->sizes.count > 1 &&
        (usage.escapes || (formal->is_const && guess->dimensions > 1)))
        strings_add(arena, &usage.strides, guess->sizes.items[1]);
    for (size_t i = guess->sizes.count; i-- > 0;)
        if (!strings_contain(&usage.strides, guess->sizes.items[i]))
            outer = guess->sizes.items[i];
    /* In a matrix product, the input with rows of N has K of them. */
    if (formal->is_const && usage.strides.count == 1 &&
        word_is(usage.strides.items[0], "N") &&
        strings_contain(&guess->sizes, "K"))
        outer = "K";
    factors = (struct strings){0};
    strings_add(arena, &factors, outer);
    for (size_t i = 0; i < usage.strides.count && i < 2; i++)
        strings_add(arena, &factors, usage.strides.items[i]);
    return factors;
}

void guess_sizes(struct guess *guess)
{
    const struct function *kernel = guess->kernel;

    for (size_t i = 0; i < guess->macros.count; i++)
        if (guess->macros.items[i].is_size)
            add_size(guess, guess->macros.items[i].name);
    for (size_t i = 0; i < kernel->nformals; i++)
        if (is_size(&kernel->formals[i]))
            add_size(guess, kernel->formals[i].name);
    if (!guess->sizes.count) {
        add_size(guess, "n");
        guess->size_formals.items[0] = "";
    }
    guess->rank = guess->dimensions > 1 ? guess->dimensions : 1;
    for (size_t i = 0; i < kernel->nformals; i++) {
        int rank = kernel->formals[i].is_pointer
                       ? (int)factors_of(guess, &kernel->formals[i]).count
                       : 0;

        guess->rank = rank > guess->rank ? rank : guess->rank;
    }
}

static int size_value(const struct guess *guess, const char *name, int usual)
{
    for (size_t i = 0; i < guess->macros.count; i++) {
        const struct macro *macro = &guess->macros.items[i];

        if (word_is(macro->name, name) && macro->kind != MACRO_OPEN)
            return (int)macro->value;
    }
    return usual;
}

void write_problems(const struct guess *guess)
{
    struct draft *draft = guess->draft;
    struct text problem = {.arena = draft->arena};
    int value = guess->rank == 1 && guess->sizes.count == 1 ? 1 << 20
                : guess->rank == 1                          ? 4096
                : guess->rank == 2                          ? 256
                                                            : 64;

    value = size_value(guess, guess->sizes.items[0], value);
    for (size_t i = 0; i < guess->sizes.count; i++)
        text_printf(&problem, "%s\"%s\": %d", i ? ", " : "",
                    guess->sizes.items[i],
                    size_value(guess, guess->sizes.items[i], value));
    draft_todo(draft, "put the sizes that you care about in \"problems\"; each "
                      "problem gets its own winner.");
    draft_member(draft, "\"problems\": [{%s}]", text_string(&problem));
}

static const char *role_of(const struct guess *guess,
                           const struct formal *formal)
{
    struct usage usage = usage_of(guess, formal);

    if (formal->is_const || (!usage.writes && !usage.escapes))
        return "in";
    return usage.reads || usage.escapes ? "inout" : "out";
}

static void write_buffer(const struct guess *guess, const struct formal *formal,
                         const char *start)
{
    struct draft *draft = guess->draft;
    struct strings factors = factors_of(guess, formal);
    struct text size = {.arena = draft->arena};
    const char *role = role_of(guess, formal), *fill = "";

    for (size_t i = 0; i < factors.count; i++)
        text_printf(&size, "%s%s", i ? " * " : "", factors.items[i]);
    if (formal->lanes > 1)
        text_printf(&size, " * %d", formal->lanes);
    /* Whole numbers may be indices, so keep them in range. */
    if (formal->type && word_in(formal->type, " i32 u32 i64 u64 ") &&
        word_is(role, "in"))
        fill = arena_printf(draft->arena,
                            ", \"fill\": {\"random\": [0, \"%s - 1\"]}",
                            guess->sizes.items[0]);
    draft_member(draft, "{%s, \"size\": %s, \"role\": \"%s\"%s}", start,
                 draft_quote(draft, text_string(&size)), role, fill);
}

static void write_argument(const struct guess *guess,
                           const struct formal *formal)
{
    struct draft *draft = guess->draft;
    const char *start =
        arena_printf(draft->arena, "\"name\": \"%s\", \"type\": \"%s\"",
                     formal->name, formal->type ? formal->type : "f32");

    if (formal->is_local)
        draft_todo(
            draft,
            "'%s' is local memory: declare it inside the kernel instead.",
            formal->name);
    else if (!formal->type)
        draft_todo(draft, "the type of '%s' is a guess.", formal->name);
    if (formal->is_pointer)
        write_buffer(guess, formal, start);
    else if (is_size(formal))
        draft_member(draft, "{%s, \"value\": \"%s\"}", start,
                     size_name(guess, formal->name));
    else
        draft_member(draft, "{%s, \"value\": 0.5}", start);
}

void write_arguments(const struct guess *guess)
{
    struct draft *draft = guess->draft;

    draft_comment(draft,
                  "The kernel's own parameters, in order. Inputs get random "
                  "values; outputs are checked.");
    draft_todo(
        draft,
        "check each buffer's \"size\" (in elements) and \"role\", and each "
        "scalar's \"value\": they are guessed from the source.");
    draft_open(draft, "arguments", '[');
    for (size_t i = 0; i < guess->kernel->nformals; i++)
        write_argument(guess, &guess->kernel->formals[i]);
    draft_close(draft, ']');
}
