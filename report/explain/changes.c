#include "report/explain/changes.h"

#include "core/base/hash.h"

#include <string.h>

enum {
    KEY_DIGITS = 32,
    MOST_SHOWN = 4,
    LONGEST_VALUE = 120,
};

/* All the values of one tag, within one argument or file. */
struct field {
    const char *label;
    struct text value;
    bool is_code; /* a hash or a number that means nothing to people */
};

struct fields {
    struct field *items;
    size_t count;
};

static bool is_one_of(const char *tag, const char *const *tags)
{
    while (*tags && strcmp(*tags, tag) != 0)
        tags++;
    return *tags != NULL;
}

static bool is_hash(const char *text)
{
    struct key key;

    return strlen(text) == KEY_DIGITS && key_parse(text, &key);
}

static struct field *find(const struct fields *fields, const char *label)
{
    for (size_t i = 0; i < fields->count; i++)
        if (strcmp(fields->items[i].label, label) == 0)
            return &fields->items[i];
    return NULL;
}

static const char *plain_name(const char *tag)
{
    static const char *const names[][2] = {
        {"macro", "a macro"},
        {"constant", "a constant"},
        {"compiler", "the compiler"},
        {"kind of device", "the kind of device"},
        {"argument", "the command"},
        {"shape", "the block or the grid"},
        {"pass", "a launch's arguments"},
        {"relative", "relative tolerance"},
        {"absolute", "absolute tolerance"},
        {"expected", "expected file"},
        {"low", "fill"},
        {"high", "fill"},
    };

    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(names[i][0], tag) == 0)
            return names[i][1];
    return tag;
}

static void add_value(struct arena *arena, struct fields *fields,
                      const char *label, const char *value, bool is_code)
{
    struct field *field = find(fields, label);

    if (!field) {
        field = &PUSH(arena, fields->items, fields->count);
        *field = (struct field){label, {.arena = arena}, false};
    }
    text_add(&field->value, field->value.size ? " " : "");
    text_add(&field->value, strcmp(value, "nan") ? value : "the default");
    field->is_code |= is_code;
}

/* Cuts "tag: value". A file's name is the tag of its hash, and may hold ": ".
 */
static const char *cut_value(char *line)
{
    size_t length = strlen(line);
    char *colon = strstr(line, ": ");

    if (!colon)
        return "";
    if (length > KEY_DIGITS + 2 && is_hash(line + length - KEY_DIGITS) &&
        starts_with(line + length - KEY_DIGITS - 2, ": "))
        colon = line + length - KEY_DIGITS - 2;
    *colon = '\0';
    return colon + 2;
}

static struct fields parse(struct arena *arena, const char *trace)
{
    static const char *const codes[] = {"source", "type", "role",  "fill",
                                        "value",  "pass", "shape", "check",
                                        "config", NULL};
    char *rest = arena_strdup(arena, trace), *tag;
    const char *argument = NULL, *file = "a file";
    struct fields fields = {0};

    while ((tag = strsep(&rest, "\n")) && *tag) {
        const char *value = cut_value(tag), *label = plain_name(tag);

        if (strcmp(tag, "kernel") == 0)
            argument = NULL;
        if (strcmp(tag, "name") == 0) {
            argument = value;
            label = "arguments";
        } else if (strcmp(tag, "file") == 0 && !is_hash(value)) {
            file = value;
            continue;
        } else if (strcmp(tag, "content") == 0) {
            label = file;
        } else if (argument) {
            label = arena_printf(arena, "the %s of '%s'", label, argument);
        }
        add_value(arena, &fields, label, value,
                  is_hash(value) || is_one_of(tag, codes));
    }
    return fields;
}

static bool differs(const struct fields *before, const struct fields *now,
                    const char *label)
{
    const struct field *a = find(before, label), *b = find(now, label);

    return a && b &&
           strcmp(text_string(&a->value), text_string(&b->value)) != 0;
}

/* These hashes cover other fields, whose change says more. */
static bool is_implied(const struct fields *before, const struct fields *now,
                       const char *label)
{
    static const char *const covers[][2] = {
        {"the compiler", "flags"},
        {"the compiler", "CPATH"},
        {"the kind of device", "device"},
        {"the kind of device", "driver"},
    };

    for (size_t i = 0; i < COUNT(covers); i++)
        if (!strcmp(covers[i][0], label) && differs(before, now, covers[i][1]))
            return true;
    return starts_with(label, "the ") && differs(before, now, "arguments");
}

static const char *shown(const struct field *field)
{
    return field->value.size ? field->value.data : "nothing";
}

static const char *describe(struct arena *arena, const struct field *was,
                            const struct field *is)
{
    if (!was)
        return arena_printf(arena, "%s was added", is->label);
    if (is->is_code || was->value.size > LONGEST_VALUE ||
        is->value.size > LONGEST_VALUE)
        return arena_printf(arena, "%s changed", is->label);
    return arena_printf(arena, "%s changed from %s to %s", is->label,
                        shown(was), shown(is));
}

const char *describe_changes(struct arena *arena, const char *before,
                             const char *now)
{
    if (strcmp(before, now) == 0)
        return NULL;

    struct fields old = parse(arena, before), new = parse(arena, now);
    struct text text = {.arena = arena};
    struct strings changes = {0};

    for (size_t i = 0; i < new.count; i++) {
        const char *label = new.items[i].label;
        const struct field *was = find(&old, label);

        if ((!was || differs(&old, &new, label)) &&
            !is_implied(&old, &new, label))
            strings_add(arena, &changes, describe(arena, was, &new.items[i]));
    }
    for (size_t i = 0; i < old.count; i++)
        if (!find(&new, old.items[i].label) &&
            !is_implied(&old, &new, old.items[i].label))
            strings_add(
                arena, &changes,
                arena_printf(arena, "%s was removed", old.items[i].label));
    for (size_t i = 0; i < changes.count && i < MOST_SHOWN; i++)
        text_printf(&text, "%s%s", i ? "; " : "", changes.items[i]);
    if (changes.count > MOST_SHOWN)
        text_printf(&text, "; and %zu more", changes.count - MOST_SHOWN);
    return changes.count ? text.data : "the order of its inputs changed";
}
