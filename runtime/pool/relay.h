/* `ctuner-run relay BACKEND DEVICE`: the far end of ssh or srun. It takes that
 * machine's locks, and passes frames to and from a worker, which it replaces
 * after a crash without losing the allocation. It greets at once, then answers:
 *   FRAME_LIST     with a FRAME_REPLY, as `ctuner-run probe` prints it;
 *   FRAME_LEASE    with the worker's greeting, once the device is ours;
 *   FRAME_RELEASE  in kind; if it has a body, after ending the worker, and with
 *                  how it ended. Without an answer, TCP would hold the next
 *                  frame back for 40 ms under srun.
 * It sends FRAME_LOST if the worker ends during a lease. */
#pragma once

#include "core/base/error.h"

bool relay_main(struct arena *arena, const char *const *argv,
                struct error *err);
