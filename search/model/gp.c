#include "search/model/lanes.h"

#include <math.h>
#include <string.h>

/* Keeps the factorisation sound in single precision. */
static const float least_noise = 1e-3F;

static float noise(const struct gp *gp)
{
    return gp->weights[gp->nfeatures + 1] + least_noise;
}

struct gp gp_new(struct arena *arena, const float *rows, const float *goals,
                 size_t count, size_t nfeatures, size_t ntrends)
{
    size_t stride =
        (count / GP_LANES + (count % GP_LANES || !count)) * GP_LANES;
    size_t width = nfeatures + ntrends;
    struct gp gp = {
        .count = count,
        .nfeatures = nfeatures,
        .ntrends = ntrends,
        .stride = stride,
        .rows = rows,
        .goals = goals,
        .columns = NEW(arena, float, (width * stride)),
        .weights = NEW(arena, float, nfeatures + 2),
        .upper = NEW(arena, float, (stride * stride)),
        .whitened = NEW(arena, float, stride),
        .alpha = NEW(arena, float, stride),
    };

    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < width; column++)
            gp.columns[column * stride + i] = rows[i * width + column];
    return gp;
}

static inline void covariance(float *restrict out, const struct gp *gp,
                              const float *row, struct strided columns)
{
    float signal = gp_signal(gp);

    lanes_likeness(out, gp, row, columns);
    for (int lane = 0; lane < GP_LANES; lane++)
        out[lane] *= signal;
    columns.first += gp->nfeatures * columns.stride;
    lanes_add(out, 1, (struct strided){row + gp->nfeatures, 1}, columns,
              gp->ntrends);
}

/* One line of Cholesky's factor, from the lines above it. */
VECTORISED static void factor_line(struct gp *gp, size_t index)
{
    size_t stride = gp->stride, start = index / GP_LANES * GP_LANES;
    float *line = gp->upper + index * stride;

    for (size_t at = start; at < stride; at += GP_LANES) {
        covariance(line + at, gp, gp_row(gp, index),
                   (struct strided){gp->columns + at, stride});
        lanes_add(line + at, -1, (struct strided){gp->upper + index, stride},
                  (struct strided){gp->upper + at, stride}, index);
    }

    float pivot = sqrtf(fmaxf(line[index], 0) + noise(gp));

    for (size_t at = start; at < stride; at++)
        line[at] = at > index && at < gp->count ? line[at] / pivot : 0;
    line[index] = pivot;
}

static void solve_goals(struct gp *gp)
{
    size_t count = gp->count;

    memcpy(gp->whitened, gp->goals, count * sizeof *gp->goals);
    for (size_t i = 0; i < count; i++) {
        const float *line = gp->upper + i * gp->stride;
        float solved = gp->whitened[i] /= line[i];

        for (size_t j = i + 1; j < count; j++)
            gp->whitened[j] -= solved * line[j];
    }
    for (size_t i = count; i--;) {
        const float *line = gp->upper + i * gp->stride;
        float rest = gp->whitened[i];

        for (size_t j = i + 1; j < count; j++)
            rest -= line[j] * gp->alpha[j];
        gp->alpha[i] = rest / line[i];
    }
}

void gp_factor(struct gp *gp)
{
    for (size_t i = 0; i < gp->count; i++)
        factor_line(gp, i);
    solve_goals(gp);
}

struct gp_block gp_block_new(struct arena *arena, const struct gp *gp,
                             size_t assumed)
{
    return (struct gp_block){
        .columns = NEW(arena, float, (gp->nfeatures + gp->ntrends) * GP_LANES),
        .solved = NEW(arena, float, (gp->count + assumed + 1) * GP_LANES),
    };
}

void gp_block_set(const struct gp *gp, struct gp_block *block, size_t lane,
                  const float *row)
{
    for (size_t i = 0; i < gp->nfeatures + gp->ntrends; i++)
        block->columns[i * GP_LANES + lane] = row[i];
}

/* Leaves the covariances with the known rows in `solved`. */
VECTORISED static void find_mean(const struct gp *gp, struct gp_block *block)
{
    for (size_t i = 0; i < gp->count; i++)
        covariance(block->solved + i * GP_LANES, gp, gp_row(gp, i),
                   (struct strided){block->columns, GP_LANES});
    memset(block->mean, 0, sizeof block->mean);
    lanes_add(block->mean, 1, (struct strided){gp->alpha, 1},
              (struct strided){block->solved, GP_LANES}, gp->count);
}

void gp_predict_mean(const struct gp *gp, struct gp_block *block)
{
    find_mean(gp, block);
}

/* One step of forward substitution, on the next line of covariances. */
VECTORISED static void solve_next(struct gp_block *block, struct strided above,
                                  float pivot)
{
    float *line = block->solved + block->nsolved * GP_LANES;
    float scale = 1 / pivot;

    lanes_add(line, -1, above, (struct strided){block->solved, GP_LANES},
              block->nsolved++);
    for (int lane = 0; lane < GP_LANES; lane++) {
        line[lane] *= scale;
        block->variance[lane] -= line[lane] * line[lane];
    }
}

void gp_predict(const struct gp *gp, struct gp_block *block)
{
    const float *trend = block->columns + gp->nfeatures * GP_LANES;

    find_mean(gp, block);
    for (int lane = 0; lane < GP_LANES; lane++)
        block->variance[lane] = gp_signal(gp);
    for (size_t i = 0; i < gp->ntrends; i++, trend += GP_LANES)
        for (int lane = 0; lane < GP_LANES; lane++)
            block->variance[lane] += trend[lane] * trend[lane];
    block->nsolved = 0;
    for (size_t i = 0; i < gp->count; i++)
        solve_next(block, (struct strided){gp->upper + i, gp->stride},
                   gp->upper[i * gp->stride + i]);
}

void gp_assume(const struct gp *gp, struct gp_block *blocks, size_t nblocks,
               size_t index, const float *row)
{
    const struct gp_block *home = &blocks[index / GP_LANES];
    struct strided above = {home->solved + index % GP_LANES, GP_LANES};
    float pivot = sqrtf(fmaxf(home->variance[index % GP_LANES], 0) + noise(gp));

    for (struct gp_block *block = blocks; block < blocks + nblocks; block++) {
        covariance(block->solved + block->nsolved * GP_LANES, gp, row,
                   (struct strided){block->columns, GP_LANES});
        solve_next(block, above, pivot);
    }
}
