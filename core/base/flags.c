#include "core/base/flags.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sets `*value` if the word holds one too. */
static const struct flag *find_flag(const struct flag *flag, const char *word,
                                    const char **value)
{
    for (; flag->name; flag++) {
        if (!starts_with(word, flag->name))
            continue;

        const char *rest = word + strlen(flag->name);
        bool is_short = flag->name[1] != '-';
        if (*rest && *rest != '=' && (!is_short || flag->on))
            continue;
        *value = *rest ? rest + (*rest == '=') : NULL;
        return flag;
    }
    return NULL;
}

static bool unknown_flag(struct arena *arena, const struct flag *flag,
                         const char *word, struct error *err)
{
    const char *name = arena_copy(arena, word, strcspn(word, "="));
    struct strings known = {0};

    for (; flag->name; flag++)
        strings_add(arena, &known, flag->name);

    const char *nearest = nearest_word(name, known.items, known.count);
    if (nearest)
        return error_input(err, "unknown option '%s'; did you mean '%s'?", name,
                           nearest);
    return error_input(err, "unknown option '%s'; see --help", name);
}

static bool set_value(struct arena *arena, const struct flag *flag,
                      const char *value, struct error *err)
{
    char *end;

    if (flag->text) {
        *flag->text = value;
    } else if (flag->list) {
        strings_add(arena, flag->list, value);
    } else {
        *flag->number = strtod(value, &end);
        if (end == value || *end || !isfinite(*flag->number))
            return error_input(err, "%s takes a number, not '%s'", flag->name,
                               value);
    }
    return true;
}

bool flags_parse(struct arena *arena, const char *const *argv,
                 const struct flag *flags, struct operands *operands,
                 struct error *err)
{
    *operands = (struct operands){0};
    for (; *argv && strcmp(*argv, "--") != 0; argv++) {
        const char *word = *argv, *value = NULL;

        if (word[0] != '-' || !word[1]) {
            strings_add(arena, &operands->words, word);
            continue;
        }

        const struct flag *flag = find_flag(flags, word, &value);
        if (!flag)
            return unknown_flag(arena, flags, word, err);
        if (flag->on && value)
            return error_input(err, "%s takes no value", flag->name);
        if (flag->on)
            *flag->on = true;
        else if (!value && !(value = *++argv))
            return error_input(err, "%s needs a value", flag->name);
        else if (!set_value(arena, flag, value, err))
            return false;
    }
    while (*argv && *++argv)
        strings_add(arena, &operands->rest, *argv);
    return true;
}
