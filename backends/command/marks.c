#include "backends/command/marks.h"

#include <string.h>

#define MARK(name)                                                             \
    {                                                                          \
        name, "\x02" name "\x03"                                               \
    }

const struct extra marks[MARK_COUNT + 1] = {
    [MARK_DEFINES] = MARK("defines"),   [MARK_FLAGS] = MARK("flags"),
    [MARK_ARTIFACT] = MARK("artifact"), [MARK_CONFIG] = MARK("config"),
    [MARK_SOURCE] = MARK("source"),     [MARK_DEVICE] = MARK("device"),
    [MARK_OUTPUT] = MARK("output"),     [MARK_EXPECTED] = MARK("expected"),
};

bool marks_in(const struct strings *words, enum mark mark)
{
    for (size_t i = 0; i < words->count; i++)
        if (strstr(words->items[i], marks[mark].text))
            return true;
    return false;
}

const char *mark_fill(struct arena *arena, const char *word,
                      const char *const texts[MARK_COUNT])
{
    struct text out = {.arena = arena};

    if (!strchr(word, marks[0].text[0]))
        return word;
    while (*word) {
        int mark = *word == marks[0].text[0] ? 0 : MARK_COUNT;

        while (mark < MARK_COUNT &&
               !(texts[mark] && starts_with(word, marks[mark].text)))
            mark++;
        if (mark == MARK_COUNT) {
            text_char(&out, *word++);
            continue;
        }
        text_add(&out, texts[mark]);
        word += strlen(marks[mark].text);
    }
    return text_string(&out);
}

struct strings marks_fill(struct arena *arena, const struct strings *words,
                          const char *const texts[MARK_COUNT])
{
    struct strings filled = {0};

    for (size_t i = 0; i < words->count; i++)
        strings_add(arena, &filled, mark_fill(arena, words->items[i], texts));
    return filled;
}
