#include "report/cache/inventory.h"

#include <string.h>
#include <sys/stat.h>

static void add_files(struct arena *arena, struct inventory *inventory,
                      const char *folder, const char *prefix,
                      enum item_kind kind)
{
    struct strings names = folder_list(arena, folder);

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct item item = {.kind = kind};
        struct stat info;

        if (!key_parse(name, &item.key) || !starts_with(name, prefix))
            continue;
        if (ends_with(name, ".tmp"))
            item.kind = ITEM_UNFINISHED;
        else if (strlen(name) >= sizeof(struct key_hex))
            continue;
        item.path = path_join(arena, folder, name);
        if (lstat(item.path, &info) != 0 || !S_ISREG(info.st_mode))
            continue;
        item.size = (uint64_t)info.st_size;
        item.changed_s = (double)info.st_mtime + 1e-9 * info.st_mtim.tv_nsec;
        PUSH(arena, inventory->items, inventory->count) = item;
    }
}

static void add_tree(struct arena *arena, struct inventory *inventory,
                     const char *folder, enum item_kind kind)
{
    struct strings names = folder_list(arena, folder);

    for (size_t i = 0; i < names.count; i++)
        if (strlen(names.items[i]) == 2)
            add_files(arena, inventory,
                      path_join(arena, folder, names.items[i]), names.items[i],
                      kind);
}

struct inventory inventory_take(struct arena *arena, const char *root)
{
    struct inventory inventory = {0};

    add_tree(arena, &inventory, path_join(arena, root, "logs"), ITEM_LOG);
    add_tree(arena, &inventory, path_join(arena, root, "artifacts"),
             ITEM_ARTIFACT);
    add_files(arena, &inventory, path_join(arena, root, "memo"), "", ITEM_MEMO);
    return inventory;
}

bool artifact_is_damaged(const struct item *item)
{
    struct error ignored;
    struct key found;

    return file_hash(item->path, &found, &ignored) &&
           !key_equal(found, item->key);
}
