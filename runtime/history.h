/* What earlier jobs measured, as a guide for a new search and never a result.
 * Jobs are related by their kernel's name; without one, by their parameters'.
 */
#pragma once

#include "core/run/course.h"
#include "search/search.h"

/* For a job that has been raced. A failure to write loses only guidance. */
void history_add(struct job *job, const struct course *course);

/* The most useful first: the nearest problem, then the newest. A job is never
 * its own guide, so that a higher budget extends the same path. */
size_t history_priors(struct job *job, const struct course *course,
                      struct observations **priors);
