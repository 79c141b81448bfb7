/* Reads keys. rocmlir_options.c writes them. */
#include "core/spec/rocmlir.h"

#include "core/spec/rocmlir_options.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_WORDS = 256,
    MAX_PROBLEMS = 100000,
    MAX_TITLE_LINES = 20,
};

struct word {
    const char *text;
    size_t offset;
};

struct pair {
    const char *name;
    const char *value; /* NULL: a switch on its own */
    size_t offset;
    const struct key_option *option; /* NULL: one that we do not know */
    bool missing;                    /* expansion fills it in */
};

struct line {
    struct word words[MAX_WORDS];
    size_t nwords;
    size_t nprefix; /* words of arch and counts */
    const struct key_operation *op;
    struct pair *pairs;
    size_t npairs;
};

struct reader {
    struct arena *arena;
    const struct source *source;
    struct error *err;
    struct map seen;
    struct bindings *problems;
    size_t count;
};

/* A spreadsheet leaves its own separators and quotes between the words. */
static size_t gap_length(const char *text)
{
    if (starts_with(text, "\xc2\xa0"))
        return 2;
    return *text && strchr(" \t,;\"", *text) ? 1 : 0;
}

/* Splits the line at `*at` and moves past it. False if it is too long. */
static bool split_line(struct arena *arena, const struct source *source,
                       size_t *at, struct line *line)
{
    const char *text = source->text;
    size_t i = *at, end = i;

    while (end < source->size && text[end] != '\n' && text[end] != '\r')
        end++;
    *at = end + 1;
    line->nwords = 0;
    while (i < end && text[i] != '#') {
        size_t start = i;

        while (i < end && !gap_length(text + i))
            i++;
        if (i == start) {
            i += gap_length(text + i);
            continue;
        }
        if (line->nwords == MAX_WORDS)
            return false;
        line->words[line->nwords++] =
            (struct word){arena_copy(arena, text + start, i - start), start};
    }
    return true;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && isalpha((unsigned char)word[1]);
}

static bool is_count(const char *word)
{
    return *word && strlen(word) < 19 && !word[strspn(word, "0123456789")];
}

static const struct key_option *find_option(const struct key_operation *op,
                                            const char *name)
{
    int (*compare)(const char *, const char *) =
        op == &key_conv ? strcmp : strcasecmp;

    for (size_t i = 0; i < op->noptions; i++)
        if (!compare(op->options[i].name, name))
            return &op->options[i];
    return NULL;
}

static const struct key_operation *guess_operation(const struct line *line)
{
    for (size_t i = 0; i < line->nwords; i++) {
        const char *word = line->words[i].text;

        if (starts_with(word, "conv") || !strcmp(word, "-H"))
            return &key_conv;
        if (!strncasecmp(word, "-seq_len", 8) || !strcasecmp(word, "-transQ"))
            return &key_attention;
    }
    return &key_gemm;
}

static bool is_key_line(const struct line *line)
{
    const struct key_operation *op = guess_operation(line);
    const char *first = line->nwords ? line->words[0].text : "";
    size_t known = 0;

    for (size_t i = 0; i < line->nwords; i++)
        if (is_option(line->words[i].text))
            known += find_option(op, line->words[i].text + 1) != NULL;
    return known >= 2 && (is_option(first) || starts_with(first, "conv") ||
                          strstr(first, "gfx"));
}

/* Where the first key starts, past any title; false if there is none. */
static bool find_first_key(const struct source *source, size_t *start)
{
    struct arena scratch = {0};
    struct line *line = NEW(&scratch, struct line, 1);
    size_t at = 0, titles = 0;
    bool found = false;

    while (!found && at < source->size && titles < MAX_TITLE_LINES) {
        *start = at;
        split_line(&scratch, source, &at, line);
        found = is_key_line(line);
        titles += line->nwords > 0;
        if (line->nwords && is_option(line->words[0].text))
            titles = MAX_TITLE_LINES; /* a broken key is no title */
    }
    arena_free(&scratch);
    return found;
}

bool rocmlir_looks_like_keys(const struct source *source)
{
    size_t start;

    return find_first_key(source, &start);
}

static struct pair *find_pair(const struct line *line, const char *name)
{
    for (size_t i = 0; i < line->npairs; i++)
        if (!strcmp(line->pairs[i].name, name))
            return &line->pairs[i];
    return NULL;
}

