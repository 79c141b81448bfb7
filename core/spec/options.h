/* The command line of ctuner-gen. */
#pragma once

#include "core/base/error.h"

struct backend;

struct options {
    const char *spec_path; /* as typed */
    /* If a back end took the command line as its own: the spec that it stands
     * for, whose folder is the working one. */
    const char *spec_text;
    const char *working_folder; /* real path; relative options start here */
    const char *build_folder;
    const char *cache;            /* NULL: the default */
    struct strings shared_caches; /* read-only stores behind it */
    struct strings devices;       /* one name each */
    /* As typed, or NULL. */
    const char *strategy, *budget, *seed, *patience, *time_limit, *finalists;
    const char *space, *problems;
    struct strings sets, wheres;
    bool remeasure, count, help, version;
};

/* `argv` holds no program name; it and `backends` end with NULL. */
bool options_parse(struct arena *arena, const char *const *argv,
                   const char *working_folder,
                   const struct backend *const *backends,
                   struct options *options, struct error *err);

/* The pieces of `text` that are not empty, without spaces around them. */
struct strings split_list(struct arena *arena, const char *text,
                          char separator);
/* Adds the names in one value of --devices, without repeats. */
void split_devices(struct arena *arena, const char *text,
                   struct strings *devices);
