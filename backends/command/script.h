/* One candidate's commands, filled in but for their marks. The planner hashes
 * it, and the worker gets it as JSON. */
#pragma once

#include "backends/command/marks.h"
#include "backends/command/metric.h"

struct keyed_file {
    const char *path; /* from the spec's folder */
    struct key key;
    bool on_path; /* found through PATH */
};

struct keyed_files {
    struct keyed_file *items;
    size_t count;
};

struct script {
    const char *folder; /* the spec's */
    struct strings argv, verify, env;
    struct keyed_files files;
    /* Each is NULL unless the commands use it. The first two are JSON. */
    const char *config, *problem;
    const char *source_name, *source;
    struct metric metric;
    bool persistent;
    double start_timeout_s; /* of a persistent program */
};

bool script_uses(const struct script *script, enum mark mark);

/* Writes the files that {config} and {source} stand for in `folder`, and sets
 * their paths in `texts`. */
bool script_write_files(struct arena *arena, const struct script *script,
                        const char *folder, const char *texts[MARK_COUNT],
                        struct error *err);

/* No absolute path enters it, if a file's content can stand for that. */
void script_hash(struct arena *arena, const struct script *script,
                 struct hasher *hasher);
void script_to_json(struct text *out, const struct script *script);
bool script_from_json(struct arena *arena, const char *text,
                      struct script *script, struct error *err);
