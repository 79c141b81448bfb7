#include "core/spec/reader.h"

#include <string.h>

static bool read_per(const struct reader *r, const cJSON *node,
                     struct stage *stage)
{
    struct reference *reference = &stage->reference;

    if (!cJSON_IsString(node) && !expect_list(r, node, SPEC_MAX_NAMES))
        return false;
    FOR_EACH_ITEM (name, node) {
        size_t index;

        if (!cJSON_IsString(name))
            return fail_node(r, name, "expected a parameter's name, not %s",
                             document_kind(name));
        if (!find_parameter(r, &stage->space, name->valuestring,
                            origin_of(r, name), &index))
            return false;
        PUSH(r->arena, reference->per, reference->nper) = index;
    }
    return true;
}

static bool is_output(const struct argument_spec *argument)
{
    return argument->size &&
           (argument->role == ROLE_OUT || argument->role == ROLE_INOUT);
}

static bool read_files(const struct reader *r, const cJSON *files,
                       struct stage *stage)
{
    const cJSON *member;

    if (!expect_object(r, files, SPEC_MAX_ARGUMENTS))
        return false;
    cJSON_ArrayForEach (member, files) {
        size_t index;

        if (!find_argument(r, stage, member->string, key_origin(r, member),
                           &index))
            return false;
        if (!is_output(&stage->arguments[index]))
            return fail_key(r, member,
                            "'%s' is no output: its role must be out "
                            "or inout",
                            member->string);
        if (!read_template(r, member, &stage->arguments[index].expected_file))
            return false;
    }
    for (size_t i = 0; i < stage->narguments; i++) {
        const struct argument_spec *argument = &stage->arguments[i];

        if (is_output(argument) && argument->check != CHECK_NONE &&
            !argument->expected_file)
            return fail_node(r, files,
                             "there is no file for the output '%s'; "
                             "give one, or \"check\": \"none\"",
                             argument->name);
    }
    stage->reference.kind = REFERENCE_FILES;
    return true;
}

/* A member that describes a kernel, or NULL. */
static const cJSON *code_member(const cJSON *reference)
{
    const cJSON *member;

    cJSON_ArrayForEach (member, reference)
        if (strcmp(member->string, "per") != 0 &&
            strcmp(member->string, "files") != 0)
            return member;
    return NULL;
}

static bool read_reference_code(const struct reader *r, const cJSON *node,
                                const cJSON *outer, struct stage *stage)
{
    struct code *code = &stage->reference.code;
    const struct backend *backend = code->backend;
    const cJSON *merged = inherit_keys(r->arena, node, LEVEL_REFERENCE, backend,
                                       outer, backend == stage->code.backend);

    if (!(backend->takes & TAKES_ARGUMENTS))
        return fail_node(r, json_get(node, "backend"),
                         "the '%s' back end cannot run a reference",
                         backend->name);
    stage->reference.kind = REFERENCE_CODE;
    code->is_reference = true;
    return read_code(r, merged, stage, code) &&
           (!backend->configure ||
            backend->configure(r->spec, stage, code, merged, r->err));
}

bool read_reference(const struct reader *r, const cJSON *object,
                    const struct backend *const *backends, struct stage *stage)
{
    const cJSON *node = json_get(object, "reference"), *files, *member;
    const struct backend *backend;

    stage->reference.kind = REFERENCE_BASELINE;
    if (!node)
        return true;
    if (!expect_object(r, node, SPEC_MAX_NAMES) ||
        !read_backend(r, node, backends, stage->code.backend, &backend) ||
        !check_keys(r, node, LEVEL_REFERENCE, backend) ||
        !read_per(r, json_get(node, "per"), stage))
        return false;
    files = json_get(node, "files");
    member = code_member(node);
    if (files && member)
        return fail_key(r, member, "a reference is either files or a kernel");
    if (files)
        return read_files(r, files, stage);
    if (!member)
        return true;
    stage->reference.code.backend = backend;
    return read_reference_code(r, node, object, stage);
}
