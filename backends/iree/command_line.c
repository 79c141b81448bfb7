/* The command line of IREE's model tuner, as a spec. Values are checked where
 * a spec's are, in settings.c. */
#include "backends/iree/settings.h"

#include <string.h>
#include <strings.h>

static bool is_mlir(const char *word)
{
    return word[0] != '-' &&
           (ends_with(word, ".mlir") || ends_with(word, ".mlirbc"));
}

/* The spec key of "--name" or "--name=value"; NULL if it is not ours. */
static const char *key_of_flag(struct arena *arena, const char *flag)
{
    if (!starts_with(flag, "--"))
        return NULL;
    const char *name = scan_between(arena, flag, "--", "=");
    const char *key = string_replace(arena, name, "-", "_");

    for (const char *const *known = settings_keys; *known; known++)
        if (strcmp(*known, key) == 0 && strcmp(key, "model") != 0 &&
            strcmp(key, "dispatch") != 0)
            return *known;
    return NULL;
}

static bool is_switch(const char *key)
{
    return strcmp(key, "verbose") == 0 || strcmp(key, "dry_run") == 0 ||
           strcmp(key, "enable_random_seed") == 0;
}

static void write_scalar(struct arena *arena, struct json_writer *json,
                         const char *key, const char *text)
{
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        json_bool(json, key, strcasecmp(text, "true") == 0);
    else
        value_to_json(json, key, value_from_text(arena, text));
}

static void write_value(struct arena *arena, struct json_writer *json,
                        const char *key, const char *text)
{
    if (ends_with(key, "_options")) {
        struct strings items = scan_split(arena, text, ',');

        json_array(json, key);
        for (size_t i = 0; i < items.count; i++)
            write_scalar(arena, json, NULL, items.items[i]);
        json_end_array(json);
    } else if (ends_with(key, "_file") || ends_with(key, "_spec")) {
        json_string(json, key, text);
    } else {
        write_scalar(arena, json, key, text);
    }
}

struct translation {
    struct arena *arena;
    struct strings files, keys, values, rest;
    const char *lacks_value;
};

/* As with argparse, the last of a repeated flag wins. */
static void set_key(struct translation *to, const char *key, const char *value)
{
    for (size_t i = 0; i < to->keys.count; i++) {
        if (to->keys.items[i] == key) {
            to->values.items[i] = value;
            return;
        }
    }
    strings_add(to->arena, &to->keys, key);
    strings_add(to->arena, &to->values, value);
}

static void sort_words(const char *const *argv, struct translation *to)
{
    for (; *argv; argv++) {
        const char *key = key_of_flag(to->arena, *argv);
        const char *value = scan_after(*argv, "=");

        if (!key && is_mlir(*argv))
            strings_add(to->arena, &to->files, *argv);
        else if (!key)
            strings_add(to->arena, &to->rest, *argv);
        else if (value || is_switch(key))
            set_key(to, key, value ? value : "true");
        else if (argv[1])
            set_key(to, key, *++argv);
        else
            to->lacks_value = *argv;
    }
}

static bool names_a_spec(const struct strings *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i][0] != '-' && ends_with(words->items[i], ".json"))
            return true;
    return false;
}

bool command_line_translate(struct arena *arena, const char *const *argv,
                            const char **spec_text, struct strings *rest,
                            struct error *err)
{
    struct translation to = {.arena = arena};
    struct text text = {.arena = arena};
    struct json_writer json = {.out = &text, .pretty_depth = 1};

    sort_words(argv, &to);
    if (to.files.count == 0 || names_a_spec(&to.rest))
        return true;
    if (to.lacks_value)
        return error_input(err, "%s needs a value", to.lacks_value);
    if (to.files.count > 2)
        return error_input(err,
                           "'%s' is one file too many: give a model, and at "
                           "most one dispatch benchmark",
                           to.files.items[2]);
    const char *name = path_name(to.files.items[0]);

    json_object(&json, NULL);
    json_string(&json, "name",
                arena_copy(arena, name, strrchr(name, '.') - name));
    json_string(&json, "backend", "iree");
    json_string(&json, "model", to.files.items[0]);
    if (to.files.count == 2)
        json_string(&json, "dispatch", to.files.items[1]);
    for (size_t i = 0; i < to.keys.count; i++)
        write_value(arena, &json, to.keys.items[i], to.values.items[i]);
    json_end_object(&json);
    *spec_text = text_string(&text);
    *rest = to.rest;
    return true;
}
