/* Finds promising points without predicting a whole space: it starts around the
 * best points and at random ones, and climbs from neighbour to neighbour. */
#pragma once

#include "search/model/surrogate.h"

/* Valid points that are not taken, the most promising first. */
bool shortlist_find(struct picker *picker, const struct surrogate *surrogate,
                    struct points *points, struct error *err);
