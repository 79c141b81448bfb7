/* The functions that a source defines, and what their parameters look like. */
#pragma once

#include "report/start/tokens.h"

struct formal {
    const char *name;
    const char *type; /* an element type of ours; NULL if it has none */
    int lanes;        /* 4 for a float4 */
    bool is_pointer, is_const, is_local;
    bool is_opencl;         /* it names an address space */
    struct strings extents; /* of `float a[m][n]`, if each is one word */
};

struct template_formal {
    const char *name;
    const char *fallback; /* its default, if that is one word */
    bool is_type;
};

struct function {
    const char *name; /* with its namespaces */
    bool is_entry;    /* marked as a GPU kernel */
    bool is_static, is_extern_c;
    struct formal *formals;
    size_t nformals;
    struct template_formal *templates;
    size_t ntemplates;
    struct tokens body;
};

struct functions {
    struct function *items;
    size_t count;
};

struct functions functions_find(struct arena *arena,
                                const struct source_tokens *tokens);
/* NULL if there is none. Namespaces may be left out. */
const struct function *function_named(const struct functions *functions,
                                      const char *name);
/* The element type for a C type's one-word name such as int32_t or float4. */
const char *element_type(const char *word, int *lanes);
