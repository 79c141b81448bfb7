/* The first batch of a search, before the baseline that its record waits for.
 */
#pragma once

#include "core/run/course.h"

/* Gives its candidates, in order; or none if the baseline is compiled already,
 * or if earlier runs will have a say in them. */
size_t foresee_batch(struct job *job, const struct course *course,
                     const struct candidate ***candidates);