static bool check_pair(struct reader *r, const struct line *line,
                       const struct pair *pair)
{
    static const char *const own[] = {"op", "arch", "numCU", "numChiplets",
                                      "key"};
    const char *name = key_identifier(r->arena, pair->name);
    bool taken = !is_identifier(name);

    for (size_t i = 0; i < COUNT(own); i++)
        taken |= !strcmp(name, own[i]);
    if (taken)
        return error_at(r->err, r->source, pair->offset,
                        "'-%s' cannot name an option", pair->name);
    if (find_pair(line, pair->name))
        return error_at(r->err, r->source, pair->offset, "-%s is given twice",
                        pair->name);
    if (!pair->option)
        return true;
    if (!pair->value)
        return error_at(r->err, r->source, pair->offset, "-%s needs a value",
                        pair->name);
    if (pair->option->kind == KEY_SIZE && !is_count(pair->value))
        return error_at(r->err, r->source, pair->offset,
                        "-%s needs a whole number, not '%s'", pair->name,
                        pair->value);
    if (pair->option->kind == KEY_DIRECTION &&
        (strlen(pair->value) != 1 || !strchr("124", *pair->value)))
        return error_at(r->err, r->source, pair->offset,
                        "-F is 1 (forward), 2 (backward) or 4 (weights)");
    return true;
}

static size_t prefix_length(const struct line *line)
{
    size_t count = strstr(line->words[0].text, "gfx") != NULL;

    while (count && count < 3 && count < line->nwords &&
           is_count(line->words[count].text))
        count++;
    return count;
}

static bool read_pairs(struct reader *r, struct line *line)
{
    line->op = guess_operation(line);
    line->nprefix = prefix_length(line);
    line->pairs = NEW(r->arena, struct pair, line->nwords + line->op->noptions);
    line->npairs = 0;
    for (size_t i = line->nprefix; i < line->nwords; i++) {
        struct word word = line->words[i];
        struct pair pair = {.name = word.text + 1, .offset = word.offset};

        if (i == line->nprefix && starts_with(word.text, "conv")) {
            pair.name = "";
            pair.value = word.text;
        } else if (!is_option(word.text)) {
            return error_at(r->err, r->source, word.offset,
                            "expected an option such as -m, not '%s'",
                            word.text);
        } else if (i + 1 < line->nwords &&
                   !is_option(line->words[i + 1].text)) {
            pair.value = line->words[++i].text;
        }
        pair.option = find_option(line->op, pair.name);
        if (pair.option)
            pair.name = pair.option->name;
        if (!check_pair(r, line, &pair))
            return false;
        line->pairs[line->npairs++] = pair;
    }
    return true;
}

/* Puts each option that expands where the compiler would print it. */
static bool add_missing(struct reader *r, struct line *line)
{
    size_t at = 0;

    for (size_t i = 0; i < line->op->noptions; i++) {
        const struct key_option *option = &line->op->options[i];
        const struct pair *given = find_pair(line, option->name);

        if (given) {
            at = given - line->pairs + 1;
        } else if (option->kind == KEY_SIZE) {
            return error_at(r->err, r->source, line->words[0].offset,
                            "this %s key lacks -%s", line->op->name,
                            option->name);
        } else if (key_is_needed(option->kind)) {
            memmove(line->pairs + at + 1, line->pairs + at,
                    (line->npairs++ - at) * sizeof *line->pairs);
            line->pairs[at++] = (struct pair){
                .name = option->name, .option = option, .missing = true};
        }
    }
    return true;
}

static const char *line_type(const struct line *line)
{
    if (line->op == &key_conv)
        return key_conv_type(find_pair(line, "")->value);
    return find_pair(line, "t")->value;
}

static struct value pair_value(struct arena *arena, const struct line *line,
                               const struct pair *pair)
{
    if (!pair->value)
        return value_bool(true);
    switch (pair->option ? pair->option->kind : KEY_EXTRA) {
    case KEY_BOOLEAN:
    case KEY_SWITCH:
        return value_bool(!strcasecmp(pair->value, "true") ||
                          !strcmp(pair->value, "1"));
    case KEY_TYPE:
        return value_string(line_type(line));
    case KEY_LAYOUT:
        return value_string(pair->value);
    default:
        return value_from_text(arena, pair->value);
    }
}

