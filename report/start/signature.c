#include "report/start/signature.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ALIAS_DEPTH = 8,
    MAX_SCOPE_DEPTH = 32,
    MAX_FUNCTIONS = 4096,
    MAX_FORMALS = 256,
};

static const struct {
    const char *type, *words;
} element_types[] = {
    {"i8", " char int8_t int8 "},
    {"u8", " uchar uint8_t uint8 bool _Bool "},
    {"i16", " short int16_t int16 "},
    {"u16", " ushort uint16_t uint16 "},
    {"i32", " int int32_t int32 "},
    {"u32", " uint uint32_t uint32 "},
    {"i64", " long int64_t int64 ssize_t ptrdiff_t intptr_t "},
    {"u64", " ulong uint64_t uint64 size_t uintptr_t "},
    {"f16", " half __half _Float16 __fp16 "},
    {"bf16", " __bf16 __nv_bfloat16 nv_bfloat16 __hip_bfloat16 hip_bfloat16 "},
    {"f32", " float "},
    {"f64", " double "},
};

static const char qualifiers[] =
    " const volatile restrict __restrict __restrict__ __global global "
    "__constant"
    " constant __local local __private struct register static std ";

const char *element_type(const char *word, int *lanes)
{
    char stem[32];
    size_t size = (size_t)snprintf(stem, sizeof stem, "%s", word);

    *lanes = 1;
    for (int pass = 0; pass < 2 && size < sizeof stem; pass++) {
        for (size_t i = 0; i < COUNT(element_types); i++)
            if (word_in(stem, element_types[i].words))
                return element_types[i].type;
        while (size && isdigit((unsigned char)stem[size - 1]))
            size--;
        if (!word_in(stem + size, " 2 3 4 8 16 "))
            break;
        *lanes = (int)strtol(stem + size, NULL, 10);
        stem[size] = '\0';
    }
    *lanes = 1;
    return NULL;
}

struct finder {
    struct arena *arena;
    const struct source_tokens *tokens;
    struct functions found;
};

/* The words that a typedef, a `using` or a macro gives to `name`. */
static struct tokens alias_in(const struct tokens *tokens, const char *name)
{
    for (size_t i = 0; i < tokens->count; i++) {
        const char **at = tokens->words + i, **end = at;

        if (!word_in(*at, " typedef using define "))
            continue;
        while (**end && !word_in(*end, " ; \n { "))
            end++;
        if (word_is(*at, "typedef") && word_is(end[-1], name))
            return (struct tokens){at + 1, (size_t)(end - at) - 2};
        if (!word_is(*at, "typedef") && word_is(at[1], name))
            return (struct tokens){at + 2, (size_t)(end - at) - 2};
    }
    return (struct tokens){0};
}

/* In OpenCL int8 is eight ints, and a vector of three takes the room of four.
 */
static void read_as_opencl(const char *word, struct formal *formal)
{
    if (word_in(word, " int8 int16 uint8 uint16 ")) {
        formal->type = *word == 'u' ? "u32" : "i32";
        formal->lanes = ends_with(word, "8") ? 8 : 16;
    }
    formal->lanes += formal->lanes == 3;
}

static void read_type(const struct finder *finder, struct tokens words,
                      int depth, struct formal *formal)
{
    const struct source_tokens *all = finder->tokens;
    bool is_unsigned = false;

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.words[i];
        struct tokens alias;

        formal->is_const |=
            !formal->is_pointer && word_in(word, " const __constant constant ");
        formal->is_local |= word_in(word, " __local local ");
        formal->is_opencl |= word_in(
            word, " __global global __constant constant __local local ");
        formal->is_pointer |= word_in(word, " * & ");
        is_unsigned |= word_is(word, "unsigned");
        if (!is_identifier(word) || word_in(word, qualifiers) ||
            word_in(word, " signed unsigned ") ||
            (formal->type && word_in(word, " int long ")))
            continue;
        if (!formal->type &&
            (formal->type = element_type(word, &formal->lanes))) {
            if (formal->is_opencl)
                read_as_opencl(word, formal);
            continue;
        }
        alias = alias_in(&all->code, word);
        alias = alias.words ? alias : alias_in(&all->directives, word);
        alias = alias.words ? alias : alias_in(&all->headers, word);
        if (depth < MAX_ALIAS_DEPTH && alias.count <= TOKEN_MARGIN)
            read_type(finder, alias, depth + 1, formal);
    }
    if (is_unsigned)
        formal->type = arena_printf(finder->arena, "u%s",
                                    formal->type ? formal->type + 1 : "32");
}

/* The next comma outside brackets, or `end`. */
static const char **next_comma(const char **at, const char **end)
{
    for (; at < end && !word_is(*at, ","); at++)
        if (word_in(*at, " ( [ < "))
            at = closing_bracket(at);
    return at < end ? at : end;
}

