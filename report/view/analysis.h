/* What the views say of one problem's results. A cost is what the run
 * minimises: the objective if there is one, else the time. */
#pragma once

#include "core/results.h"

enum {
    NBINS = 12
};

/* The candidates that have one value of a parameter. */
struct setting {
    struct value value;
    const char *label;
    size_t working, failed;
    double best, median; /* costs; NAN if none works */
};

struct factor {
    const char *name;
    struct setting *settings; /* by value */
    size_t nsettings;
    uint32_t *setting_of; /* each candidate's */
    /* The share of the variance of log cost that it explains, less what
     * chance would. */
    double importance;
};

/* Failures whose first lines differ only in their numbers. */
struct cause {
    enum status status;
    const char *text;
    size_t count;
    size_t example;     /* the first such candidate */
    const char *shared; /* the settings that all have: "TILE=64" */
};

struct improvement {
    size_t tries;
    double cost;
};

struct analysis {
    const struct stage_result *stage;
    const struct problem_result *problem;
    const char *title; /* "M=64 on H200" */
    bool has_objective;
    size_t counts[STATUS_COUNT];
    size_t *ranked; /* the working candidates, the winner first */
    double *costs;  /* theirs, sorted */
    size_t nworking;
    /* The costs' histogram, on a log scale if they are all above zero. */
    double edges[NBINS + 1];
    size_t bins[NBINS];
    struct improvement *improvements;
    size_t nimprovements;
    struct factor *factors; /* as the configurations order them */
    size_t nfactors;
    const struct factor **by_importance; /* those that vary */
    size_t nvarying;
    struct cause *causes; /* the commonest first */
    size_t ncauses;
    uint32_t *cause_of; /* each failed candidate's */
};

/* How each of a few configurations does on every problem of a stage. */
struct matrix {
    const struct analysis *rows;
    size_t nrows;
    struct matrix_column {
        const struct bindings *config;
        const char *role;
        /* For each row: its least cost over this one's. 0 for a failure, NAN
         * if it was not tried there. */
        double *shares;
    } * columns;
    size_t ncolumns;
};

struct overview {
    const struct results *results;
    struct analysis *analyses; /* every problem of every stage */
    size_t nanalyses;
    struct matrix *matrices; /* of the stages with several problems */
    size_t nmatrices;
};

struct overview overview_of(struct arena *arena, const struct results *results);

/* NAN for a failure. */
double cost_at(const struct analysis *analysis, size_t candidate);
/* `share` is from 0 to 1. Needs a working candidate. */
double cost_quantile(const struct analysis *analysis, double share);

/* The parts of overview_of. */
void find_factors(struct arena *arena, struct analysis *analysis);
void find_importance(struct arena *arena, struct analysis *analysis);
void find_causes(struct arena *arena, struct analysis *analysis);
struct matrix matrix_of(struct arena *arena, const struct analysis *rows,
                        size_t nrows);
