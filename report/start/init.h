/* The parts of `ctuner init`. */
#pragma once

#include "backends/languages.h"
#include "report/start/draft.h"
#include "report/start/macros.h"
#include "report/start/signature.h"

/* A parameter of the spec that is being written. */
struct knob {
    const char *name;
    int64_t values[3];
    size_t count;
    int64_t baseline;
    bool is_guess; /* the source gives it no default */
    bool is_macro;
};

struct guess {
    struct draft *draft;
    const struct language *language;
    const struct function *kernel;
    struct macros macros;

    struct knob *knobs;
    size_t nknobs;
    int dimensions;       /* of a GPU launch */
    const char *block[3]; /* for each, a knob's name */

    struct strings sizes;        /* the problem's names */
    struct strings size_formals; /* the kernel's, in the same order */
    int rank;                    /* the most sizes that one buffer multiplies */
};

/* init_space.c */
void guess_knobs(struct guess *guess);
void write_space(const struct guess *guess);
void write_launch(const struct guess *guess);

/* init_arguments.c */
void guess_sizes(struct guess *guess);
void write_problems(const struct guess *guess);
void write_arguments(const struct guess *guess);
