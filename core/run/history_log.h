/* Where finished searches leave hints for later ones.
 *
 * A kernel's log has a short entry for each job, all under the log's own name:
 * {"job", "problem": {...}, "names": [...], "body"}. The body has a log of its
 * own, so that a search reads only those that it uses. It is {"rows": [[cost,
 * values...]]}, with null for a failure. */
#pragma once

#include "core/run/course.h"

struct key history_log_name(struct job *job);
/* The `job` of its entry. */
struct key history_identity(struct job *job, const struct course *course);

/* Tells the store's `on_use` of the job's latest hint. */
void history_use(struct job *job, const struct course *course);
