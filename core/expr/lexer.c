#include "core/expr/lexer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct lexer {
    struct arena *arena;
    const struct expr *expr;
    const char *start;
    struct token token;
    struct error *err;
};

#define fail(lexer, ...)                                                       \
    error_in((lexer)->err, (lexer)->expr, (lexer)->token.offset, __VA_ARGS__)

static bool take(struct lexer *lexer, enum token_kind kind, size_t length)
{
    lexer->token.kind = kind;
    lexer->token.end = lexer->token.offset + length;
    return true;
}

static int number_base(const char *text)
{
    if (text[0] != '0')
        return 10;
    switch (text[1] | 32) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 10;
    }
}

/* Takes in the letters that follow, so that `4k` is one bad number. */
static size_t number_length(const char *text, int base)
{
    size_t length = 1;

    while (is_identifier_char(text[length]) || text[length] == '.' ||
           (base == 10 && (text[length - 1] | 32) == 'e' &&
            (text[length] == '+' || text[length] == '-')))
        length++;
    return length;
}

static bool lex_number(struct lexer *lexer)
{
    int base = number_base(lexer->start);
    size_t length = number_length(lexer->start, base), count = 0;
    char *digits = arena_alloc(lexer->arena, length + 1), *end;
    int shown = length < 40 ? (int)length : 40;

    for (size_t i = base == 10 ? 0 : 2; i < length; i++)
        if (lexer->start[i] != '_' || !is_identifier_char(lexer->start[i + 1]))
            digits[count++] = lexer->start[i];

    bool is_float = base == 10 && strpbrk(digits, ".eE");

    errno = 0;
    lexer->token.value = is_float ? value_float(strtod(digits, &end))
                                  : value_int(strtoll(digits, &end, base));
    if (*end || !count)
        return fail(lexer, "'%.*s' is not a number", shown, lexer->start);
    if (is_float ? !isfinite(lexer->token.value.real) : errno == ERANGE)
        return fail(lexer, "overflow: '%.*s' does not fit in 64 bits", shown,
                    lexer->start);
    if (!is_float && base == 10 && *digits == '0' && lexer->token.value.integer)
        return fail(lexer, "'%.*s' has a leading zero; octal is written 0o17",
                    shown, lexer->start);
    return take(lexer, TOKEN_LITERAL, length);
}

static bool lex_string(struct lexer *lexer)
{
    static const char letters[] = "\\'\"ntr", meanings[] = "\\'\"\n\t\r";
    const char *text = lexer->start;
    size_t end = 1, count = 0;

    while (text[end] && text[end] != text[0])
        end += text[end] == '\\' && text[end + 1] ? 2 : 1;
    if (!text[end])
        return fail(lexer, "this string has no closing quote");

    char *string = arena_alloc(lexer->arena, end);

    for (size_t i = 1; i < end; i++) {
        const char *escape =
            text[i] == '\\' ? strchr(letters, text[i + 1]) : NULL;

        string[count++] = escape ? meanings[escape - letters] : text[i];
        i += escape != NULL;
    }
    lexer->token.value = value_string(string);
    return take(lexer, TOKEN_LITERAL, end + 1);
}

static bool lex_word(struct lexer *lexer)
{
    static const char *const keywords[] = {"and", "or",   "not", "in",
                                           "if",  "else", "for"};
    size_t length = 0;

    while (is_identifier_char(lexer->start[length]))
        length++;
    lexer->token.text = arena_copy(lexer->arena, lexer->start, length);
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (strcmp(lexer->token.text, keywords[i]) == 0)
            return take(lexer, TOKEN_SYMBOL, length);
    return take(lexer, TOKEN_NAME, length);
}

static bool lex_symbol(struct lexer *lexer)
{
    static const char *const symbols[] = {
        "&&", "||", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "(",
        ")",  "[",  "]",  ",",  "+",  "-",  "*",  "/",  "%",  "<",  ">",
        "&",  "|",  "^",  "~",  "!",  ":",  ".",  "{",  "}"};
    const char *text = lexer->start;

    for (size_t i = 0; i < COUNT(symbols); i++) {
        if (*text != *symbols[i] || !starts_with(text, symbols[i]))
            continue;
        lexer->token.text = i == 0 ? "and" : i == 1 ? "or" : symbols[i];
        return take(lexer, TOKEN_SYMBOL, strlen(symbols[i]));
    }
    if (*text == '=')
        return fail(lexer, "unexpected '='; to compare, write '=='");
    if (*text == '?')
        return fail(lexer, "unexpected '?'; write 'x if condition else y'");
    if ((unsigned char)*text <= ' ' || *text == 0x7f || !utf8_length(text))
        return fail(lexer, "unexpected byte 0x%02x", (unsigned char)*text);
    return fail(lexer, "unexpected '%.*s'", (int)utf8_length(text), text);
}

/* A no-break space counts too: text pasted from a page has them. */
static size_t skip_spaces(const char *text, size_t offset)
{
    for (;;) {
        offset += strspn(text + offset, " \t\r\n");
        if (text[offset] != '\xc2' || text[offset + 1] != '\xa0')
            return offset;
        offset += 2;
    }
}

static bool lex_token(struct lexer *lexer)
{
    const char *text = lexer->start;

    if (!*text)
        return take(lexer, TOKEN_END, 0);
    if (is_digit(*text) || (*text == '.' && is_digit(text[1])))
        return lex_number(lexer);
    if (*text == '"' || *text == '\'')
        return lex_string(lexer);
    return is_identifier_char(*text) ? lex_word(lexer) : lex_symbol(lexer);
}

struct token lex(struct arena *arena, const struct expr *expr, size_t offset,
                 struct error *err)
{
    size_t start = skip_spaces(expr->text, offset);
    struct lexer lexer = {
        arena, expr, expr->text + start, {.offset = start}, err};

    if (!lex_token(&lexer))
        take(&lexer, TOKEN_BAD, 0);
    return lexer.token;
}
