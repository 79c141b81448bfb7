#include "report/cover/cbc.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 250
};

/* From Cbc_C_Interface.h, 2.9 and later. */
static struct {
    void *(*new_model)(void);
    void (*delete_model)(void *model);
    void (*load)(void *model, int ncolumns, int nrows, const int *starts,
                 const int *rows, const double *values, const double *lowest,
                 const double *highest, const double *costs,
                 const double *row_lowest, const double *row_highest);
    void (*set_integer)(void *model, int column);
    void (*set)(void *model, const char *name, const char *value);
    int (*solve)(void *model);
    double *(*best_solution)(void *model);
    double (*best_possible)(void *model);
    int (*is_optimal)(void *model);
    int (*is_infeasible)(void *model);
    int (*ran_out_of_time)(void *model);
} cbc;

static enum {
    NOT_TRIED,
    LOADED,
    MISSING
} library;

/* Minimises `costs` over columns in [0, 1] so that each row reaches its
 * `needs`. The first `nbinary` columns are 0 or 1. */
struct program {
    int ncolumns, nrows, nbinary;
    int *starts, *rows;
    double *values, *costs, *needs;
    double cutoff; /* only a cost below this counts */
};

/* Plain branching is quickest on data without structure, and cuts on data with
 * it. Limits are in nodes, so that the answer does not depend on the clock. */
static const struct attempt {
    const char *cuts, *nodes;
} attempts[] = {
    {"off", "1000"},
    {"on", "1000"},
    {"off", "300000"},
    {"on", "2000000000"},
};

/* What the fork sends after each attempt, followed by `count` indices. */
struct message {
    bool found, finished;
    double bound;
    size_t count;
};

struct cbc_job {
    pid_t pid;
    int fd;
    double deadline_ms;
};

static bool find_functions(void *handle)
{
    const struct {
        const char *name;
        void *target;
    } functions[] = {
        {"Cbc_newModel", &cbc.new_model},
        {"Cbc_deleteModel", &cbc.delete_model},
        {"Cbc_loadProblem", &cbc.load},
        {"Cbc_setInteger", &cbc.set_integer},
        {"Cbc_setParameter", &cbc.set},
        {"Cbc_solve", &cbc.solve},
        {"Cbc_bestSolution", &cbc.best_solution},
        {"Cbc_getBestPossibleObjValue", &cbc.best_possible},
        {"Cbc_isProvenOptimal", &cbc.is_optimal},
        {"Cbc_isProvenInfeasible", &cbc.is_infeasible},
        {"Cbc_isSecondsLimitReached", &cbc.ran_out_of_time},
    };

    for (size_t i = 0; i < COUNT(functions); i++) {
        void *address = dlsym(handle, functions[i].name);

        if (!address)
            return false;
        memcpy(functions[i].target, &address, sizeof address);
    }
    return true;
}

static bool load_library(void)
{
    const char *names[] = {"libCbcSolver.so.3", "libCbcSolver.so.3.1",
                           "libCbcSolver.so", "libCbc.so"};
    const char *chosen = getenv("CTUNER_CBC");
    size_t count = COUNT(names);

    if (chosen && *chosen) {
        names[0] = chosen;
        count = 1;
    }
    for (size_t i = 0; library == NOT_TRIED && i < count; i++) {
        void *handle = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);

        if (handle && find_functions(handle))
            library = LOADED;
    }
    if (library == NOT_TRIED)
        library = MISSING;
    return library == LOADED;
}

bool cbc_was_missed(void)
{
    return library == MISSING;
}

