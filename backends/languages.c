#include "backends/languages.h"

#include "core/base/arena.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define CPU_FLAGS "\"-O3\", \"-march=native\""

static const struct language languages[] = {
    {"C", "c", ".c ", .flags = CPU_FLAGS},
    {"C++", "c", ".cpp .cc .cxx ", CPU_FLAGS, .is_cxx = true,
     .needs_extern_c = true},
    {"CUDA", "cuda", ".cu .cuh ", .is_gpu = true, .is_cxx = true,
     .has_symbols = true},
    {"HIP", "hip", ".hip ", .is_gpu = true, .is_cxx = true,
     .has_symbols = true},
    {"OpenCL", "opencl", ".cl .opencl ", .is_gpu = true},
};

const struct language *language_of_file(const char *path)
{
    const char *extension = strrchr(path, '.');
    char word[16];

    if (!extension ||
        snprintf(word, sizeof word, "%s ", extension) >= (int)sizeof word)
        return NULL;
    for (size_t i = 0; i < COUNT(languages); i++)
        if (strcasestr(languages[i].extensions, word))
            return &languages[i];
    return NULL;
}

const struct language *language_named(const char *name)
{
    for (size_t i = 0; i < COUNT(languages); i++)
        if (strcasecmp(languages[i].name, name) == 0)
            return &languages[i];
    return NULL;
}
