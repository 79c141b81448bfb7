/* What the driver is told about a run. A script is a JSON object:
 *
 *   format     1
 *   benchmark, runner   where the tools are on the planner's machine
 *   flags      each {text}, or {text, file, name} if a file's path must follow
 *              the text; `timing` marks those only iree-benchmark-module takes
 *   outputs    a model's: the element type of each, or "" if it is no tensor
 *   tolerance  if the user set one
 *   narrowest  the least precise float type that the model computes in
 */
#pragma once

#include "backends/iree/model.h"
#include "core/backend.h"

enum {
    SCRIPT_FORMAT = 1
};

/* Reads the model benchmark flags, and fills `model->runs`. */
bool script_prepare(struct model *model, struct error *err);
/* The device in the model benchmark flags, or else `usual`. */
const char *script_device(const struct model *model, const char *usual);

/* A back end's `identify_runs` and `describe_run`. */
bool script_identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err);
bool script_describe(const struct subject *subject, struct hasher *hasher,
                     struct text *script, struct error *err);
