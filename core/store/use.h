/* Who uses a store, and when each file was last used: what lets a clean-up
 * choose, and run beside a build.
 *
 * A file's modification time is its last use. A build under way has an empty
 * file, v1/runs/MACHINE-PID-STARTED, that is no newer than any log it needs. */
#pragma once

#include "core/base/process.h"
#include "core/store/store.h"

/* Waits for a clean-up to end, then keeps `logs`, and all that is written from
 * now on, from any other until `owner` leaves or ends. A store that cannot be
 * written is left as it is. */
void store_enter(struct store *store, struct process_id owner,
                 const struct key *logs, size_t count);
void store_leave(struct store *store, struct process_id owner);

/* Dates the artifacts as used now, unless this very list was within the hour.
 */
void store_note_artifacts(struct store *store, const struct key *keys,
                          size_t count);

/* Keeps builds from entering until store_release. Gives the date at which the
 * oldest one under way entered; infinite if there is none. */
bool store_hold(struct store *store, double *busy_since_s, struct error *err);
void store_release(struct store *store);