static const char *line_text(struct arena *arena, const struct line *line)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < line->npairs; i++) {
        const struct pair *pair = &line->pairs[i];

        if (*pair->name)
            text_printf(&text, " -%s", pair->name);
        if (pair->value)
            text_printf(&text, " %s", pair->value);
    }
    return text_string(&text) + 1;
}

static void add_problem(struct reader *r, const struct line *line)
{
    static const char *const prefix[] = {"arch", "numCU", "numChiplets"};
    size_t room = line->nprefix + line->npairs + 2, n = 0;
    const char **names = NEW(r->arena, const char *, room);
    struct value *values = NEW(r->arena, struct value, room);
    const char *written = line_text(r->arena, line);

    for (; n < line->nprefix && n < COUNT(prefix); n++) {
        names[n] = prefix[n];
        values[n] = value_from_text(r->arena, line->words[n].text);
    }
    names[n] = "op";
    values[n++] = value_string(line->op->name);
    for (size_t i = 0; i < line->npairs; i++) {
        const struct pair *pair = &line->pairs[i];

        if (pair->option && pair->option->fixed)
            continue;
        names[n] = key_identifier(r->arena, pair->name);
        values[n++] = pair_value(r->arena, line, pair);
    }

    struct bindings problem = {n, names, values};
    struct key key = bindings_key(&problem);

    if (map_get(&r->seen, key))
        return;
    map_put(&r->seen, key, values);
    if (strcmp(written, rocmlir_key(r->arena, &problem)) != 0) {
        names[n] = "key";
        values[n] = value_string(written);
        problem.count++;
    }
    PUSH(r->arena, r->problems, r->count) = problem;
}

/* Eight-bit convolutions only run forward. */
static bool is_supported(const struct line *line)
{
    const struct pair *word = find_pair(line, ""), *way = find_pair(line, "F");

    return line->op != &key_conv || !(word->missing || way->missing) ||
           *way->value == '1' || !strchr(word->value, '8');
}

/* Gives each missing pair from `first` on each of its values. */
static void expand(struct reader *r, struct line *line, size_t first,
                   const char *layout)
{
    static const char *const booleans[] = {"false", "true", NULL};
    static const char *const directions[] = {"1", "2", "4", NULL};
    const char *one[] = {layout, NULL};
    const char *const *choices = one;

    while (first < line->npairs && !line->pairs[first].missing)
        first++;
    if (first == line->npairs) {
        if (is_supported(line))
            add_problem(r, line);
        return;
    }

    struct pair *pair = &line->pairs[first];

    if (pair->option->kind == KEY_TYPE)
        choices = line->op->types;
    else if (pair->option->kind == KEY_OUT_TYPE)
        one[0] = key_out_type(line_type(line));
    else if (pair->option->kind == KEY_BOOLEAN)
        choices = booleans;
    else if (pair->option->kind == KEY_DIRECTION)
        choices = directions;
    for (; *choices; choices++) {
        pair->value = *choices;
        expand(r, line, first + 1, layout);
    }
}

bool rocmlir_problems(struct arena *arena, const struct source *source,
                      struct bindings **problems, size_t *count,
                      struct error *err)
{
    struct reader r = {arena, source, err, {.arena = arena}, NULL, 0};
    struct line *line = NEW(arena, struct line, 1);
    size_t at;

    if (!find_first_key(source, &at))
        at = 0;
    while (at < source->size) {
        size_t start = at;

        if (!split_line(arena, source, &at, line))
            return error_at(err, source, start, "a key has at most %d words",
                            MAX_WORDS);
        if (!line->nwords)
            continue;
        if (!read_pairs(&r, line) || !add_missing(&r, line))
            return false;
        expand(&r, line, 0, "NHWC");
        if (line->op == &key_conv)
            expand(&r, line, 0, "NCHW");
        if (r.count > MAX_PROBLEMS)
            return error_at(err, source, start,
                            "these keys make more than %d problems",
                            MAX_PROBLEMS);
    }
    if (!r.count)
        return error_input(err, "%s holds no tuning key", source->name);
    *problems = r.problems;
    *count = r.count;
    return true;
}
