/* What takes IREE's compiler to find out. Each answer is pinned for the edges
 * of this run, and remembered by content for later runs. */
#pragma once

#include "backends/iree/model.h"

/* Adds every dispatch of the model that has a benchmark. */
bool dump_dispatches(struct model *model, struct error *err);
/* Adds the dispatch in the user's benchmark file. */
bool dump_given_dispatch(struct model *model, struct error *err);
bool dump_functions(struct model *model, struct error *err);
bool dump_starter(struct model *model, struct error *err);

/* Links the model into `folder` under a fixed name, so that no path of the
 * user's enters a module, and gives that name. */
bool model_link(const struct model *model, const char *folder,
                const char **name, struct error *err);
