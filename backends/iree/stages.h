/* A model's stages, and the candidates of each: a back end's `configure` and
 * `shape_space`. */
#pragma once

#include "backends/iree/model.h"
#include "core/backend.h"
#include "core/results.h"

/* The names of the stages in results.json. */
#define SURVEY_STAGE "survey"
#define DISPATCH_STAGE "dispatches"
#define MODEL_STAGE "model"

bool stages_configure(struct spec *spec, struct stage *stage, struct code *code,
                      const cJSON *object, struct error *err);
bool stages_shape(const struct subject *subject, const struct results *earlier,
                  struct space_def *def, const char **skip, struct error *err);

/* Why no survey could make this dispatch one to tune, or NULL. */
const char *dispatch_never_tuned(const struct model *model, size_t index);

/* NULL if there is no such stage. */
const struct stage_result *results_stage(const struct results *results,
                                         const char *name);
/* The values of `config` in the order of the tiler's parameters. */
const struct value *tiling_of(const struct model *model,
                              const struct bindings *config,
                              struct arena *arena);
