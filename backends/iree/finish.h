/* A back end's `finish`: the tuning spec, or the specs of the candidates. */
#pragma once

#include "core/backend.h"

bool finish_tuning(const struct spec *spec, const struct results *results,
                   const char *build_folder, struct text *summary,
                   struct error *err);
