/* A long-lived child, with the folder for its scratch files and the last of its
 * standard error. */
#pragma once

#include "core/base/process.h"

enum {
    WARD_WORDS_SIZE = 2048
};

struct ward {
    struct child child;
    bool is_running;
    struct arena arena;  /* while it runs */
    const char *scratch; /* its TMPDIR, or NULL */
    char words[WARD_WORDS_SIZE];
    size_t nwords;
};

/* `is_remote` as in struct resident. */
bool ward_start(const char *const *argv, bool is_remote, struct ward *ward,
                struct error *err);
/* Reads its standard error, which must be ready, and closes it at its end. */
void ward_listen(struct ward *ward);
/* Closes its input, waits up to `grace_s`, kills it and removes its folder.
 * Says how it ended, followed by its last words. */
const char *ward_stop(struct arena *arena, struct ward *ward, double grace_s);
