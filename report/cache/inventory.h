/* The files of one store. What ctuner did not name is never listed. */
#pragma once

#include "core/store/store.h"

enum item_kind {
    ITEM_LOG,
    ITEM_ARTIFACT,
    ITEM_MEMO,
    ITEM_UNFINISHED, /* a file on its way in, or left by a killed writer */
    ITEM_KINDS,
};

struct item {
    enum item_kind kind;
    const char *path;
    struct key key;
    uint64_t size;
    double changed_s;
};

/* Logs come first, and each kind is in the order of its keys. */
struct inventory {
    struct item *items;
    size_t count;
};

struct inventory inventory_take(struct arena *arena, const char *root);

/* Whether an artifact's bytes differ from its name. A missing one is sound. */
bool artifact_is_damaged(const struct item *item);
