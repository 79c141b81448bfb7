/* Guesses what to tune, and how a GPU kernel is launched. */
#include "report/start/init.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_UNLIMITED_CANDIDATES = 200
};

static struct knob knob_around(const char *name, int64_t value, bool is_switch)
{
    struct knob knob = {.name = name, .baseline = value};

    if (is_switch)
        return (struct knob){name, {0, 1}, 2, .baseline = value};
    if (value % 2 == 0)
        knob.values[knob.count++] = value / 2;
    knob.values[knob.count++] = value;
    for (int64_t next = 2 * value; knob.count < 3; next *= 2)
        knob.values[knob.count++] = next;
    return knob;
}

static int launch_dimensions(const struct function *kernel)
{
    int dimensions = 1;

    for (size_t i = 0; i < kernel->body.count; i++) {
        const char **at = kernel->body.words + i;

        if (!word_in(
                *at,
                " threadIdx blockIdx get_global_id get_local_id get_group_id "))
            continue;
        if (word_in(at[2], " z 2 "))
            dimensions = 3;
        if (word_in(at[2], " y 1 ") && dimensions < 2)
            dimensions = 2;
    }
    return dimensions;
}

/* 0 to 2 for a name such as BLOCK_X, 3 for one without an axis, else -1. */
static int block_axis(const char *name)
{
    static const char *const stems[] = {"BLOCK", "THREADS", "WG", "LOCAL_SIZE",
                                        "GROUP_SIZE"};
    size_t size = strlen(name);

    if ((strcasestr(name, "_PER_") && !strcasestr(name, "THREADS")) ||
        strcasestr(name, "BLOCKS_") || ends_with(name, "BLOCKS"))
        return -1;
    for (size_t i = 0; i < COUNT(stems); i++) {
        if (!strcasestr(name, stems[i]))
            continue;
        for (int axis = 0; axis < 3; axis++)
            if (strcasecmp(name + size - 2,
                           (const char *[]){"_x", "_y", "_z"}[axis]) == 0)
                return axis;
        return 3;
    }
    return -1;
}

static void add_knob(struct guess *guess, const char *name,
                     const int64_t *given, bool is_switch, bool is_macro)
{
    bool is_block = guess->language->is_gpu && block_axis(name) >= 0;
    int64_t usual = is_switch                ? 0
                    : !is_block              ? 4
                    : guess->dimensions == 1 ? 128
                    : guess->dimensions == 2 ? 16
                                             : 4;
    struct knob knob = knob_around(name, given ? *given : usual, is_switch);

    knob.is_guess = !given;
    knob.is_macro = is_macro;
    PUSH(guess->draft->arena, guess->knobs, guess->nknobs) = knob;
}

static void add_template_knobs(struct guess *guess)
{
    for (size_t i = 0; i < guess->kernel->ntemplates; i++) {
        const struct template_formal *formal = &guess->kernel->templates[i];
        const char *fallback = formal->fallback ? formal->fallback : "";
        int64_t value =
            word_is(fallback, "true") ? 1 : strtol(fallback, NULL, 10);
        bool is_switch = word_in(fallback, " true false 0 ");

        if (!formal->is_type)
            add_knob(guess, formal->name,
                     is_switch || (value > 0 && value < INT32_MAX) ? &value
                                                                   : NULL,
                     is_switch, false);
    }
}

/* The macro or the template parameter that sizes the block along `axis`. */
static const char *find_block(const struct guess *guess, int axis)
{
    const int wanted[] = {axis, 3};

    for (size_t pass = 0; pass < COUNT(wanted); pass++) {
        const char *name = NULL;
        int passed = 0;

        /* Those without an axis take one each, and the last one the rest. */
        for (size_t i = 0; i < guess->nknobs; i++)
            if (block_axis(guess->knobs[i].name) == wanted[pass] &&
                passed++ <= (pass ? axis : 0))
                name = guess->knobs[i].name;
        if (name)
            return name;
        for (size_t i = 0; i < guess->macros.count; i++)
            if (block_axis(guess->macros.items[i].name) == wanted[pass])
                return arena_printf(guess->draft->arena, "%" PRId64,
                                    guess->macros.items[i].value);
    }
    return NULL;
}

void guess_knobs(struct guess *guess)
{
    static const char *const own_blocks[] = {"THREADS_X", "THREADS_Y",
                                             "THREADS_Z"};

    guess->dimensions =
        guess->language->is_gpu ? launch_dimensions(guess->kernel) : 0;
    for (size_t i = 0; i < guess->macros.count; i++) {
        const struct macro *macro = &guess->macros.items[i];

        if (macro->kind != MACRO_FIXED && !macro->is_size)
            add_knob(guess, macro->name,
                     macro->kind == MACRO_GUARDED ? &macro->value : NULL,
                     macro->is_switch, true);
    }
    add_template_knobs(guess);
    for (int axis = 0; axis < 3 && axis < guess->dimensions; axis++) {
        guess->block[axis] = find_block(guess, axis);
        if (guess->block[axis])
            continue;
        guess->block[axis] = own_blocks[axis];
        add_knob(guess, own_blocks[axis], NULL, false, false);
    }
}

