#include "core/run/task.h"

#include "core/npy.h"

#include <math.h>

#define error_in(err, expr, ...)                                               \
    error_at(err, expr_origin(expr).source, expr_origin(expr).offset,          \
             __VA_ARGS__)

static bool bounded(const struct expr *expr, const struct env *env,
                    const char *what, uint64_t limit, size_t *out,
                    struct error *err)
{
    int64_t number;

    if (!expr)
        return true;
    if (!expr_integer(expr, env, &number, err))
        return false;
    if (number < 0 || (uint64_t)number > limit)
        return error_in(err, expr, "%s is %lld; it must be from 0 to %llu",
                        what, (long long)number, (unsigned long long)limit);
    *out = (size_t)number;
    return true;
}

static bool make_scalar(const struct argument_spec *spec, const struct env *env,
                        struct argument *argument, struct error *err)
{
    struct text shown = {.arena = env->arena};
    struct value value;

    if (!expr_eval(spec->value, env, &value, err))
        return false;
    if (type_store_value(argument->type, &argument->scalar, value))
        return true;
    value_print(&shown, value);
    return error_in(err, spec->value, "%s does not fit '%s', which is %s",
                    text_string(&shown), spec->name, type_name(argument->type));
}

static bool hash_file(const struct subject *subject,
                      const struct template *name, bool for_worker,
                      const struct argument *argument, struct key *key,
                      struct error *err)
{
    struct inputs *inputs = subject->spec->inputs;
    const char *path;

    if (!name)
        return true;
    if (!template_expand(name, subject->env, NULL, &path, err))
        return false;
    /* A worker checks the file itself. */
    if (inputs_hash(inputs, path, key, err) &&
        (for_worker ||
         npy_check_once(inputs, path, argument->type, argument->count, err)))
        return true;
    return template_blame(name, err);
}

static bool make_range(const struct argument_spec *spec, const struct env *env,
                       struct argument *argument, struct error *err)
{
    bool real = type_is_float(argument->type);

    if (spec->fill == FILL_RANDOM) {
        argument->low = real ? -1 : 0;
        argument->high = real ? 1 : 128;
    }
    if ((spec->low && !expr_number(spec->low, env, &argument->low, err)) ||
        (spec->high && !expr_number(spec->high, env, &argument->high, err)))
        return false;
    if (spec->high && !(argument->low <= argument->high))
        return error_in(err, spec->high,
                        "the range of '%s' ends below its start", spec->name);

    uint64_t scratch;
    double last = real || spec->fill != FILL_RANDOM
                      ? argument->high
                      : fmax(argument->low, argument->high - 1);
    if (spec->low &&
        (!type_store_value(argument->type, &scratch,
                           value_float(argument->low)) ||
         !type_store_value(argument->type, &scratch, value_float(last))))
        return error_in(err, spec->low, "the fill of '%s' does not fit %s",
                        spec->name, type_name(argument->type));
    return true;
}

/* An index that is nearly right is wrong, so only its own tolerance loosens an
 * integer output. */
static struct tolerance choose_tolerance(const struct argument_spec *spec,
                                         enum type type)
{
    struct tolerance tolerance = spec->tolerance;

    if (type_is_float(type) && isnan(tolerance.relative))
        tolerance.relative = spec->for_floats.relative;
    if (type_is_float(type) && isnan(tolerance.absolute))
        tolerance.absolute = spec->for_floats.absolute;
    return tolerance;
}

static bool make_buffer(const struct subject *subject,
                        const struct argument_spec *spec, bool for_worker,
                        struct argument *argument, struct error *err)
{
    const struct env *env = subject->env;
    bool is_output = spec->role == ROLE_OUT || spec->role == ROLE_INOUT;

    argument->is_buffer = true;
    argument->role = spec->role;
    argument->fill = spec->fill;
    argument->sorted = spec->sorted;
    argument->reset = spec->reset;
    if (!bounded(spec->size, env, "the size",
                 BUFFER_LIMIT / type_size(argument->type), &argument->count,
                 err) ||
        !make_range(spec, env, argument, err) ||
        !hash_file(subject, spec->file, for_worker, argument, &argument->file,
                   err))
        return false;
    if (!is_output || spec->check == CHECK_NONE)
        return true;
    argument->check = spec->check;
    argument->tolerance = choose_tolerance(spec, argument->type);
    argument->check_count = argument->count;

    /* Only a worker knows which shorter files will do. */
    bool may_be_short = spec->check == CHECK_SUM || spec->check_size;
    return bounded(spec->check_size, env, "check_size", argument->count,
                   &argument->check_count, err) &&
           hash_file(subject, spec->expected_file, for_worker || may_be_short,
                     argument, &argument->expected_file, err);
}

static bool make_argument(const struct subject *subject,
                          const struct argument_spec *spec, bool for_worker,
                          struct argument *argument, struct error *err)
{
    const char *type;

    *argument = (struct argument){
        .name = spec->name, .symbol = spec->symbol, .check = CHECK_NONE};
    if (!template_expand(spec->type, subject->env, NULL, &type, err))
        return false;
    if (!type_parse(type, &argument->type))
        return error_at(err, spec->origin.source, spec->origin.offset,
                        "unknown type '%s'; the types are i8 to i64, u8 to "
                        "u64, f16, bf16, f32 and f64",
                        type);
    return spec->size ? make_buffer(subject, spec, for_worker, argument, err)
                      : make_scalar(spec, subject->env, argument, err);
}

