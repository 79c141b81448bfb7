#include "core/base/document_scan.h"

#include "core/base/document.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NUMBER_LENGTH = 63 /* what cJSON reads */
};

struct scanner {
    struct arena *arena;
    const struct source *source;
    struct error *err;
    size_t at;
    char *copy; /* made when the first byte is blanked */
    int depth;
};

#define fail_at(scan, offset, ...)                                             \
    error_at((scan)->err, (scan)->source, offset, __VA_ARGS__)
#define fail_here(scan, ...) fail_at(scan, (scan)->at, __VA_ARGS__)

static bool scan_value(struct scanner *scan);

/* 0 at the end. */
static unsigned char peek(const struct scanner *scan)
{
    return scan->at < scan->source->size ? scan->source->text[scan->at] : 0;
}

static bool looking_at(const struct scanner *scan, const char *text)
{
    size_t size = strlen(text);

    return scan->source->size - scan->at >= size &&
           memcmp(scan->source->text + scan->at, text, size) == 0;
}

static bool take(struct scanner *scan, const char *text)
{
    if (!looking_at(scan, text))
        return false;
    scan->at += strlen(text);
    return true;
}

static void blank(struct scanner *scan, size_t start, size_t end)
{
    if (!scan->copy)
        scan->copy =
            arena_copy(scan->arena, scan->source->text, scan->source->size);
    memset(scan->copy + start, ' ', end - start);
}

/* What comes along with text pasted from a web page, or from DOS. */
static bool take_odd_space(struct scanner *scan)
{
    return take(scan, "\xc2\xa0") || take(scan, "\xe2\x80\x8b") ||
           take(scan, "\xef\xbb\xbf") || take(scan, "\f") || take(scan, "\x1a");
}

static bool skip_space(struct scanner *scan)
{
    for (;;) {
        unsigned char c = peek(scan);
        size_t start = scan->at;

        if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
            scan->at++;
            continue;
        }
        if (c > ' ' && c < 0x80 && c != '/')
            return true;
        if (take(scan, "//")) {
            while (peek(scan) && peek(scan) != '\n' && peek(scan) != '\r')
                scan->at++;
        } else if (take(scan, "/*")) {
            for (; !take(scan, "*/"); scan->at++)
                if (!peek(scan))
                    return fail_at(scan, start, "this comment never ends");
        } else if (!take_odd_space(scan)) {
            return true;
        }
        blank(scan, start, scan->at);
    }
}

static bool fail_expected(struct scanner *scan, const char *wanted)
{
    const char *hint = "";

    if (!peek(scan))
        hint = ", but the file ends";
    else if (peek(scan) == '#')
        hint = "; a comment starts with //";
    else if (peek(scan) == '\'')
        hint = "; JSON takes double quotes, not single ones";
    else if (looking_at(scan, "\xe2\x80\x9c") ||
             looking_at(scan, "\xe2\x80\x9d") ||
             looking_at(scan, "\xe2\x80\x9e"))
        hint = "; JSON takes straight quotes (\"), not curly ones";
    else if (looking_at(scan, "True") || looking_at(scan, "False") ||
             looking_at(scan, "None"))
        hint = "; JSON spells them true, false and null";
    else if (looking_at(scan, "NaN") || looking_at(scan, "Infinity"))
        hint = "; JSON has only finite numbers";
    else if (looking_at(scan, "<<<<<<<"))
        hint = "; this is a merge conflict";
    else if (isalpha(peek(scan)))
        hint = "; keys, words and expressions go in double quotes";
    return fail_here(scan, "expected %s%s", wanted, hint);
}

/* The code after a backslash and a `u`, or -1. */
static long take_code(struct scanner *scan)
{
    char digits[5] = "";

    for (size_t i = 0; i < 4; i++, scan->at++) {
        if (!isxdigit(peek(scan)))
            return -1;
        digits[i] = (char)peek(scan);
    }
    return strtol(digits, NULL, 16);
}

static bool scan_escape(struct scanner *scan)
{
    size_t start = scan->at++;
    long code;

    if (peek(scan) && strchr("\"\\/bfnrt", peek(scan))) {
        scan->at++;
        return true;
    }
    code = take(scan, "u") ? take_code(scan) : -1;
    if (code < 0)
        return fail_at(scan, start,
                       "unknown escape; write \\\\ for a backslash");
    if (code == 0)
        return fail_at(scan, start, "a string cannot hold a NUL");
    if (code >> 11 != 0x1b)
        return true;
    if (code >> 10 == 0x36 && take(scan, "\\u") &&
        take_code(scan) / 1024 == 0x37)
        return true;
    return fail_at(scan, start, "this is half of a surrogate pair");
}

