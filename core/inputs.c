/* Saved inputs are a run's private state, written and read by one build of
 * ctuner: a count, then for each entry a header, its name and its content, each
 * followed by a NUL. The file is mapped, so an edge pays only for what it uses.
 */
#include "core/inputs.h"

#include <string.h>
#include <sys/stat.h>

/* Below this, hashing a file is cheaper than remembering its hash. */
enum {
    WORTH_A_MEMO = 256 << 10
};

enum entry_kind {
    ENTRY_CONTENT,
    ENTRY_HASH,
    ENTRY_PIN
};

struct entry {
    enum entry_kind kind;
    const char *name;
    struct bytes content;
};

struct entry_header {
    uint64_t kind, name_size, content_size;
};

/* The content of an ENTRY_HASH. */
struct hashed {
    struct key key, stamp;
    uint64_t settled; /* 0 if the file was too new for its stamp to be proof */
};

struct inputs {
    struct arena *arena;
    const char *folder, *memo_folder;
    struct map by_name;
    struct entry **entries;
    size_t count;
};

struct inputs *inputs_new(struct arena *arena, const char *folder,
                          const char *memo_folder)
{
    struct inputs *inputs = NEW(arena, struct inputs, 1);

    *inputs = (struct inputs){.arena = arena,
                              .folder = folder,
                              .memo_folder = memo_folder,
                              .by_name = {.arena = arena}};
    return inputs;
}

void inputs_use_memos(struct inputs *inputs, const char *memo_folder)
{
    inputs->memo_folder = memo_folder;
}

const char *inputs_folder(const struct inputs *inputs)
{
    return inputs->folder;
}

static struct key entry_key(enum entry_kind kind, const char *name)
{
    struct key key = key_of(name, strlen(name));

    key.low += kind;
    return key;
}

static struct entry *find(const struct inputs *inputs, enum entry_kind kind,
                          const char *name)
{
    return map_get(&inputs->by_name, entry_key(kind, name));
}

static struct entry *add(struct inputs *inputs, enum entry_kind kind,
                         const char *name, struct bytes content)
{
    struct entry *entry = find(inputs, kind, name);

    if (!entry) {
        entry = NEW(inputs->arena, struct entry, 1);
        entry->kind = kind;
        entry->name = arena_strdup(inputs->arena, name);
        map_put(&inputs->by_name, entry_key(kind, name), entry);
        PUSH(inputs->arena, inputs->entries, inputs->count) = entry;
    }
    entry->content = content;
    return entry;
}

static struct bytes keep(struct inputs *inputs, const void *data, size_t size)
{
    return (struct bytes){arena_copy(inputs->arena, data, size), size};
}

/* Contents start at multiples of 16, so that a pin may be an array. */
static size_t padding(size_t size)
{
    return 16 - size % 16;
}

static void add_padded(struct text *out, const void *data, size_t size)
{
    text_append(out, data, size);
    text_append(out, (char[16]){0}, padding(out->size));
}

bool inputs_save(const struct inputs *inputs, const char *path,
                 struct error *err)
{
    struct arena arena = {0};
    struct text out = {.arena = &arena};

    add_padded(&out, &(uint64_t){inputs->count}, sizeof(uint64_t));
    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *entry = inputs->entries[i];
        struct entry_header header = {entry->kind, strlen(entry->name),
                                      entry->content.size};

        text_append(&out, &header, sizeof header);
        add_padded(&out, entry->name, header.name_size);
        add_padded(&out, entry->content.data, header.content_size);
    }

    bool ok = file_write(path, text_bytes(&out), err);
    arena_free(&arena);
    return ok;
}

struct key inputs_key(const struct inputs *inputs)
{
    struct hasher hasher = hasher_start(inputs->arena, "inputs");

    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *entry = inputs->entries[i];

        hash_int(&hasher, "kind", entry->kind);
        hash_bytes(&hasher, entry->name, entry->content);
    }
    return hasher_key(&hasher);
}

static const char *take(struct bytes file, size_t *at, size_t size, bool padded)
{
    size_t start = *at;

    if (size > file.size - start)
        return NULL;
    *at += size + (padded ? padding(start + size) : 0);
    return *at <= file.size ? file.data + start : NULL;
}

static bool load_entries(struct inputs *inputs, struct bytes file)
{
    size_t at = 0;
    uint64_t count;
    const char *head = take(file, &at, sizeof count, true);

    if (!head)
        return false;
    for (memcpy(&count, head, sizeof count); count > 0; count--) {
        struct entry_header header;
        const char *name, *content;

        if (!(head = take(file, &at, sizeof header, false)))
            return false;
        memcpy(&header, head, sizeof header);
        if (!(name = take(file, &at, header.name_size, true)) ||
            !(content = take(file, &at, header.content_size, true)))
            return false;
        add(inputs, (enum entry_kind)header.kind, name,
            (struct bytes){content, header.content_size});
    }
    return true;
}

