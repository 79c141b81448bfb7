#include "backends/gpu/names.h"

#include <stdlib.h>
#include <string.h>

static const char mark[] = "ctuner names 1";

enum {
    SIZE_DIGITS = 8,
    FOOTER_SIZE = SIZE_DIGITS + sizeof mark - 1,
};

static bool uses_problem(const struct subject *subject, const struct expr *expr)
{
    const struct names *names = subject->stage->names;

    for (size_t i = 0; subject->problem && i < subject->problem->count; i++) {
        int slot = names_find(names, subject->problem->names[i]);

        if (slot >= 0 && expr_uses(expr, names, slot))
            return true;
    }
    return false;
}

static void want(struct arena *arena, struct code_names *names,
                 const char *name)
{
    if (!strings_contain(&names->spelled, name))
        strings_add(arena, &names->spelled, name);
}

bool names_wanted(const struct subject *subject, struct code_names *names,
                  struct error *err)
{
    *names = (struct code_names){0};
    for (size_t i = 0; i < subject->code->nlaunches; i++) {
        const struct launch_spec *launch = &subject->code->launches[i];
        const char *kernel;
        bool on = true;

        /* One artifact serves every problem, so it holds what any may need. */
        if (launch->when && !uses_problem(subject, launch->when) &&
            !expr_truth(launch->when, subject->env, &on, err))
            return false;
        if (!on)
            continue;
        if (!template_expand(launch->kernel, subject->env, NULL, &kernel, err))
            return false;
        want(subject->arena, names, kernel);
    }
    for (size_t i = 0; i < subject->stage->narguments; i++) {
        const char *symbol = subject->stage->arguments[i].symbol;

        if (symbol && !is_identifier(symbol))
            want(subject->arena, names, symbol);
    }
    return true;
}

bool names_recipe(const struct subject *subject, struct hasher *hasher,
                  struct error *err)
{
    struct code_names names;

    if (!names_wanted(subject, &names, err))
        return false;
    hash_list(hasher, "names", &names.spelled);
    return true;
}

bool names_write(struct arena *arena, const char *path, struct bytes code,
                 const struct code_names *names, struct error *err)
{
    struct text pairs = {.arena = arena}, artifact = {.arena = arena};

    for (size_t i = 0; i < names->spelled.count; i++) {
        const char *spelled = names->spelled.items[i];
        const char *lowered = names->lowered.items[i];

        if (strcmp(spelled, lowered) != 0) {
            text_append(&pairs, spelled, strlen(spelled) + 1);
            text_append(&pairs, lowered, strlen(lowered) + 1);
        }
    }
    text_append(&artifact, code.data, code.size);
    if (pairs.size > 0) {
        text_append(&artifact, "", 1);
        text_append(&artifact, pairs.data, pairs.size);
        text_printf(&artifact, "%0*zu%s", SIZE_DIGITS, pairs.size, mark);
    }
    return file_write(path, text_bytes(&artifact), err);
}

bool names_read(struct arena *arena, struct bytes artifact,
                struct code_names *names, struct error *err)
{
    const char *footer;
    size_t size;

    *names = (struct code_names){0};
    if (artifact.size <= FOOTER_SIZE)
        return true;
    footer = artifact.data + artifact.size - FOOTER_SIZE;
    if (memcmp(footer + SIZE_DIGITS, mark, sizeof mark - 1) != 0)
        return true;
    size = strtoul(arena_copy(arena, footer, SIZE_DIGITS), NULL, 10);
    if (size > artifact.size - FOOTER_SIZE || footer[-1] != '\0')
        return error_job(err, "an artifact's list of names is damaged");
    for (const char *at = footer - size; at < footer; at += strlen(at) + 1) {
        bool is_first = names->spelled.count == names->lowered.count;

        strings_add(arena, is_first ? &names->spelled : &names->lowered, at);
    }
    return true;
}

const char *names_lowered(const struct code_names *names, const char *spelled)
{
    for (size_t i = 0; i < names->lowered.count; i++)
        if (strcmp(names->spelled.items[i], spelled) == 0)
            return names->lowered.items[i];
    return spelled;
}