static void add_formal(const struct finder *finder, const char **at,
                       const char **end, struct function *function)
{
    struct formal formal = {.lanes = 1};
    const char **name = at;

    while (name + 1 < end && !word_in(name[1], " [ = ) "))
        name++;
    if (word_is(*at, "void") && at + 1 == end)
        return;
    if (name > at && is_identifier(*name))
        formal.name = *name;
    else
        formal.name = arena_printf(finder->arena, "arg%zu", function->nformals);
    read_type(finder,
              (struct tokens){at, (size_t)(name - at) + (formal.name != *name)},
              0, &formal);
    for (at = name + 1; at < end && word_is(*at, "["); at++) {
        const char **open = at;

        at = closing_bracket(at);
        formal.is_pointer = true;
        if (at - open >= 2 && !word_in(at[-1], qualifiers) &&
            (at - open == 2 || word_in(at[-2], qualifiers)))
            strings_add(finder->arena, &formal.extents, at[-1]);
    }
    PUSH(finder->arena, function->formals, function->nformals) = formal;
}

static void add_templates(struct arena *arena, const char **open,
                          struct function *function)
{
    const char **close = closing_bracket(open);

    for (const char **at = open + 1, **end; at < close; at = end + 1) {
        struct template_formal formal = {.is_type =
                                             word_in(*at, " typename class ")};

        end = next_comma(at, close);
        formal.name = end[-1];
        if (end - at >= 3 && word_is(end[-2], "=")) {
            formal.name = end[-3];
            formal.fallback = end[-1];
        }
        if (is_identifier(formal.name) && function->ntemplates < MAX_FORMALS)
            PUSH(arena, function->templates, function->ntemplates) = formal;
    }
}

struct scope {
    const char *prefix;
    bool is_extern_c;
    int depth;
};

/* `start` to `body` is what stands before a function's opening brace. */
static void add_function(struct finder *finder, const char **start,
                         const char **body, struct scope scope)
{
    struct function function = {.is_extern_c = scope.is_extern_c};
    const char **open = NULL, **close;

    for (const char **at = start; at < body; at++) {
        function.is_entry |= word_in(*at, " __global__ __kernel ") ||
                             (word_is(*at, "kernel") && !word_is(at[1], "("));
        function.is_static |= word_in(*at, " static inline __device__ ");
        function.is_extern_c |= word_is(*at, "\"C\"");
        if (word_is(*at, "=") && !open)
            return;
        if (word_is(*at, "template") && word_is(at[1], "<")) {
            add_templates(finder->arena, ++at, &function);
            at = closing_bracket(at);
        } else if (word_is(*at, "(")) {
            if (is_identifier(at[-1]) && !starts_with(at[-1], "__") &&
                !word_in(at[-1], " noexcept alignas "))
                open = at;
            at = closing_bracket(at);
        }
    }
    if (!open || closing_bracket(open) > body ||
        finder->found.count == MAX_FUNCTIONS)
        return;
    function.name =
        arena_printf(finder->arena, "%s%s",
                     function.is_extern_c ? "" : scope.prefix, open[-1]);
    close = closing_bracket(open);
    for (const char **at = open + 1, **end;
         at < close && function.nformals < MAX_FORMALS; at = end + 1) {
        end = next_comma(at, close);
        add_formal(finder, at, end, &function);
    }
    function.body =
        (struct tokens){body, (size_t)(closing_bracket(body) - body)};
    PUSH(finder->arena, finder->found.items, finder->found.count) = function;
}

static void find_in(struct finder *finder, const char **at, const char **end,
                    struct scope scope)
{
    for (const char **start = at; at < end; at++) {
        struct scope inner = {scope.prefix, scope.is_extern_c, scope.depth + 1};
        const char **close;

        if (word_is(*at, ";"))
            start = at + 1;
        if (!word_is(*at, "{"))
            continue;
        close = closing_bracket(at);
        inner.is_extern_c |= word_is(at[-1], "\"C\"");
        if (word_is(at[-2], "namespace"))
            inner.prefix =
                arena_printf(finder->arena, "%s%s::", scope.prefix, at[-1]);
        if (!word_is(at[-1], "\"C\"") && !word_is(at[-2], "namespace"))
            add_function(finder, start, at, scope);
        else if (scope.depth < MAX_SCOPE_DEPTH)
            find_in(finder, at + 1, close, inner);
        at = close;
        start = at + 1;
    }
}

struct functions functions_find(struct arena *arena,
                                const struct source_tokens *tokens)
{
    struct finder finder = {.arena = arena, .tokens = tokens};

    find_in(&finder, tokens->code.words,
            tokens->code.words + tokens->code.count,
            (struct scope){.prefix = ""});
    return finder.found;
}

const struct function *function_named(const struct functions *functions,
                                      const char *name)
{
    for (size_t i = 0; i < functions->count; i++) {
        const char *full = functions->items[i].name, *last = strrchr(full, ':');

        if (word_is(full, name) || (last && word_is(last + 1, name)))
            return &functions->items[i];
    }
    return NULL;
}
