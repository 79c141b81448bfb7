/* A cache archive: a tar file, plain or under gzip or zstd, of regular files.
 *
 *   ctuner-cache.json     {"format": 1, ...}
 *   v1/logs/ab/NAME       as in a store, so that an unpacked archive is one
 *   v1/artifacts/ab/KEY
 *   end.json              {"logs": N, "records": N, "artifacts": N}
 *
 * The format comes first, so that a later one is known at once. The counts come
 * last, since the store may change while it is packed. No name in an archive is
 * ever used as a path. */
#pragma once

#include "report/cache/lines.h"

#define ARCHIVE_HEAD "ctuner-cache.json"
#define ARCHIVE_TAIL "end.json"
#define ARCHIVE_SIZE_LIMIT ((uint64_t)16 << 30) /* unpacked; the default */

enum {
    ARCHIVE_FORMAT = 1,
    ARCHIVE_FILE_LIMIT = 1 << 30,
    ARCHIVE_RECORD_LIMIT = 16 << 20,
    ARCHIVE_COUNT_LIMIT = 4000000,
};

struct contents {
    size_t logs, records, artifacts;
    uint64_t bytes; /* unpacked */
};

struct packer;

/* The ending of `path` chooses the compression; "-" is standard output. A file
 * is replaced only by packer_finish. NULL on failure. */
struct packer *packer_start(struct arena *arena, const char *path,
                            struct error *err);
bool packer_add_log(struct packer *packer, struct key name,
                    const struct lines *lines, struct error *err);
bool packer_add_artifact(struct packer *packer, struct key key,
                         struct bytes content, struct error *err);
bool packer_finish(struct packer *packer, struct contents *contents,
                   struct error *err);

struct unpacking {
    const char *name; /* for errors */
    struct bytes archive;
    uint64_t size_limit;
    const char *root; /* of the store to add to; NULL only checks */
    struct contents found, added;
};

/* Any flaw is bad input. What came before it is in the store by then, so check
 * first. */
bool archive_unpack(struct unpacking *unpacking, struct error *err);
