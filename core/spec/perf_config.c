#include "core/spec/perf_config.h"

#include <string.h>
#include <strings.h>

#define BLOCK "mPerBlock", "nPerBlock", "kPerBlock"
#define BLOCKS "mPerBlockG0", "mPerBlockG1", "nPerBlockG0", "kPerBlock"
#define SCHEDULE "splitK", "scheduleVersion", "outputSwizzle"
#define THREADS "blockSize", BLOCK, "mPerThread", "nPerThread"
#define CONSTANT "one"

enum {
    MAX_FIELDS = 14
};

static const struct layout {
    const char *prefix;
    const char *fields[MAX_FIELDS + 1];
} layouts[] = {
    {"", {BLOCK, "mPerWave", "nPerWave", "kpack", "forceUnroll", CONSTANT}},
    {"v2:",
     {BLOCK, "mPerWave", "mnPerXdl", "kpack", "splitK", "forceUnroll",
      CONSTANT}},
    {"v3:",
     {BLOCK, "mPerWave", "mnPerXdl", "kpack", SCHEDULE, "forceUnroll",
      CONSTANT}},
    {"v4:",
     {BLOCK, "mPerWave", "nPerWave", "mnPerXdl", "kpack", SCHEDULE,
      "wavesPerEU", "gridGroupSize", "forceUnroll", CONSTANT}},
    {"attn:v1:", {BLOCKS, "mPerWave", "mnPerXdl", "kpack", "forceUnroll"}},
    {"attn:v2:",
     {BLOCKS, "mPerWave", "mnPerXdl", "kpack", SCHEDULE, "forceUnroll"}},
    {"attn:v3:",
     {BLOCKS, "mPerWave", "nPerWave", "mnPerXdl", "kpack", SCHEDULE,
      "wavesPerEU", "forceUnroll"}},
    {"", {THREADS}},
    {"v2:", {THREADS, "splitK"}},
    {"v3:", {THREADS, SCHEDULE}},
};

/* What other versions and chips call a field. */
static const struct {
    const char *field, *other;
} synonyms[] = {
    {"kPerBlock", "kpackPerBlock"},
    {"mnPerXdl", "nPerWave"},
    {"splitK", "splitKFactor"},
};

static size_t count_fields(const struct layout *layout)
{
    size_t count = 0;

    while (layout->fields[count])
        count++;
    return count;
}

/* How many numbers `list` has; 0 if it holds anything else. */
static size_t read_numbers(struct arena *arena, const char *list,
                           struct value *values)
{
    for (size_t count = 0; count < MAX_FIELDS; list++) {
        size_t length = strcspn(list, ",");

        values[count] = value_from_text(arena, arena_copy(arena, list, length));
        if (values[count++].kind != VALUE_INT)
            return 0;
        list += length;
        if (!*list)
            return count;
    }
    return 0;
}

bool perf_config_parse(struct arena *arena, const char *text,
                       struct bindings *fields)
{
    const char *colon = strrchr(text, ':');
    const char *list = colon ? colon + 1 : text;
    const char *prefix = arena_copy(arena, text, list - text);
    struct value *values = NEW(arena, struct value, MAX_FIELDS);
    size_t count = read_numbers(arena, list, values);

    for (size_t i = 0; i < COUNT(layouts); i++) {
        if (strcmp(prefix, layouts[i].prefix) != 0 ||
            count != count_fields(&layouts[i]))
            continue;
        count -= !strcmp(layouts[i].fields[count - 1], CONSTANT);
        *fields = (struct bindings){count, layouts[i].fields, values};
        return true;
    }
    return false;
}

static const struct value *find_any_case(const struct bindings *config,
                                         const char *name)
{
    for (size_t i = 0; i < config->count; i++)
        if (!strcasecmp(config->names[i], name))
            return &config->values[i];
    return NULL;
}

static const struct value *find_field(const struct bindings *config,
                                      const char *field)
{
    const struct value *value = find_any_case(config, field);

    for (size_t i = 0; !value && i < COUNT(synonyms); i++)
        if (!strcmp(field, synonyms[i].field))
            value = find_any_case(config, synonyms[i].other);
    return value;
}

bool perf_config_bind(struct arena *arena, const char *text,
                      const struct strings *parameters, struct bindings *config)
{
    struct value *spellings = NEW(arena, struct value, parameters->count + 1);
    struct bindings known = {parameters->count, parameters->items, spellings};
    const char **names = NEW(arena, const char *, MAX_FIELDS);

    if (!perf_config_parse(arena, text, config))
        return false;
    for (size_t i = 0; i < known.count; i++)
        spellings[i] = value_string(known.names[i]);
    for (size_t i = 0; i < config->count; i++) {
        const struct value *spelling = find_field(&known, config->names[i]);

        names[i] = spelling ? spelling->string : config->names[i];
    }
    config->names = names;
    return true;
}

static const char *print_layout(struct arena *arena,
                                const struct layout *layout,
                                const struct bindings *config)
{
    struct text out = {.arena = arena};
    size_t used = 0;

    text_add(&out, layout->prefix);
    for (size_t i = 0; layout->fields[i]; i++) {
        const struct value *value = find_field(config, layout->fields[i]);

        if (!value && strcmp(layout->fields[i], CONSTANT) != 0)
            return NULL;
        text_add(&out, i ? "," : "");
        value_print(&out, value ? *value : value_int(1));
        used += value != NULL;
    }
    return used == config->count ? text_string(&out) : NULL;
}

const char *perf_config_print(struct arena *arena,
                              const struct bindings *config)
{
    const struct value *whole = find_any_case(config, "perf_config");
    const char *text = NULL;

    if (!whole)
        whole = find_any_case(config, "perfConfig");
    if (!whole && config->count == 1)
        whole = config->values;
    if (whole && whole->kind == VALUE_STRING)
        return whole->string;
    for (size_t i = 0; !text && i < COUNT(layouts); i++)
        text = print_layout(arena, &layouts[i], config);
    return text;
}

const char *chip_of(struct arena *arena, const char *arch)
{
    const char *chip = arch ? strstr(arch, "gfx") : NULL;
    size_t length =
        chip ? strspn(chip, "0123456789abcdefghijklmnopqrstuvwxyz") : 0;

    return length > strlen("gfx") ? arena_copy(arena, chip, length) : NULL;
}