static double *filled(struct arena *arena, size_t count, double value)
{
    double *values = NEW(arena, double, count + 1);

    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static void *make_model(struct arena *arena, const struct program *p,
                        struct attempt attempt, double seconds)
{
    void *model = cbc.new_model();

    cbc.load(model, p->ncolumns, p->nrows, p->starts, p->rows, p->values, NULL,
             filled(arena, p->ncolumns, 1), p->costs, p->needs,
             filled(arena, p->nrows, DBL_MAX));
    for (int column = 0; column < p->nbinary; column++)
        cbc.set_integer(model, column);
    cbc.set(model, "log", "0");
    cbc.set(model, "timeMode", "elapsed");
    cbc.set(model, "seconds", arena_printf(arena, "%f", seconds));
    cbc.set(model, "maxNodes", attempt.nodes);
    cbc.set(model, "cutoff", arena_printf(arena, "%f", p->cutoff));
    cbc.set(model, "increment", "0.999"); /* costs are whole */
    cbc.set(model, "cuts", attempt.cuts);
    /* Our reductions and local search have done the work of these two. */
    cbc.set(model, "preprocess", "off");
    cbc.set(model, "heuristics", "off");
    cbc.set(model, "strong", "0");
    cbc.set(model, "trust", "0");
    return model;
}

/* Lowers the cutoff to what it finds. False if it is worth trying again. */
static bool solve_and_send(struct arena *arena, struct program *p,
                           struct attempt attempt, double deadline_ms, int fd)
{
    double seconds = fmin(fmax(deadline_ms - clock_ms(), 1) / 1000, 1e7);
    void *model = make_model(arena, p, attempt, seconds);
    struct choice choice = {0};
    struct message message = {0};
    double cost = 0;

    cbc.solve(model);

    const double *solution = cbc.best_solution(model);
    /* An LP that the clock cut short can pass for an infeasible one. */
    bool late = cbc.ran_out_of_time(model) || clock_ms() >= deadline_ms;

    for (int column = 0; solution && column < p->ncolumns; column++) {
        cost += solution[column] * p->costs[column];
        if (column < p->nbinary && solution[column] > 0.5)
            PUSH(arena, choice.sets, choice.count) = column;
    }
    message.finished =
        !late && (cbc.is_optimal(model) || cbc.is_infeasible(model));
    if (cbc.best_possible(model) < p->cutoff - 0.01)
        message.bound = cbc.best_possible(model);
    message.found = solution && cost < p->cutoff;
    message.count = choice.count;
    if (message.found)
        p->cutoff = round(cost) - 0.999;
    cbc.delete_model(model);
    return !write_all(fd, &message, sizeof message) ||
           !write_all(fd, choice.sets, choice.count * sizeof *choice.sets) ||
           message.finished || late;
}

static struct cbc_job *start(struct arena *arena, struct program *p,
                             double deadline_ms)
{
    struct cbc_job *job = NEW(arena, struct cbc_job, 1);
    int ends[2];

    if (clock_ms() >= deadline_ms || !load_library() ||
        pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    *job = (struct cbc_job){fork(), ends[0], deadline_ms};
    if (job->pid == 0) {
        process_follow_parent(SIGKILL);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        for (size_t i = 0; i < COUNT(attempts); i++)
            if (solve_and_send(arena, p, attempts[i], deadline_ms, ends[1]))
                break;
        _exit(0);
    }
    close(ends[1]);
    if (job->pid > 0)
        return job;
    close(ends[0]);
    return NULL;
}

static struct program program_new(struct arena *arena, size_t ncolumns,
                                  size_t nrows, size_t size)
{
    return (struct program){
        .nrows = nrows,
        .starts = NEW(arena, int, ncolumns + 1),
        .rows = NEW(arena, int, size + 1),
        .values = NEW(arena, double, size + 1),
        .costs = NEW(arena, double, ncolumns + 1),
        .needs = NEW(arena, double, nrows + 1),
    };
}

static void add_column(struct program *p, double cost)
{
    p->costs[p->ncolumns] = cost;
    p->starts[p->ncolumns + 1] = p->starts[p->ncolumns];
    p->ncolumns++;
}

/* To the last column. */
static void add_entry(struct program *p, size_t row, double value)
{
    int at = p->starts[p->ncolumns]++;

    p->rows[at] = row;
    p->values[at] = value;
}

struct cbc_job *cbc_start_cover(struct arena *arena, const struct sets *sets,
                                size_t limit, double deadline_ms)
{
    struct program p = program_new(arena, sets->nsets, sets->nitems,
                                   sets->starts[sets->nsets]);

    for (size_t set = 0; set < sets->nsets; set++) {
        add_column(&p, 1);
        EACH_MEMBER (item, sets, set)
            add_entry(&p, *item, 1);
    }
    p.nbinary = p.ncolumns;
    p.needs = filled(arena, sets->nitems, 1);
    p.cutoff = limit + 0.001;
    return start(arena, &p, deadline_ms);
}

/* A column for each item pays 1 to leave it out; the last row counts sets. */
struct cbc_job *cbc_start_most(struct arena *arena, const struct sets *sets,
                               size_t limit, size_t known, double deadline_ms)
{
    size_t ncolumns = sets->nsets + sets->nitems;
    struct program p = program_new(arena, ncolumns, sets->nitems + 1,
                                   sets->starts[sets->nsets] + ncolumns);

    for (size_t set = 0; set < sets->nsets; set++) {
        add_column(&p, 0);
        EACH_MEMBER (item, sets, set)
            add_entry(&p, *item, 1);
        add_entry(&p, sets->nitems, -1);
    }
    p.nbinary = p.ncolumns;
    for (size_t item = 0; item < sets->nitems; item++) {
        add_column(&p, 1);
        add_entry(&p, item, 1);
        p.needs[item] = 1;
    }
    p.needs[sets->nitems] = -(double)limit;
    p.cutoff = (double)(sets->nitems - known) - 0.999;
    return start(arena, &p, deadline_ms);
}

static bool wait_until(const struct cbc_job *job, double end_ms)
{
    struct pollfd wanted = {.fd = job->fd, .events = POLLIN};

    do {
        if (poll(&wanted, 1, (int)fmin(fmax(end_ms - clock_ms(), 0), 1e6)) > 0)
            return true;
    } while (clock_ms() < end_ms);
    return false;
}

bool cbc_has_ended(const struct cbc_job *job)
{
    struct pollfd hangup = {.fd = job->fd};

    return poll(&hangup, 1, 0) > 0;
}

static bool receive(struct arena *arena, const struct cbc_job *job,
                    struct cbc_answer *answer)
{
    struct message message;

    if (!wait_until(job, job->deadline_ms + GRACE_MS) ||
        !read_all(job->fd, &message, sizeof message))
        return false;

    struct choice choice = {NEW(arena, uint32_t, message.count + 1),
                            message.count};

    if (!read_all(job->fd, choice.sets, choice.count * sizeof *choice.sets))
        return false;
    if (message.found)
        answer->choice = choice;
    answer->found |= message.found;
    answer->finished = message.finished;
    answer->bound = fmax(answer->bound, message.bound);
    return true;
}

struct cbc_answer cbc_finish(struct arena *arena, struct cbc_job *job)
{
    struct cbc_answer answer = {0};

    if (!job)
        return answer;
    while (receive(arena, job, &answer))
        continue;
    kill(job->pid, SIGKILL);
    while (waitpid(job->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(job->fd);
    return answer;
}
