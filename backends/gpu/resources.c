#include "backends/gpu/resources.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTERS,
    SPILLS,
    SHARED_BYTES,
    RESOURCE_COUNT,
};

struct tally {
    int64_t most[RESOURCE_COUNT];
    bool found;
};

static void note(struct tally *tally, int resource, int64_t amount)
{
    tally->found = true;
    if (amount > tally->most[resource])
        tally->most[resource] = amount;
}

static struct bindings to_bindings(struct arena *arena,
                                   const struct tally *tally)
{
    static const char *const names[] = {"registers", "spills", "shared_bytes"};
    struct value *values = NEW(arena, struct value, RESOURCE_COUNT);

    for (int i = 0; i < RESOURCE_COUNT; i++)
        values[i] = value_int(tally->most[i]);
    return (struct bindings){tally->found ? RESOURCE_COUNT : 0, names, values};
}

/* The number just before `unit`, or 0. */
static int64_t amount_of(const char *line, const char *unit)
{
    const char *at = strstr(line, unit);

    if (!at)
        return 0;
    while (at > line && isdigit((unsigned char)at[-1]))
        at--;
    return strtoll(at, NULL, 10);
}

struct bindings resources_from_ptxas(struct arena *arena, const char *log,
                                     const struct strings *kernels)
{
    static const char entry[] = "Compiling entry function '";
    char *rest = arena_strdup(arena, log ? log : "");
    struct tally tally = {0};
    bool is_wanted = false;

    for (char *line; (line = strsep(&rest, "\n"));) {
        char *name = strstr(line, entry);

        if (name) {
            name += sizeof entry - 1;
            name[strcspn(name, "'")] = '\0';
            is_wanted = strings_contain(kernels, name);
        } else if (is_wanted) {
            note(&tally, REGISTERS, amount_of(line, " registers"));
            note(&tally, SPILLS, amount_of(line, " bytes spill stores"));
            note(&tally, SHARED_BYTES, amount_of(line, " bytes smem"));
        }
    }
    return to_bindings(arena, &tally);
}

const char *resources_strip_ptxas(struct arena *arena, const char *log)
{
    char *rest = arena_strdup(arena, log ? log : "");
    struct text kept = {.arena = arena};

    for (char *line; (line = strsep(&rest, "\n"));)
        if (!starts_with(line, "ptxas info") && (*line || kept.size > 0) &&
            !strstr(line, " bytes stack frame, "))
            text_printf(&kept, "%s%s", line, rest ? "\n" : "");
    return text_string(&kept);
}

/* AMD's metadata is MessagePack, with each kernel's keys in sorted order. */
struct cursor {
    const unsigned char *at, *end;
};

/* Moves to the value of the next such key. */
static bool seek_key(struct cursor *cursor, const char *key)
{
    unsigned char pattern[32];
    size_t length = strlen(key);
    const unsigned char *found;

    pattern[0] = (unsigned char)(0xa0 | length);
    memcpy(pattern + 1, key, length + 1);
    found = memmem(cursor->at, (size_t)(cursor->end - cursor->at), pattern,
                   length + 1);
    cursor->at = found ? found + length + 1 : cursor->end;
    return cursor->at < cursor->end;
}

static int64_t take_bytes(struct cursor *cursor, int count)
{
    int64_t number = 0;

    for (; count > 0 && cursor->at < cursor->end; count--)
        number = number << 8 | *cursor->at++;
    return number;
}

static int64_t take_number(struct cursor *cursor)
{
    int tag = (int)take_bytes(cursor, 1);

    if (tag >= 0xcc && tag <= 0xce)
        return take_bytes(cursor, 1 << (tag - 0xcc));
    return tag < 0x80 ? tag : 0;
}

static const char *take_string(struct arena *arena, struct cursor *cursor)
{
    int tag = (int)take_bytes(cursor, 1);
    int64_t length = tag >= 0xd9 && tag <= 0xdb
                         ? take_bytes(cursor, 1 << (tag - 0xd9))
                         : tag & 0x1f;

    if (length > cursor->end - cursor->at)
        return "";
    return arena_copy(arena, cursor->at, (size_t)length);
}

struct bindings resources_from_amd(struct arena *arena, struct bytes image,
                                   const struct strings *kernels)
{
    const unsigned char *start = (const unsigned char *)image.data;
    struct cursor cursor = {start, start + image.size};
    struct tally tally = {0};

    while (seek_key(&cursor, ".group_segment_fixed_size")) {
        int64_t shared = take_number(&cursor);

        if (!seek_key(&cursor, ".name") ||
            !strings_contain(kernels, take_string(arena, &cursor)))
            continue;
        note(&tally, SHARED_BYTES, shared);
        if (seek_key(&cursor, ".vgpr_count"))
            note(&tally, REGISTERS, take_number(&cursor));
        if (seek_key(&cursor, ".vgpr_spill_count"))
            note(&tally, SPILLS, 4 * take_number(&cursor));
    }
    return to_bindings(arena, &tally);
}