static void write_knob(struct draft *draft, const struct knob *knob)
{
    struct text values = {.arena = draft->arena};

    for (size_t i = 0; i < knob->count; i++)
        text_printf(&values, "%s%" PRId64, i ? ", " : "", knob->values[i]);
    if (knob->is_guess)
        draft_todo(draft, "the source gives %s no default: check its values.",
                   knob->name);
    draft_member(draft, "\"%s\": [%s]", knob->name, text_string(&values));
}

static void write_parameters(const struct guess *guess)
{
    struct draft *draft = guess->draft;

    draft_comment(draft,
                  "What to tune: a list, or an expression such as "
                  "\"pow2(8, 64)\". Each reaches the source as a macro.");
    draft_open(draft, "parameters", '{');
    for (size_t i = 0; i < guess->nknobs; i++)
        write_knob(draft, &guess->knobs[i]);
    for (size_t i = 0; i < guess->macros.count; i++)
        if (guess->macros.items[i].kind == MACRO_FIXED &&
            !guess->macros.items[i].is_size)
            draft_todo(draft,
                       "to tune %s, put its #define behind #ifndef %s and list "
                       "its values.",
                       guess->macros.items[i].name,
                       guess->macros.items[i].name);
    if (!guess->nknobs)
        draft_todo(draft,
                   "no tunable macro was found: give the kernel some, such "
                   "as a tile size behind #ifndef, and list their values.");
    draft_close(draft, '}');
}

static void write_constraints(const struct guess *guess)
{
    struct draft *draft = guess->draft;
    const char *const *block = guess->block;

    draft_comment(draft,
                  "Rules that a candidate must meet, written as in Python.");
    if (guess->dimensions < 2) {
        draft_member(draft, "\"constraints\": []");
        return;
    }
    draft_member(draft, "\"constraints\": [\"%s * %s%s%s <= 1024\"]", block[0],
                 block[1], block[2] ? " * " : "", block[2] ? block[2] : "");
}

static void write_defines(const struct guess *guess)
{
    struct text defines = {.arena = guess->draft->arena};

    if (guess->macros.has_tuner_guard)
        text_add(&defines, "\"kernel_tuner\": 1");
    for (size_t i = 0; i < guess->macros.count; i++) {
        const struct macro *macro = &guess->macros.items[i];

        if (macro->is_size && macro->kind != MACRO_FIXED)
            text_printf(&defines, "%s\"%s\": \"%s\"", defines.size ? ", " : "",
                        macro->name, macro->name);
    }
    if (defines.size)
        draft_member(guess->draft, "\"defines\": {%s}", text_string(&defines));
}

void write_space(const struct guess *guess)
{
    struct draft *draft = guess->draft;
    struct text baseline = {.arena = draft->arena},
                pass = {.arena = draft->arena};
    double candidates = 1;

    write_parameters(guess);
    for (size_t i = 0; i < guess->nknobs; i++) {
        const struct knob *knob = &guess->knobs[i];

        candidates *= (double)knob->count;
        text_printf(&baseline, "%s\"%s\": %" PRId64, i ? ", " : "", knob->name,
                    knob->baseline);
        if (!knob->is_macro)
            text_printf(&pass, "%s\"%s\": \"none\"", pass.size ? ", " : "",
                        knob->name);
    }
    if (pass.size)
        draft_member(draft, "\"pass\": {%s}", text_string(&pass));
    write_defines(guess);
    write_constraints(guess);
    draft_comment(draft, "The configuration to beat.");
    draft_member(draft, "\"baseline\": {%s}", text_string(&baseline));
    if (candidates > MAX_UNLIMITED_CANDIDATES)
        draft_member(draft, "\"search\": {\"budget\": %d}",
                     MAX_UNLIMITED_CANDIDATES);
    else
        draft_comment(draft, "Every candidate is tried. For a large space: "
                             "\"search\": {\"budget\": 200}");
}

void write_launch(const struct guess *guess)
{
    struct draft *draft = guess->draft;
    struct text block = {.arena = draft->arena}, grid = {.arena = draft->arena};

    for (int axis = 0; axis < guess->dimensions; axis++) {
        const struct strings *sizes = &guess->sizes;
        const char *comma = axis ? ", " : "";

        text_printf(&block, "%s\"%s\"", comma, guess->block[axis]);
        text_printf(&grid, "%s\"ceil_div(%s, %s)\"", comma,
                    sizes->items[(size_t)axis % sizes->count],
                    guess->block[axis]);
    }
    draft_todo(draft, "check the launch: the grid counts blocks, and gives one "
                      "thread to each element.");
    draft_member(draft, "\"block\": [%s]", text_string(&block));
    draft_member(draft, "\"grid\": [%s]", text_string(&grid));
}
