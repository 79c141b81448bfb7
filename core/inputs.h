/* The user's files, as they were when a run was planned.
 *
 * ctuner-gen reads them live and saves what it saw; edges load that. So all
 * edges of a run agree on every key, whatever is edited meanwhile, and none
 * repeats a costly look at a compiler. Every file that can change a result is
 * read or hashed here. Relative paths start at the spec's folder. */
#pragma once

#include "core/base/file.h"

struct inputs;

/* `folder` is the spec's, as a real path. `memo_folder` may be NULL. */
struct inputs *inputs_new(struct arena *arena, const char *folder,
                          const char *memo_folder);
void inputs_use_memos(struct inputs *inputs, const char *memo_folder);
bool inputs_save(const struct inputs *inputs, const char *path,
                 struct error *err);
bool inputs_load(struct inputs *inputs, const char *path, struct error *err);
/* Stands for all that inputs_save would write. */
struct key inputs_key(const struct inputs *inputs);

const char *inputs_folder(const struct inputs *inputs);

/* The content, with a NUL after it, for the life of the arena. */
bool inputs_read(struct inputs *inputs, const char *path, size_t limit,
                 struct bytes *content, struct error *err);
/* For files that others read (programs, data). Cheap when asked again, or when
 * the file's metadata has been seen before. */
bool inputs_hash(struct inputs *inputs, const char *path, struct key *key,
                 struct error *err);
/* The path of the hashed file with that content, or NULL. */
const char *inputs_find(const struct inputs *inputs, struct key key);
/* A hashed file that is no longer as it was, or was edited after the date
 * `since_s`; else NULL. What was computed from it must not be stored. */
const char *inputs_changed(const struct inputs *inputs, double since_s);

/* Anything else that the planner works out for the edges. Copies `content`. */
void inputs_pin(struct inputs *inputs, const char *name, struct bytes content);
bool inputs_recall(struct inputs *inputs, const char *name,
                   struct bytes *content);

/* What this machine remembers between runs, outside all keys: a compiler's
 * description under its file_stamp, say. It may forget at any time. */
bool memo_get(struct inputs *inputs, struct key key, struct bytes *content);
void memo_put(struct inputs *inputs, struct key key, struct bytes content);
