#include "runtime/worker/verify.h"

#include <math.h>
#include <string.h>

enum {
    MISMATCHES_SHOWN = 5
};

/* Room for a sum in another order, and little more. */
static double default_tolerance(enum type type)
{
    static const double tolerances[TYPE_COUNT] = {[TYPE_F16] = 1e-2,
                                                  [TYPE_BF16] = 4e-2,
                                                  [TYPE_F32] = 2e-4,
                                                  [TYPE_F64] = 1e-10};

    return tolerances[type];
}

/* An element near zero is the sum of terms of the usual size, and carries their
 * error: so the absolute part follows `scale`. */
static struct tolerance tolerance_of(const struct argument *argument,
                                     double scale)
{
    struct tolerance tolerance = argument->tolerance;
    double usual = default_tolerance(argument->type);

    if (isnan(tolerance.relative))
        tolerance.relative = usual;
    if (isnan(tolerance.absolute))
        tolerance.absolute = usual * scale;
    return tolerance;
}

static inline bool is_close(double got, double want, struct tolerance tolerance)
{
    if (isfinite(want))
        return fabs(got - want) <=
               tolerance.absolute + tolerance.relative * fabs(want);
    return got == want || (isnan(got) && isnan(want));
}

static void describe_output(struct output *output)
{
    size_t finite = 0, nans = 0;
    double squares = 0, sum = 0;

    for (size_t i = 0; i < output->count; i++) {
        double value = output->type == TYPE_F32
                           ? ((const float *)output->host)[i]
                           : type_load(output->type, output->host, i);

        sum += value;
        nans += isnan(value) != 0;
        if (isfinite(value)) {
            squares += value * value;
            finite++;
        }
    }
    output->sum = sum;
    output->nans = nans;
    output->rms = finite && isfinite(squares) ? sqrt(squares / finite) : 0;
}

void expected_describe(struct expected *expected)
{
    struct arena arena = {0};
    struct hasher hasher = hasher_start(&arena, "outputs 1");

    for (size_t i = 0; i < expected->count; i++) {
        struct output *output = &expected->outputs[i];

        if (!output->host)
            continue;
        describe_output(output);
        hash_bytes(&hasher, "output",
                   (struct bytes){output->host,
                                  output->count * type_size(output->type)});
    }
    expected->digest = hasher_key(&hasher);
    arena_free(&arena);
}

static const char *doubt(struct arena *arena, const char *name,
                         const struct output *output)
{
    size_t step = type_size(output->type);

    if (output->nans)
        return arena_printf(arena,
                            "the expected output '%s' is NaN in %zu of %zu "
                            "elements, so they check nothing",
                            name, output->nans, output->count);
    if (output->count < 2 || memcmp(output->host, (char *)output->host + step,
                                    (output->count - 1) * step) != 0)
        return NULL;
    return arena_printf(
        arena, "the expected output '%s' is constant (%g), so it checks little",
        name, type_load(output->type, output->host, 0));
}

void expected_warn(struct arena *arena, const struct task *reference,
                   const struct expected *expected, struct strings *warnings)
{
    for (size_t i = 0; i < expected->count; i++) {
        const struct output *output = &expected->outputs[i];
        const char *warning =
            output->host ? doubt(arena, reference->arguments[i].name, output)
                         : NULL;

        if (warning)
            strings_add(arena, warnings, warning);
    }
}

/* The bytes where we can read them: in place, or a copy in `arena`. */
static const char *view(struct unit *unit, struct arena *arena,
                        struct place place, size_t size, struct error *err)
{
    if (unit->driver->in_process)
        return (const char *)place.memory + place.offset;

    char *copy = arena_alloc(arena, size);
    return !size || unit->driver->read(unit->device, copy, place, size, err)
               ? copy
               : NULL;
}

/* Sets `*passes` only if the device can tell. */
static bool ask_device(struct unit *unit, const struct comparison *comparison,
                       bool *passes, struct error *err)
{
    *passes = comparison->count == 0;
    return *passes || !unit->driver->compare || !comparison->want.memory ||
           unit->driver->compare(unit->device, comparison, passes, err);
}

/* Sets `*changed` to the first byte of the span that differs, if any does. */
static bool find_change(struct unit *unit, const struct buffer *buffer,
                        size_t offset, size_t size, size_t *changed,
                        struct error *err)
{
    enum type word = (offset | size) % 4 ? TYPE_U8 : TYPE_U32;
    struct comparison comparison = {.got = {buffer->live, offset},
                                    .want = {buffer->pristine, offset},
                                    .type = word,
                                    .count = size / type_size(word)};
    struct arena arena = {0};
    bool same;

    if (*changed != SIZE_MAX)
        return true;
    if (!ask_device(unit, &comparison, &same, err))
        return false;
    if (same)
        return true;

    const char *got = view(unit, &arena, comparison.got, size, err);
    const char *want =
        got ? view(unit, &arena, comparison.want, size, err) : NULL;
    if (want && memcmp(got, want, size) != 0)
        for (*changed = offset; *got++ == *want++;)
            ++*changed;
    arena_free(&arena);
    return want != NULL;
}