static bool make_launch(const struct launch_spec *spec, const struct env *env,
                        struct launch *launch, struct error *err)
{
    launch->arguments = spec->arguments;
    launch->narguments = spec->narguments;
    for (int i = 0; i < 3; i++) {
        size_t block = 1, grid = 1;

        if (!bounded(spec->block[i], env, "the block", UINT32_MAX, &block,
                     err) ||
            !bounded(spec->grid[i], env, "the grid", UINT32_MAX, &grid, err))
            return false;
        launch->block[i] = (uint32_t)block;
        launch->grid[i] = (uint32_t)grid;
    }
    return bounded(spec->shared, env, "shared", UINT32_MAX, &launch->shared,
                   err) &&
           template_expand(spec->kernel, env, NULL, &launch->kernel, err);
}

static bool make_launches(const struct subject *subject, struct task *task,
                          struct error *err)
{
    const struct code *code = subject->code;

    task->launches = NEW(subject->arena, struct launch, code->nlaunches);
    for (size_t i = 0; i < code->nlaunches; i++) {
        const struct launch_spec *spec = &code->launches[i];
        bool wanted = true;

        if (spec->when && !expr_truth(spec->when, subject->env, &wanted, err))
            return false;
        if (wanted && !make_launch(spec, subject->env,
                                   &task->launches[task->nlaunches++], err))
            return false;
    }
    return true;
}

void argument_hash_content(const struct argument *argument,
                           struct hasher *hasher)
{
    hash_text(hasher, "name", argument->name);
    hash_int(hasher, "type", argument->type);
    if (!argument->is_buffer) {
        hash_int(hasher, "value", (int64_t)argument->scalar);
        return;
    }
    hash_int(hasher, "size", (int64_t)argument->count);
    hash_int(hasher, "role", argument->role);
    hash_int(hasher, "fill", argument->fill);
    if (argument->fill == FILL_FILE) {
        hash_key(hasher, "file", argument->file);
    } else if (argument->fill != FILL_POISON) {
        hash_double(hasher, "low", argument->low);
        hash_double(hasher, "high", argument->high);
        hash_int(hasher, "sorted", argument->sorted);
    }
}

static void hash_argument(const struct argument *argument,
                          struct hasher *hasher)
{
    argument_hash_content(argument, hasher);
    if (argument->reset)
        hash_int(hasher, "reset", 1);
    if (argument->symbol)
        hash_text(hasher, "symbol", argument->symbol);
    if (argument->check == CHECK_NONE)
        return;
    hash_int(hasher, "check", argument->check);
    hash_int(hasher, "check_size", (int64_t)argument->check_count);
    hash_double(hasher, "relative", argument->tolerance.relative);
    hash_double(hasher, "absolute", argument->tolerance.absolute);
    hash_key(hasher, "expected", argument->expected_file);
}

static void hash_launch(const struct launch *launch, struct hasher *hasher)
{
    hash_text(hasher, "kernel", launch->kernel);
    for (int i = 0; i < 3; i++)
        hash_int(hasher, "shape",
                 (int64_t)((uint64_t)launch->grid[i] << 32 | launch->block[i]));
    hash_int(hasher, "shared", (int64_t)launch->shared);
    for (size_t i = 0; i < launch->narguments; i++)
        hash_int(hasher, "pass", (int64_t)launch->arguments[i]);
}

/* A kernel in our address space may read them when it runs. */
static bool hash_inputs(const struct subject *subject, struct hasher *hasher,
                        struct error *err)
{
    const struct templates *files = &subject->code->inputs;

    for (size_t i = 0; i < files->count; i++) {
        const char *path;
        struct key key;

        if (!template_expand(files->items[i], subject->env, NULL, &path, err) ||
            !inputs_hash(subject->spec->inputs, path, &key, err))
            return template_blame(files->items[i], err);
        hash_key(hasher, "input", key);
    }
    return true;
}

static bool make_kernel_task(const struct subject *subject, bool for_worker,
                             struct task *task, struct hasher *hasher,
                             struct error *err)
{
    const struct stage *stage = subject->stage;

    task->narguments = stage->narguments;
    task->arguments = NEW(subject->arena, struct argument, stage->narguments);
    for (size_t i = 0; i < stage->narguments; i++) {
        if (!make_argument(subject, &stage->arguments[i], for_worker,
                           &task->arguments[i], err))
            return false;
        hash_argument(&task->arguments[i], hasher);
    }
    if (!make_launches(subject, task, err))
        return false;
    for (size_t i = 0; i < task->nlaunches; i++)
        hash_launch(&task->launches[i], hasher);
    return !subject->code->backend->driver->in_process ||
           hash_inputs(subject, hasher, err);
}

static bool make_task(const struct subject *subject, bool for_worker,
                      struct text *trace, struct task *task, struct error *err)
{
    const struct backend *backend = subject->code->backend;
    struct hasher hasher = hasher_start(subject->arena, "task 1");
    struct text script = {.arena = subject->arena};

    hasher.trace = trace;
    *task = (struct task){.backend = backend->name};
    if (backend->driver->run) {
        if (!backend->describe_run(subject, &hasher,
                                   for_worker ? &script : NULL, err))
            return false;
        task->script = text_string(&script);
    } else if (!make_kernel_task(subject, for_worker, task, &hasher, err)) {
        return false;
    }
    task->key = hasher_key(&hasher);
    return true;
}

bool task_make(const struct subject *subject, bool for_worker,
               struct task *task, struct error *err)
{
    return make_task(subject, for_worker, NULL, task, err);
}

bool task_trace(const struct subject *subject, struct text *trace,
                struct error *err)
{
    struct task task;

    return make_task(subject, false, trace, &task, err);
}
