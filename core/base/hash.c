#include "core/base/hash.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

struct key key_of(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);

    return (struct key){hash.high64, hash.low64};
}

bool key_equal(struct key a, struct key b)
{
    return a.high == b.high && a.low == b.low;
}

bool key_is_zero(struct key key)
{
    return !key.high && !key.low;
}

int key_compare(struct key a, struct key b)
{
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}

struct key_hex key_hex(struct key key)
{
    static const char digits[] = "0123456789abcdef";
    struct key_hex hex = {{0}};

    for (int i = 0; i < 16; i++) {
        hex.text[i] = digits[key.high >> (60 - 4 * i) & 15];
        hex.text[16 + i] = digits[key.low >> (60 - 4 * i) & 15];
    }
    return hex;
}

bool key_parse(const char *hex, struct key *key)
{
    /* One more than each digit's value. A table, as branches on random digits
     * would dominate the indexing of a log. */
    static const unsigned char values[256] = {
        ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
        ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
        ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    };
    uint64_t halves[2];

    for (int half = 0; half < 2; half++) {
        uint64_t word = 0;

        for (int i = 0; i < 16; i++) {
            unsigned value = values[(unsigned char)*hex++];

            if (!value)
                return false;
            word = word << 4 | (value - 1);
        }
        halves[half] = word;
    }
    *key = (struct key){halves[0], halves[1]};
    return true;
}

/* Little-endian on every machine. */
static void put_word(char *out, uint64_t word)
{
    word = htole64(word);
    memcpy(out, &word, sizeof word);
}

static void add_field(struct hasher *hasher, const char *tag, char type,
                      uint64_t word)
{
    size_t size = strlen(tag) + 1;
    char *field = text_extend(&hasher->stream, size + 1 + sizeof word);

    memcpy(field, tag, size);
    field[size] = type;
    put_word(field + size + 1, word);
}

static void trace(struct hasher *hasher, const char *tag, const char *value)
{
    text_printable(hasher->trace, tag, false);
    text_add(hasher->trace, ": ");
    text_printable(hasher->trace, value, false);
    text_char(hasher->trace, '\n');
}

struct hasher hasher_start(struct arena *arena, const char *kind)
{
    enum {
        USUAL_SIZE = 512
    };
    struct hasher hasher = {.stream = {.arena = arena,
                                       .data = arena_alloc(arena, USUAL_SIZE),
                                       .capacity = USUAL_SIZE}};

    hash_text(&hasher, "kind", kind);
    return hasher;
}

void hash_text(struct hasher *hasher, const char *tag, const char *text)
{
    size_t length = text ? strlen(text) : 0;

    add_field(hasher, tag, text ? 't' : 'n', length);
    text_append(&hasher->stream, text, length);
    if (hasher->trace)
        trace(hasher, tag, text ? text : "(unset)");
}

void hash_bytes(struct hasher *hasher, const char *tag, struct bytes bytes)
{
    hash_key(hasher, tag, key_of(bytes.data, bytes.size));
}

void hash_list(struct hasher *hasher, const char *tag,
               const struct strings *list)
{
    struct text words = {.arena = hasher->stream.arena};

    add_field(hasher, tag, 'l', list->count);
    for (size_t i = 0; i < list->count; i++) {
        const char *item = list->items[i];

        text_append(&hasher->stream, item, strlen(item) + 1);
        if (hasher->trace) {
            text_add(&words, i ? " " : "");
            text_shell_word(&words, item);
        }
    }
    if (hasher->trace)
        trace(hasher, tag, text_string(&words));
}

void hash_int(struct hasher *hasher, const char *tag, int64_t number)
{
    add_field(hasher, tag, 'i', (uint64_t)number);
    if (hasher->trace)
        trace(hasher, tag,
              arena_printf(hasher->stream.arena, "%lld", (long long)number));
}

void hash_double(struct hasher *hasher, const char *tag, double number)
{
    uint64_t bits = UINT64_MAX; /* for every NaN */

    if (number == number)
        memcpy(&bits, &number, sizeof bits);
    add_field(hasher, tag, 'd', bits);
    if (hasher->trace)
        trace(hasher, tag, arena_printf(hasher->stream.arena, "%.15g", number));
}

void hash_key(struct hasher *hasher, const char *tag, struct key key)
{
    add_field(hasher, tag, 'k', key.high);
    put_word(text_extend(&hasher->stream, sizeof key.low), key.low);
    if (hasher->trace) {
        struct key_hex hex = key_hex(key);

        trace(hasher, tag, hex.text);
    }
}

struct key hasher_key(const struct hasher *hasher)
{
    return key_of(hasher->stream.data, hasher->stream.size);
}

static struct map_entry *map_place(const struct map *map, struct key key)
{
    size_t mask = map->capacity - 1, i = (key.low ^ key.high) & mask;

    while (map->entries[i].value && !key_equal(map->entries[i].key, key))
        i = (i + 1) & mask;
    return &map->entries[i];
}

void *map_get(const struct map *map, struct key key)
{
    return map->capacity ? map_place(map, key)->value : NULL;
}

void map_reserve(struct map *map, size_t count)
{
    struct map old = *map;

    while (4 * count > 3 * map->capacity)
        map->capacity = map->capacity ? 2 * map->capacity : 16;
    if (map->capacity == old.capacity)
        return;
    map->entries = NEW(map->arena, struct map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *map_place(map, old.entries[i].key) = old.entries[i];
}

void map_put(struct map *map, struct key key, void *value)
{
    map_reserve(map, map->count + 1);

    struct map_entry *entry = map_place(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}
