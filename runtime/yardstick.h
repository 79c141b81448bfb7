/* The baseline as a measure of each device: before, between and after. */
#pragma once

#include "runtime/heat.h"

/* Its time on this device, taken again if the last one is old. */
bool yardstick_recent(struct bench *bench, const struct candidate *baseline,
                      double *ms, struct error *err);
/* Takes it now. If the baseline fails, the device is at fault. */
bool yardstick_take(struct bench *bench, const struct candidate *baseline,
                    double *ms, struct error *err);
/* Notes a time that was taken in another way. */
void yardstick_note(struct bench *bench, double ms, double took_ms);
/* Whether the job has timed anything on that device in this run. */
bool yardstick_was_taken(const struct job *job, size_t device);
/* How far this run's readings on the device lie from `ms`: the median size of
 * the logarithms of their ratios, or 0 if there are none. */
double yardstick_unrest(const struct bench *bench, double ms);

/* Adds the driver's warnings about the device to the run's. */
bool yardstick_ask_health(struct bench *bench, struct error *err);
