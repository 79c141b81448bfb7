/* The outputs of a reference, computed once by each worker. */
#pragma once

#include "runtime/worker/verify.h"

/* `*expected` is NULL if the order has no reference, or if the reference
 * failed: then the answer has its verdict. */
bool expected_get(struct worker *worker, const struct order *order,
                  const struct expected **expected, struct answer *answer,
                  struct error *err);
void expected_free(struct worker *worker, struct expected *expected);
