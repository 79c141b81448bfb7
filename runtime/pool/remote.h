/* Devices on other machines, and the commands that reach them:
 *   ssh://[USER@]HOST[:PORT][/DEVICE][?OPTIONS]
 *   slurm://[PARTITION][/DEVICE][?OPTIONS] */
#pragma once

#include "core/base/error.h"

struct remote {
    bool is_slurm;
    const char *place;        /* the host or the partition, as typed */
    const char *device;       /* its name there; "" for all */
    const char *program;      /* ctuner-run there, or NULL */
    size_t count;             /* of allocations */
    double idle_s;            /* before an unused allocation is given back */
    struct strings arguments; /* for ssh or srun */
    struct strings options;   /* as typed, but for `count` */
};

bool remote_parse(struct arena *arena, const char *uri, struct remote *remote,
                  struct error *err);
/* The name of `device` there, in allocation `index`. */
const char *remote_uri(struct arena *arena, const struct remote *remote,
                       const char *device, size_t index);
/* Starts `ctuner-run relay BACKEND DEVICE` there. */
const char *const *remote_argv(struct arena *arena, const struct remote *remote,
                               const char *backend);
