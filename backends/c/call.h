/* Calls of functions whose parameters are known only at run time. */
#pragma once

#include "core/driver.h"

struct prepared_call;

/* NULL if libffi cannot make such a call. An f16 is passed as a _Float16, and a
 * bf16 as its bits in a uint16_t. */
struct prepared_call *call_prepare(struct arena *arena, void *function,
                                   const struct call *call);

/* Makes all the calls, `repeats` times over. Returns the milliseconds taken. */
double call_time(struct prepared_call *const *calls, size_t ncalls,
                 size_t repeats);