static bool scan_string(struct scanner *scan)
{
    size_t start = scan->at++;

    for (unsigned char c; (c = peek(scan)) != '"';) {
        if (!c || c == '\n' || c == '\r')
            return fail_at(scan, start, "this string does not end on its line");
        if (c != '\\')
            scan->at++;
        else if (!scan_escape(scan))
            return false;
    }
    scan->at++;
    return true;
}

static bool take_digits(struct scanner *scan)
{
    size_t start = scan->at;

    while (isdigit(peek(scan)))
        scan->at++;
    return scan->at > start;
}

static bool scan_number(struct scanner *scan)
{
    char spelling[MAX_NUMBER_LENGTH + 1] = "";
    size_t start = scan->at;
    bool sound, exponent;

    take(scan, "-");
    sound = take(scan, "0") || take_digits(scan);
    if (take(scan, "."))
        sound &= take_digits(scan);
    exponent = take(scan, "e") || take(scan, "E");
    if (exponent) {
        if (!take(scan, "-"))
            take(scan, "+");
        sound &= take_digits(scan);
    }
    if (!sound || isalnum(peek(scan)) || peek(scan) == '.' || peek(scan) == '_')
        return fail_at(scan, start,
                       "malformed number; write it as 16, -0.5 or 1e-3, or put "
                       "an expression in double quotes");
    if (scan->at - start > MAX_NUMBER_LENGTH)
        return fail_at(scan, start, "a number has at most %d characters",
                       MAX_NUMBER_LENGTH);
    memcpy(spelling, scan->source->text + start, scan->at - start);
    if (exponent && isinf(strtod(spelling, NULL)))
        return fail_at(scan, start, "this number is too large");
    return true;
}

static bool scan_member(struct scanner *scan)
{
    if (peek(scan) != '"')
        return fail_expected(scan, "a key or '}'");
    if (!scan_string(scan) || !skip_space(scan))
        return false;
    if (!take(scan, ":"))
        return fail_expected(scan, "':' after the key");
    return skip_space(scan) && scan_value(scan);
}

static bool fail_after_item(struct scanner *scan, size_t start, size_t item_end,
                            int close)
{
    if (!peek(scan))
        return fail_at(scan, start, "this '%c' is never closed",
                       scan->source->text[start]);
    if (strchr("\"{[", peek(scan)) || isdigit(peek(scan)))
        return fail_at(scan, item_end, "a comma is missing here");
    if (strchr("*/+-%", peek(scan)))
        return fail_here(scan, "an expression goes in double quotes");
    return fail_expected(scan, close == '}' ? "',' or '}'" : "',' or ']'");
}

static bool scan_container(struct scanner *scan, int close)
{
    size_t start = scan->at++;

    if (++scan->depth > DOCUMENT_MAX_DEPTH)
        return fail_at(scan, start, "nested deeper than the limit of %d",
                       DOCUMENT_MAX_DEPTH);
    if (!skip_space(scan))
        return false;
    while (peek(scan) != close) {
        size_t item_end, comma;

        if (!(close == '}' ? scan_member(scan) : scan_value(scan)))
            return false;
        item_end = scan->at;
        if (!skip_space(scan))
            return false;
        if (peek(scan) == close)
            break;
        if (peek(scan) != ',')
            return fail_after_item(scan, start, item_end, close);
        comma = scan->at++;
        if (!skip_space(scan))
            return false;
        if (peek(scan) == close)
            blank(scan, comma, comma + 1);
    }
    scan->at++;
    scan->depth--;
    return true;
}

static bool scan_value(struct scanner *scan)
{
    unsigned char c = peek(scan);

    if (c == '{' || c == '[')
        return scan_container(scan, c == '{' ? '}' : ']');
    if (c == '"')
        return scan_string(scan);
    if (isdigit(c) || c == '-' || c == '+' || c == '.')
        return scan_number(scan);
    return take(scan, "true") || take(scan, "false") || take(scan, "null") ||
           fail_expected(scan, "a value");
}

bool document_scan(struct arena *arena, const struct source *source,
                   struct bytes *strict, struct error *err)
{
    struct scanner scan = {.arena = arena, .source = source, .err = err};

    if (!skip_space(&scan))
        return false;
    if (!peek(&scan))
        return error_input(err, "%s: the file is empty", source->name);
    if (!scan_value(&scan) || !skip_space(&scan))
        return false;
    if (peek(&scan))
        return fail_here(&scan, "text follows the end of the document");
    *strict =
        (struct bytes){scan.copy ? scan.copy : source->text, source->size};
    return true;
}
