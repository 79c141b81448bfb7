#include "report/export/translator.h"

#include "report/export/c_text.h"

#include <string.h>

struct term term_known(struct value value)
{
    return (struct term){.kind = TERM_KNOWN, .value = value};
}

struct term term_number(struct translator *t, const char *format, ...)
{
    enum {
        MAX_CODE = 1 << 16
    };
    struct text code = {.arena = t->arena};
    va_list args;

    va_start(args, format);
    text_vprintf(&code, format, args);
    va_end(args);
    if (code.size > MAX_CODE)
        return term_fail(t);
    return (struct term){.kind = TERM_NUMBER, .code = text_string(&code)};
}

struct term term_fail(struct translator *t)
{
    t->failed = true;
    return term_known(value_int(0));
}

bool term_is_list(struct term term)
{
    return term.value.kind == VALUE_LIST || term.value.kind == VALUE_TUPLE;
}

struct term term_item(struct term list, size_t index)
{
    return list.kind == TERM_ITEMS ? list.items[index]
                                   : term_known(list.value.items[index]);
}

static bool is_string(struct term term)
{
    return term.kind == TERM_STRING || term.value.kind == VALUE_STRING;
}

const char *code_of_number(struct translator *t, struct term term)
{
    struct text code = {.arena = t->arena};

    if (term.kind == TERM_NUMBER && term.value.kind == VALUE_BOOL)
        return arena_printf(t->arena, "(%s ? 1.0 : 0.0)", term.code);
    if (term.kind == TERM_NUMBER)
        return term.code;
    if (term.kind != TERM_KNOWN || !value_is_number(term.value))
        term = term_fail(t);
    value_print(&code, value_float(value_to_double(term.value)));
    return *text_string(&code) == '-'
               ? arena_printf(t->arena, "(%s)", text_string(&code))
               : text_string(&code);
}

static const char *code_of_string(struct translator *t, struct term term)
{
    struct text code = {.arena = t->arena};

    if (term.kind == TERM_STRING)
        return term.code;
    c_string(&code, term.value.string);
    return text_string(&code);
}

const char *code_of_truth(struct translator *t, struct term term)
{
    if (term.kind == TERM_STRING)
        return arena_printf(t->arena, "(*%s != 0)", term.code);
    if (term.kind == TERM_ITEMS)
        return term.value.count ? "1" : "0";
    if (term.kind == TERM_KNOWN)
        return value_truth(term.value) ? "1" : "0";
    return term.value.kind == VALUE_BOOL
               ? term.code
               : arena_printf(t->arena, "(%s != 0)", term.code);
}

struct term term_truth(struct translator *t, const char *format, ...)
{
    struct text code = {.arena = t->arena};
    va_list args;

    va_start(args, format);
    text_vprintf(&code, format, args);
    va_end(args);

    struct term term = term_number(t, "%s", text_string(&code));

    term.value.kind = VALUE_BOOL;
    return term;
}

struct term term_join(struct translator *t, bool both, struct term a,
                      struct term b)
{
    if (a.kind == TERM_KNOWN && value_truth(a.value) != both)
        return term_known(value_bool(!both));
    if (a.kind == TERM_KNOWN && b.kind == TERM_KNOWN)
        return term_known(value_bool(value_truth(b.value)));
    if (a.kind == TERM_KNOWN)
        return term_truth(t, "%s", code_of_truth(t, b));
    if (b.kind == TERM_KNOWN && value_truth(b.value) == both)
        return term_truth(t, "%s", code_of_truth(t, a));
    return term_truth(t, "(%s %s %s)", code_of_truth(t, a), both ? "&&" : "||",
                      code_of_truth(t, b));
}

struct term term_equal(struct translator *t, struct term a, struct term b)
{
    struct term same = term_known(value_bool(true));

    if (term_is_list(a) || term_is_list(b)) {
        if (a.value.kind != b.value.kind || a.value.count != b.value.count)
            return term_known(value_bool(false));
        for (size_t i = 0; i < a.value.count; i++) {
            struct term one = term_equal(t, term_item(a, i), term_item(b, i));

            if (one.kind == TERM_KNOWN && !value_truth(one.value))
                return one;
            same = term_join(t, true, same, one);
        }
        return same;
    }
    if (a.kind == TERM_KNOWN && b.kind == TERM_KNOWN)
        return term_known(value_bool(!value_compare(a.value, b.value)));
    if (is_string(a) != is_string(b))
        return term_known(value_bool(false));
    if (is_string(a))
        return term_truth(t, "%s_same(%s, %s)", t->job->prefix,
                          code_of_string(t, a), code_of_string(t, b));
    return term_truth(t, "(%s == %s)", code_of_number(t, a),
                      code_of_number(t, b));
}

struct term term_choose(struct translator *t, const char *condition,
                        struct term yes, struct term no)
{
    if (!is_string(yes) || !is_string(no))
        return term_number(t, "(%s ? %s : %s)", condition,
                           code_of_number(t, yes), code_of_number(t, no));
    return (struct term){.kind = TERM_STRING,
                         .code = arena_printf(t->arena, "(%s ? %s : %s)",
                                              condition, code_of_string(t, yes),
                                              code_of_string(t, no))};
}

void emit(struct translator *t, const char *format, ...)
{
    va_list args;

    t->depth -= *format == '}';
    text_printf(t->body, "%*s", 4 * t->depth, "");
    va_start(args, format);
    text_vprintf(t->body, format, args);
    va_end(args);
    text_char(t->body, '\n');
    t->depth += ends_with(format, "{");
}

const char *temporary(struct translator *t)
{
    return arena_printf(t->arena, "t[%d]", t->ntemporaries++);
}
