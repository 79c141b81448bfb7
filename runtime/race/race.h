/* The race: the finalists and the baseline again, interleaved on one device,
 * with fresh samples. The least of many noisy times is always too good, so the
 * winner, its time and its interval come from here alone. */
#pragma once

#include "runtime/bench.h"

/* Fills all of the record but `drift`. */
bool race_run(struct bench *bench, const struct course *course,
              struct race_record *record, struct error *err);
