/* A test compiled to straight-line arithmetic on doubles, in one stage for each
 * variable, so that a change of the last variable redoes only the last stage.
 *
 * Below 2^53 doubles give what Python's integers and floats give. Anything else
 * becomes a NAN, and is left to the evaluator. */
#pragma once

#include "core/base/random.h"
#include "core/space/model.h"

struct program;

/* `order` is the test's variables in the order in which they get bound. NULL if
 * the test needs more than arithmetic. */
struct program *program_compile(struct model *model, const struct test *test,
                                struct variables order);

/* OUTCOME_UNKNOWN if only the evaluator can tell. */
enum outcome program_run(struct program *program, const uint32_t *point);

/* Mixes into `hash` all that later stages need from the first `nbound`, such as
 * a partial sum. False if that is not known. */
bool program_state(struct program *program, const uint32_t *point,
                   size_t nbound, uint64_t *hash);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    return random_next(&(struct random){hash ^ word}) + hash;
}