bool inputs_load(struct inputs *inputs, const char *path, struct error *err)
{
    struct bytes file;

    if (!file_map(inputs->arena, path, &file))
        return error_system(err, "cannot read '%s'", path);
    return load_entries(inputs, file) ||
           error_job(err, "'%s' is damaged; run ctuner-gen again", path);
}

bool inputs_read(struct inputs *inputs, const char *path, size_t limit,
                 struct bytes *content, struct error *err)
{
    const struct entry *entry = find(inputs, ENTRY_CONTENT, path);

    if (entry) {
        *content = entry->content;
        return true;
    }
    if (!file_read(inputs->arena,
                   path_join(inputs->arena, inputs->folder, path), limit,
                   content, err))
        return false;
    add(inputs, ENTRY_CONTENT, path, *content);
    return true;
}

static bool hash_now(struct inputs *inputs, const char *path,
                     struct hashed *hashed, struct error *err)
{
    struct stat info;
    struct bytes memo;
    struct key after;

    hashed->settled = file_stamp(path, &hashed->stamp);

    bool large = hashed->settled && stat(path, &info) == 0 &&
                 info.st_size > WORTH_A_MEMO;
    if (large && memo_get(inputs, hashed->stamp, &memo) &&
        memo.size == sizeof hashed->key) {
        memcpy(&hashed->key, memo.data, memo.size);
        return true;
    }
    if (!file_hash(path, &hashed->key, err))
        return false;
    if (large && file_stamp(path, &after) && key_equal(after, hashed->stamp))
        memo_put(inputs, hashed->stamp,
                 (struct bytes){(char *)&hashed->key, sizeof hashed->key});
    return true;
}

static struct hashed hashed_of(const struct entry *entry)
{
    struct hashed hashed = {0};

    if (entry->content.size == sizeof hashed)
        memcpy(&hashed, entry->content.data, sizeof hashed);
    return hashed;
}

bool inputs_hash(struct inputs *inputs, const char *path, struct key *key,
                 struct error *err)
{
    const struct entry *entry = find(inputs, ENTRY_HASH, path);
    struct hashed hashed;

    if (!entry) {
        if (!hash_now(inputs, path_join(inputs->arena, inputs->folder, path),
                      &hashed, err))
            return false;
        entry =
            add(inputs, ENTRY_HASH, path, keep(inputs, &hashed, sizeof hashed));
    }
    *key = hashed_of(entry).key;
    return true;
}

const char *inputs_find(const struct inputs *inputs, struct key key)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *entry = inputs->entries[i];

        if (entry->kind == ENTRY_HASH && key_equal(hashed_of(entry).key, key))
            return path_join(inputs->arena, inputs->folder, entry->name);
    }
    return NULL;
}

static bool is_unchanged(const char *path, struct hashed was, double since_s)
{
    struct error ignored;
    struct key now;

    file_stamp(path, &now);

    bool untouched = key_equal(now, was.stamp);
    if (untouched && was.settled)
        return true;
    /* An edit that was undone may still have been read. */
    return (untouched || !file_changed_since(path, since_s)) &&
           file_hash(path, &now, &ignored) && key_equal(now, was.key);
}

const char *inputs_changed(const struct inputs *inputs, double since_s)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *entry = inputs->entries[i];

        if (entry->kind == ENTRY_HASH &&
            !is_unchanged(path_join(inputs->arena, inputs->folder, entry->name),
                          hashed_of(entry), since_s))
            return entry->name;
    }
    return NULL;
}

void inputs_pin(struct inputs *inputs, const char *name, struct bytes content)
{
    add(inputs, ENTRY_PIN, name, keep(inputs, content.data, content.size));
}

bool inputs_recall(struct inputs *inputs, const char *name,
                   struct bytes *content)
{
    const struct entry *entry = find(inputs, ENTRY_PIN, name);

    if (entry)
        *content = entry->content;
    return entry != NULL;
}

static const char *memo_path(struct inputs *inputs, struct key key)
{
    struct key_hex hex = key_hex(key);

    return path_join(inputs->arena, inputs->memo_folder, hex.text);
}

/* A memo is the hash of its content, then the content. */
bool memo_get(struct inputs *inputs, struct key key, struct bytes *content)
{
    struct error ignored;
    struct bytes file;
    struct key sum;

    if (!inputs->memo_folder ||
        !file_read(inputs->arena, memo_path(inputs, key), 1U << 30, &file,
                   &ignored) ||
        file.size < sizeof sum)
        return false;
    memcpy(&sum, file.data, sizeof sum);
    *content = (struct bytes){file.data + sizeof sum, file.size - sizeof sum};
    return key_equal(sum, key_of(content->data, content->size));
}

void memo_put(struct inputs *inputs, struct key key, struct bytes content)
{
    struct arena arena = {0};
    struct text file = {.arena = &arena};
    struct key sum = key_of(content.data, content.size);
    struct error ignored;

    if (!inputs->memo_folder)
        return;
    text_append(&file, &sum, sizeof sum);
    text_append(&file, content.data, content.size);
    file_write(memo_path(inputs, key), text_bytes(&file), &ignored);
    arena_free(&arena);
}
