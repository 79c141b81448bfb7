/* The parts of `ctuner import`, which reads T1, the tuning problem format of
 * Kernel Tuner and KTT. */
#pragma once

#include "backends/languages.h"
#include "core/base/document.h"
#include "core/expr/expr.h"
#include "report/start/draft.h"
#include "report/start/signature.h"

struct import {
    struct arena *arena;
    struct error *err;
    struct draft *draft;
    struct document doc;
    const cJSON *space, *kernel; /* the two sections that T1 requires */
    const struct language *language;
    const char *source_path;
    struct source_tokens *tokens; /* NULL if the source is not here */
    struct names *names;
    struct strings parameters;
};

#define fail_t1(t1, node, ...)                                                 \
    error_at_node((t1)->err, &(t1)->doc, node, __VA_ARGS__)

/* import.c */

/* Fails unless `object` has a member `key` for which `is_kind` holds. */
bool t1_member(const struct import *t1, const cJSON *object, const char *key,
               cJSON_bool (*is_kind)(const cJSON *), const cJSON **member);
/* A file that the T1 file names. One that is missing is put beside the spec. */
const char *t1_path(const struct import *t1, const char *name);

/* import_space.c */

/* A number's or a string's text, with our names for ProblemSize[i]. */
const char *t1_expression(const struct import *t1, const cJSON *node);
/* As t1_expression, but an unusable one is listed to fix and gives "1". */
const char *t1_checked(const struct import *t1, const cJSON *node,
                       const char *what);
void import_problem(struct import *t1);
bool import_space(struct import *t1);

/* import_kernel.c */

bool import_arguments(const struct import *t1);
void import_launch(const struct import *t1);
void import_reference(const struct import *t1);
