#include "backends/cuda/toolkit.h"

#include "backends/gpu/library.h"
#include "core/base/json.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const char pin_name[] = "cuda toolkit";

/* The newest library in `folder` whose name starts so, or NULL. */
static const char *find_library(struct arena *arena, const char *folder,
                                const char *prefix)
{
    struct strings names = folder_list(arena, folder);
    const char *best = NULL;

    for (size_t i = 0; i < names.count; i++)
        if (starts_with(names.items[i], prefix) &&
            (!best || strverscmp(names.items[i], best) > 0))
            best = names.items[i];
    return best ? path_real(arena, path_join(arena, folder, best)) : NULL;
}

static const char *find_under(struct arena *arena, const char *root)
{
    /* NVIDIA's installers, its wheels, and conda. */
    static const char *const folders[] = {
        "lib64",
        "lib",
        "targets/x86_64-linux/lib",
        "targets/sbsa-linux/lib",
        "cuda_nvrtc/lib",
    };
    const char *found = NULL;

    for (size_t i = 0; root && *root && !found && i < COUNT(folders); i++)
        found = find_library(arena, path_join(arena, root, folders[i]),
                             "libnvrtc.so");
    return found;
}

static const char *ask_loader(struct arena *arena)
{
    static const char *const names[] = {"libnvrtc.so", "libnvrtc.so.13",
                                        "libnvrtc.so.12", "libnvrtc.so.11.2",
                                        NULL};
    struct error ignored;
    void *library = library_open(names, &ignored);
    Dl_info found;

    if (!library || !dladdr(dlsym(library, "nvrtcVersion"), &found))
        return NULL;
    return path_real(arena, found.dli_fname);
}

static const char *find_nvrtc(struct arena *arena)
{
    const char *nvcc = path_of_program(arena, ".", "nvcc");
    const char *real = nvcc ? path_real(arena, nvcc) : NULL;
    const char *roots[] = {
        getenv("CUDA_HOME"),
        getenv("CUDA_PATH"),
        real ? path_folder(arena, path_folder(arena, real)) : NULL,
        "/usr/local/cuda",
    };

    for (size_t i = 0; i < COUNT(roots); i++) {
        const char *found = find_under(arena, roots[i]);

        if (found)
            return found;
    }
    return ask_loader(arena);
}

/* The headers lie beside the library's folder, or in an older wheel or a
 * multiarch system one level further out. */
static struct strings find_include_folders(struct arena *arena,
                                           const char *library_folder)
{
    static const char *const places[] = {
        "../include", "../../cuda_runtime/include", "../../include"};
    struct strings folders = {0};

    for (size_t i = 0; folders.count == 0 && i < COUNT(places); i++) {
        const char *folder =
            path_real(arena, path_join(arena, library_folder, places[i]));

        if (!folder || !file_exists(path_join(arena, folder, "cuda_fp16.h")))
            continue;
        strings_add(arena, &folders, folder);
        if (file_exists(path_join(arena, folder, "cccl")))
            strings_add(arena, &folders, path_join(arena, folder, "cccl"));
    }
    return folders;
}

static void pin(struct arena *arena, struct inputs *inputs,
                const struct toolkit *toolkit)
{
    struct text text = {.arena = arena};
    struct json_writer json = {.out = &text};

    json_object(&json, NULL);
    json_string(&json, "nvrtc", toolkit->nvrtc);
    json_string(&json, "builtins", toolkit->builtins);
    json_strings(&json, "include", &toolkit->include_folders);
    json_end_object(&json);
    inputs_pin(inputs, pin_name, text_bytes(&text));
}

bool toolkit_find(struct arena *arena, struct inputs *inputs,
                  struct toolkit *toolkit, struct error *err)
{
    struct bytes pinned;
    const char *folder;

    if (inputs_recall(inputs, pin_name, &pinned)) {
        const cJSON *object = json_parse(arena, pinned);

        toolkit->nvrtc = json_get_string(object, "nvrtc", "");
        toolkit->builtins = json_get_string(object, "builtins", NULL);
        toolkit->include_folders = json_get_strings(arena, object, "include");
        return true;
    }
    toolkit->nvrtc = find_nvrtc(arena);
    if (!toolkit->nvrtc)
        return error_job(err, "cannot find NVRTC (libnvrtc.so); install the "
                              "CUDA toolkit, or set CUDA_HOME to where it is");
    folder = path_folder(arena, toolkit->nvrtc);
    toolkit->builtins = find_library(arena, folder, "libnvrtc-builtins.so");
    toolkit->include_folders = find_include_folders(arena, folder);
    pin(arena, inputs, toolkit);
    return true;
}

static bool hash_file(struct inputs *inputs, struct hasher *hasher,
                      const char *tag, const char *path, struct error *err)
{
    struct key key;

    if (!path || !file_exists(path))
        return true;
    if (!inputs_hash(inputs, path, &key, err))
        return false;
    hash_key(hasher, tag, key);
    return true;
}

bool toolkit_identify(struct arena *arena, struct inputs *inputs,
                      const struct toolkit *toolkit, struct hasher *hasher,
                      struct error *err)
{
    /* These carry the versions of all the others. */
    static const char *const headers[] = {"cuda_runtime_api.h", "cuda_fp16.h",
                                          "cuda/std/__cccl/version.h"};
    const struct strings *folders = &toolkit->include_folders;

    for (size_t i = 0; i < folders->count; i++)
        for (size_t j = 0; j < COUNT(headers); j++)
            if (!hash_file(inputs, hasher, headers[j],
                           path_join(arena, folders->items[i], headers[j]),
                           err))
                return false;
    return hash_file(inputs, hasher, "nvrtc", toolkit->nvrtc, err) &&
           hash_file(inputs, hasher, "builtins", toolkit->builtins, err);
}
