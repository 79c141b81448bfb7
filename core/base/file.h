/* Files and paths. Every descriptor is opened close-on-exec. */
#pragma once

#include "core/base/error.h"
#include "core/base/hash.h"

/* `name` itself if it is absolute. */
char *path_join(struct arena *arena, const char *folder, const char *name);
char *path_folder(struct arena *arena, const char *path);
const char *path_name(const char *path);
/* Absolute and without links; NULL if `path` does not exist. */
char *path_real(struct arena *arena, const char *path);
/* The way from the folder `from` to `to`; both are real paths. */
char *path_relative(struct arena *arena, const char *from, const char *to);
/* The program that exec would find from `folder`, or NULL. */
char *path_of_program(struct arena *arena, const char *folder,
                      const char *name);
/* One of our programs, which are installed side by side. */
char *path_of_sibling(struct arena *arena, const char *name);

/* Each follows links. */
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);

/* The whole file, with a NUL after it. One that is missing, unreadable or over
 * `limit` bytes is bad input. */
bool file_read(struct arena *arena, const char *path, size_t limit,
               struct bytes *content, struct error *err);
/* Maps the file for the life of the arena. No NUL follows. False sets errno. */
bool file_map(struct arena *arena, const char *path, struct bytes *content);
bool file_hash(const char *path, struct key *key, struct error *err);

/* Whether the file is missing, or may have been edited since that date. */
bool file_changed_since(const char *path, double date_s);
bool file_holds(const char *path, struct bytes content);

/* Stands for the file as it is now, by its metadata; zero if it is missing.
 * False then, and if it changed so lately that a second edit could leave the
 * same metadata. */
bool file_stamp(const char *path, struct key *stamp);

/* Replaces `path`: readers see all of it or the old file. Makes missing
 * folders. On failure the old file stays. */
bool file_write(const char *path, struct bytes content, struct error *err);
/* As file_write, but an equal file keeps its time stamp. */
bool file_update(const char *path, struct bytes content, struct error *err);
/* For `-o FILE`: as file_update, or to standard output if NULL or "-". */
bool file_output(const char *path, struct bytes content, struct error *err);

bool folder_make(const char *path, struct error *err);
/* The absolute path of a new folder in $TMPDIR or, if that is missing, in /tmp.
 * The caller removes it. NULL on failure. */
char *folder_make_temporary(struct arena *arena, const char *prefix,
                            struct error *err);
/* Names in sorted order, without "." and ".."; none if it is unreadable. */
struct strings folder_list(struct arena *arena, const char *path);
/* Removes a file or a whole tree, as far as it can. Follows no link. */
void tree_remove(const char *path);
/* As tree_remove and then folder_make, but sooner. */
bool folder_make_empty(const char *path, struct error *err);

/* Carry on after signals and short transfers. False sets errno, to 0 at the
 * end of the input. */
bool write_all(int fd, const void *data, size_t size);
bool read_all(int fd, void *data, size_t size);
