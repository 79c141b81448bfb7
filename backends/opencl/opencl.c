/* Turns a candidate into a job for an OpenCL driver's compiler. */
#include "backends/opencl/opencl.h"

#include "backends/common/source.h"
#include "backends/gpu/names.h"
#include "backends/opencl/build.h"

#include <stdlib.h>

static bool configure(struct spec *spec, struct stage *stage, struct code *code,
                      const cJSON *object, struct error *err)
{
    const cJSON *compiler = json_get(object, "compiler");

    if (compiler)
        return error_at_node(err, &spec->doc, compiler,
                             "an OpenCL driver has its own compiler");
    for (size_t i = 0; !code->is_reference && i < stage->narguments; i++) {
        const struct argument_spec *argument = &stage->arguments[i];

        if (argument->symbol)
            return error_at(err, argument->origin.source,
                            argument->origin.offset,
                            "OpenCL cannot set a 'symbol': pass '%s' as a "
                            "__constant pointer",
                            argument->name);
    }
    return true;
}

static bool identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    static const char *const variables[] = {
        "POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD",
        "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"};

    hash_text(hasher, "device", subject->device->name);
    hash_text(hasher, "target", subject->device->target);
    hash_text(hasher, "driver", subject->device->driver);
    for (size_t i = 0; i < COUNT(variables); i++)
        hash_text(hasher, variables[i], getenv(variables[i]));
    return source_identify(subject, hasher, err);
}

static bool recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    struct strings flags = {0};

    if (!templates_expand(&subject->code->flags, subject->env, NULL, &flags,
                          err))
        return false;
    hash_list(hasher, "flags", &flags);
    return names_recipe(subject, hasher, err) &&
           source_recipe(subject, hasher, err);
}

static bool make_job(const struct subject *subject, struct strings *flags,
                     struct opencl_job *job, struct error *err)
{
    struct arena *arena = subject->arena;
    struct text source = {.arena = arena};
    struct strings folders = {0};
    struct code_names names;

    if (!source_text(subject, DIALECT_OPENCL, &source, err) ||
        !source_folders(subject, &folders, err) ||
        !names_wanted(subject, &names, err))
        return false;
    for (size_t i = 0; i < folders.count; i++) {
        strings_add(arena, flags, "-I");
        strings_add(arena, flags, folders.items[i]);
    }
    if (!templates_expand(&subject->code->flags, subject->env, NULL, flags,
                          err))
        return false;
    *job = (struct opencl_job){text_string(&source), *flags, names.spelled};
    return true;
}

static bool compile(const struct subject *subject, struct build *build,
                    struct error *err)
{
    struct strings flags = {0};
    struct opencl_job job;

    return make_job(subject, &flags, &job, err) &&
           source_scan_headers(subject, &flags, build, err) &&
           compile_apart("the OpenCL compiler", opencl_build, subject, &job,
                         build, err);
}

static bool show(const struct subject *subject, struct text *out,
                 struct error *err)
{
    struct strings flags = {0};
    struct opencl_job job;

    if (!make_job(subject, &flags, &job, err))
        return false;
    text_add(out, "# An OpenCL driver has no command line. This checks the "
                  "same text with clang.\ncd ");
    text_shell_word(out, inputs_folder(subject->spec->inputs));
    text_add(out, "\nprintf %s ");
    text_shell_word(out, job.source);
    text_add(out, " | clang -x cl -fsyntax-only");
    for (size_t i = 0; i < flags.count; i++) {
        if (!*flags.items[i])
            continue;
        text_char(out, ' ');
        text_shell_word(out, flags.items[i]);
    }
    text_add(out, " -\n");
    return true;
}

const struct backend backend_opencl = {
    .name = "opencl",
    .takes = TAKES_SOURCE | TAKES_ARGUMENTS | TAKES_GRID,
    .driver = &driver_opencl,
    .configure = configure,
    .identify = identify,
    .recipe = recipe,
    .compile = compile,
    .show = show,
};
