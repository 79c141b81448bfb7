#pragma once

#include "runtime/race/field.h"

/* Cuts a large field down to the finalists, with more heats before each cut,
 * and forgets those heats. This also tops up those that stopped early against a
 * leader who is not in this race. */
bool qualify(struct race *race, struct error *err);
