/* Content keys (XXH3-128), and a map from them. */
#pragma once

#include "core/base/text.h"

struct key {
    uint64_t high, low;
};

struct key_hex {
    char text[33];
};

/* Collects tagged fields, so that no two different inputs run together. */
struct hasher {
    struct text stream;
    struct text *trace; /* if set, gets a line "tag: value" for each field */
};

struct key key_of(const void *data, size_t size);
bool key_equal(struct key a, struct key b);
bool key_is_zero(struct key key);
int key_compare(struct key a, struct key b);
struct key_hex key_hex(struct key key);
/* Reads 32 hex digits, and ignores what follows. */
bool key_parse(const char *hex, struct key *key);

/* `kind` names what the key is for and its version: "recipe 1". */
struct hasher hasher_start(struct arena *arena, const char *kind);
/* NULL differs from "". */
void hash_text(struct hasher *hasher, const char *tag, const char *text);
void hash_bytes(struct hasher *hasher, const char *tag, struct bytes bytes);
void hash_list(struct hasher *hasher, const char *tag,
               const struct strings *list);
void hash_int(struct hasher *hasher, const char *tag, int64_t number);
void hash_double(struct hasher *hasher, const char *tag, double number);
void hash_key(struct hasher *hasher, const char *tag, struct key key);
struct key hasher_key(const struct hasher *hasher);

/* Starts as {.arena = ...}. */
struct map {
    struct arena *arena;
    struct map_entry {
        struct key key;
        void *value; /* NULL in an empty entry */
    } * entries;
    size_t count, capacity;
};

/* NULL if `key` is absent. */
void *map_get(const struct map *map, struct key key);
/* `value` must not be NULL. */
void map_put(struct map *map, struct key key, void *value);
/* Makes room for `count` entries in all. */
void map_reserve(struct map *map, size_t count);
