#include "report/start/macros.h"

#include "core/base/hash.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MACROS = 64,
    MAX_TILE = 32,
    MAX_DEFAULT = 1 << 30,
};

/* Capitals that the languages and their libraries define. */
static const char library_names[] = " NULL NAN INFINITY HUGE_VAL HUGE_VALF "
                                    "MAXFLOAT EOF NDEBUG DEBUG TRUE FALSE GCC ";
static const char *const library_prefixes[] = {
    "_",      "M_",     "FLT_",     "DBL_",  "INT",    "UINT",  "LONG_",
    "ULONG_", "LLONG_", "SIZE_MAX", "CHAR_", "UCHAR_", "SHRT_", "RAND_",
    "EXIT_",  "CLK_",   "CL_",      "CUDA",  "HIP_",   "CLOCK", "FP_"};
static const char size_names[] =
    " M N K NX NY NZ SIZE LENGTH WIDTH HEIGHT DEPTH ROWS COLS ";
/* Kernel Tuner's kernels spell their parameters in lower case. */
static const char *const tuner_prefixes[] = {"block_size_", "tile_size_",
                                             "loop_unroll_factor"};

struct finder {
    struct arena *arena;
    struct map settled; /* names that cannot be open */
    struct macros found;
};

static bool has_prefix(const char *word, const char *const *prefixes,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(word, prefixes[i]))
            return true;
    return false;
}

static bool looks_tunable(const char *word)
{
    if (has_prefix(word, tuner_prefixes, COUNT(tuner_prefixes)))
        return true;
    for (const char *at = word; *at; at++)
        if (islower((unsigned char)*at))
            return false;
    return is_identifier(word) && !word_in(word, library_names) &&
           !has_prefix(word, library_prefixes, COUNT(library_prefixes));
}

/* False if it was settled already. */
static bool settle(struct finder *finder, const char *name)
{
    struct key key = key_of(name, strlen(name));

    if (map_get(&finder->settled, key))
        return false;
    map_put(&finder->settled, key, finder);
    return true;
}

static void add_macro(struct finder *finder, struct macro macro)
{
    if (settle(finder, macro.name) && finder->found.count < MAX_MACROS)
        PUSH(finder->arena, finder->found.items, finder->found.count) = macro;
}

/* `at` follows the macro's name. */
static bool read_integer(const char **at, int64_t *value)
{
    bool bracketed = word_is(*at, "(");
    const char *word = at[bracketed];
    char *end;

    *value = strtoll(word, &end, 0) + word_is(word, "true");
    if (!word_is(at[1 + 2 * bracketed], "\n"))
        return false;
    return word_in(word, " true false ") ||
           (isdigit((unsigned char)*word) && !end[strspn(end, "uUlL")] &&
            *value <= MAX_DEFAULT);
}

/* The name that `#ifndef X` or `#if !defined(X)` tests, or "". */
static const char *absent_name(const char **line)
{
    if (word_is(line[1], "ifndef"))
        return line[2];
    if (word_is(line[1], "if") && word_is(line[2], "!") &&
        word_is(line[3], "defined"))
        return line[word_is(line[4], "(") ? 5 : 4];
    return "";
}

static void find_defined(struct finder *finder, const struct tokens *directives)
{
    const char *guard = "";

    for (size_t i = 0; i < directives->count; i++) {
        const char **line = directives->words + i;
        struct macro macro = {.name = line[2], .kind = MACRO_FIXED};

        if (!word_is(*line, "#") || (i && !word_is(line[-1], "\n")))
            continue;
        if (word_in(line[1], " if ifdef ifndef else endif "))
            guard = absent_name(line);
        finder->found.has_tuner_guard |= word_is(guard, "kernel_tuner");
        if (!word_is(line[1], "define") || !is_identifier(macro.name))
            continue;
        if (word_is(guard, macro.name) || word_is(guard, "kernel_tuner"))
            macro.kind = MACRO_GUARDED;
        if (read_integer(line + 3, &macro.value) && macro.name[0] != '_')
            add_macro(finder, macro);
        settle(finder, macro.name);
        /* The parameters of a macro that is like a function. */
        for (const char **at = line + 4;
             word_is(line[3], "(") && is_identifier(*at) &&
             word_in(at[1], " , ) ") &&
             !word_is(closing_bracket(line + 3)[1], "\n");
             at += 2)
            settle(finder, *at);
    }
}

