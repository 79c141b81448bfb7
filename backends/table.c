#include "backends/backends.h"
#include "backends/c/c.h"
#include "backends/command/command.h"
#include "backends/cuda/cuda.h"
#include "backends/hip/hip.h"
#include "backends/iree/iree.h"
#include "backends/opencl/opencl.h"
#include "backends/replay/replay.h"

#include <string.h>

const struct backend *const backends[] = {
    &backend_c,    &backend_command, &backend_cuda,   &backend_hip,
    &backend_iree, &backend_opencl,  &backend_replay, NULL,
};

const struct backend *backend_find(const char *name)
{
    for (size_t i = 0; backends[i]; i++)
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    return NULL;
}
