/* What `ctuner cover` prints. */
#pragma once

#include "report/cover/cover.h"

void cover_print_json(struct text *out, const struct cover *cover,
                      const struct cover_options *options);
void cover_print_text(struct text *out, const struct cover *cover,
                      const struct cover_options *options);