/* Variables, types, members, enumerators and functions. */
static void settle_declared(struct finder *finder, const struct tokens *code)
{
    for (size_t i = 0; i < code->count; i++) {
        const char **at = code->words + i;
        bool after_type =
            is_identifier(at[-1]) && !word_in(at[-1], " return case else ");

        if (word_is(*at, "{") &&
            (word_is(at[-1], "enum") || word_is(at[-2], "enum")))
            for (const char **name = at; **name && !word_is(*name, "}"); name++)
                if (word_in(name[-1], " { , "))
                    settle(finder, *name);
        if (looks_tunable(*at) &&
            (after_type || is_identifier(at[1]) || word_in(at[-1], " . :: ") ||
             word_in(at[1], " = ( [ . :: ") ||
             (word_is(at[-1], "*") &&
              word_in(at[-2], " float double int void char half const "))))
            settle(finder, *at);
    }
}

/* Whether some #if tests it, and nothing computes with it. */
static bool is_only_tested(const struct source_tokens *tokens, const char *name)
{
    for (size_t i = 0; i < tokens->directives.count; i++) {
        const char **at = tokens->directives.words + i;

        if (word_is(*at, name) && word_in(at[-1], " if elif ! && || ") &&
            (word_in(at[1], " \n && || ) ") || word_in(at[2], " 0 1 ")))
            return !tokens_contain(&tokens->code, name);
    }
    for (size_t i = 0; i < tokens->code.count; i++) {
        const char **at = tokens->code.words + i;

        if (word_is(*at, name) &&
            (word_is(at[1], "?") ||
             (word_in(at[-2], " if constexpr ") && word_is(at[1], ")"))))
            return true;
    }
    return false;
}

/* ROWS or WIDTH may as well be a tile's: one is small, or a loop's step. */
static bool is_size(const struct macro *macro, const struct tokens *code)
{
    if (!word_in(macro->name, size_names))
        return false;
    for (size_t i = 0; i < code->count; i++) {
        const char **at = code->words + i;

        if (word_is(*at, macro->name) && word_is(at[-1], "+=") &&
            word_is(at[1], ")"))
            return false;
    }
    return macro->kind != MACRO_GUARDED || macro->value > MAX_TILE ||
           !macro->name[1];
}

static void find_open(struct finder *finder, const struct tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++) {
        const char **at = tokens->words + i;

        /* Any value, even 0, would satisfy a test for being defined. */
        if (word_in(at[-1], " ifdef ifndef defined undef ") ||
            word_is(at[-2], "defined"))
            continue;
        if (word_is(*at, "#") && word_in(at[1], " include error warning "))
            while (i < tokens->count && !word_is(tokens->words[i], "\n"))
                i++;
        else if (looks_tunable(*at) && !word_is(at[1], "(") &&
                 !word_in(at[-1], " pragma EXTENSION STDC "))
            add_macro(finder, (struct macro){.name = *at, .kind = MACRO_OPEN});
    }
}

struct macros macros_find(struct arena *arena,
                          const struct source_tokens *tokens)
{
    struct finder finder = {.arena = arena, .settled = {.arena = arena}};

    settle(&finder, "EXTENSION");
    find_defined(&finder, &tokens->directives);
    find_defined(&finder, &tokens->headers);
    settle_declared(&finder, &tokens->code);
    settle_declared(&finder, &tokens->headers);
    find_open(&finder, &tokens->code);
    find_open(&finder, &tokens->directives);
    for (size_t i = 0; i < finder.found.count; i++) {
        struct macro *macro = &finder.found.items[i];

        macro->is_size = is_size(macro, &tokens->code);
        macro->is_switch = macro->kind == MACRO_OPEN || macro->value == 1
                               ? is_only_tested(tokens, macro->name) ||
                                     strcasestr(macro->name, "USE_")
                               : macro->value == 0;
    }
    return finder.found;
}