bool verify_bounds(struct unit *unit, const struct argument *argument,
                   const struct buffer *buffer, struct watch *watch,
                   struct error *err)
{
    size_t end = GUARD_BYTES + buffer->size, changed = SIZE_MAX;
    size_t whole = buffer_whole_size(buffer), step = type_size(argument->type);

    if (argument->role == ROLE_IN
            ? !find_change(unit, buffer, 0, whole, &changed, err)
            : !find_change(unit, buffer, 0, GUARD_BYTES, &changed, err) ||
                  !find_change(unit, buffer, end, whole - end, &changed, err))
        return false;
    if (changed == SIZE_MAX)
        return true;
    if (changed < GUARD_BYTES)
        watch_fail(watch, STATUS_WRONG_RESULT,
                   "buffer overrun: it wrote before the start of '%s'\nat "
                   "element -%zu",
                   argument->name, (GUARD_BYTES - changed + step - 1) / step);
    else if (changed >= end)
        watch_fail(watch, STATUS_WRONG_RESULT,
                   "buffer overrun: it wrote past the end of '%s'\nat element "
                   "%zu of %zu",
                   argument->name, (changed - GUARD_BYTES) / step,
                   argument->count);
    else
        watch_fail(watch, STATUS_WRONG_RESULT,
                   "it changed the input '%s'\nat element %zu; if it should, "
                   "give it the role inout",
                   argument->name, (changed - GUARD_BYTES) / step);
    return true;
}

static bool element_passes(enum type type, const char *got, const char *want,
                           size_t i, struct tolerance tolerance)
{
    if (type == TYPE_F32)
        return is_close(((const float *)got)[i], ((const float *)want)[i],
                        tolerance);
    /* A double cannot tell all 64-bit integers apart. */
    if (!type_is_float(type) && !tolerance.relative && !tolerance.absolute)
        return memcmp(got + i * type_size(type), want + i * type_size(type),
                      type_size(type)) == 0;
    return is_close(type_load(type, got, i), type_load(type, want, i),
                    tolerance);
}

static void compare_each(struct arena *arena, const struct argument *argument,
                         const char *got, const char *want,
                         struct tolerance tolerance, struct watch *watch)
{
    struct text shown = {.arena = arena};
    enum type type = argument->type;
    size_t count = argument->check_count, wrong = 0, nans = 0;

    if (memcmp(got, want, count * type_size(type)) == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        if (element_passes(type, got, want, i, tolerance))
            continue;
        nans += isnan(type_load(type, got, i)) != 0;
        if (wrong++ < MISMATCHES_SHOWN)
            text_printf(&shown, "\n  %s[%zu] is %.9g, expected %.9g",
                        argument->name, i, type_load(type, got, i),
                        type_load(type, want, i));
    }
    if (wrong)
        watch_fail(
            watch, STATUS_WRONG_RESULT,
            "the output '%s' %s\n%zu of %zu elements are wrong (relative "
            "tolerance %g, absolute %g):%s",
            argument->name,
            nans == wrong ? "is NaN or was not written"
                          : "differs from the reference",
            wrong, count, tolerance.relative, tolerance.absolute,
            text_string(&shown));
}

static void compare_sum(const struct argument *argument, const char *got,
                        const struct output *want, struct watch *watch)
{
    struct tolerance tolerance =
        tolerance_of(argument, want->rms * sqrt((double)want->count));
    double sum = 0;

    for (size_t i = 0; i < argument->check_count; i++)
        sum += type_load(argument->type, got, i);
    if (!is_close(sum, want->sum, tolerance))
        watch_fail(watch, STATUS_WRONG_RESULT,
                   "the sum of '%s' differs from the reference\nit is %.9g, "
                   "expected %.9g (relative tolerance %g, absolute %g)",
                   argument->name, sum, want->sum, tolerance.relative,
                   tolerance.absolute);
}

bool verify_output(struct unit *unit, const struct argument *argument,
                   const struct buffer *buffer, const struct output *want,
                   struct watch *watch, struct error *err)
{
    struct tolerance tolerance = tolerance_of(argument, want->rms);
    struct comparison comparison = {buffer_data(buffer), {want->device, 0},
                                    argument->type,      argument->check_count,
                                    tolerance.relative,  tolerance.absolute};
    bool each = argument->check == CHECK_EACH, passes = false;
    struct arena arena = {0};

    if (each &&
        (want->type != argument->type || want->count < argument->check_count))
        return error_input(
            err,
            "'%s' has another size or type than the reference's: "
            "name the parameters that decide it in the "
            "reference's \"per\", or set \"check_size\"",
            argument->name);
    if (each && !ask_device(unit, &comparison, &passes, err))
        return false;
    if (passes)
        return true;

    const char *got = view(unit, &arena, comparison.got,
                           comparison.count * type_size(argument->type), err);
    if (got && each)
        compare_each(&arena, argument, got, want->host, tolerance, watch);
    else if (got)
        compare_sum(argument, got, want, watch);
    arena_free(&arena);
    return got != NULL;
}
