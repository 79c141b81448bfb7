/* A back end's functions of the same names, for a dispatch or a
 * whole model under a tuning spec. */
#pragma once

#include "core/backend.h"

bool module_compiles(const struct code *code);
bool module_identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err);
bool module_recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err);
bool module_compile(const struct subject *subject, struct build *build,
                    struct error *err);
bool module_show(const struct subject *subject, struct text *out,
                 struct error *err);
