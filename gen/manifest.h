/* The ninja text. All escaping for ninja happens here. */
#pragma once

#include "core/base/error.h"
#include "core/base/hash.h"

/* Names of edges are ours, and need no escaping. */
struct edge {
    const char *rule;
    const char *name;
    const char *after; /* edges to wait for, each behind a space; or NULL */
    const char *at;    /* numbers for the command; NULL for a phony edge */
    const char *what;  /* for people; may be any text */
    const char *pool;  /* or NULL */
};

void manifest_add_edge(struct text *graph, const struct edge *edge);
void manifest_add_pool(struct text *graph, const char *name, size_t depth);

/* Writes build.ninja and the graph in `folder`, unless they are up to date.
 * `loaded` (or NULL) names the graph that the ninja which runs us holds:
 * another ninja may have replaced the files while it waited. */
bool manifest_write(struct arena *arena, const char *folder, struct bytes graph,
                    size_t compile_jobs, const char *loaded, struct error *err);
/* Fails if `folder` has a build.ninja that is not ours. */
bool manifest_may_write(struct arena *arena, const char *folder,
                        struct error *err);

/* What build.ninja calls that graph. */
struct key_hex manifest_graph_name(struct bytes graph);
