/* The functions that make or take lists. */
#include "core/expr/machine.h"

#include <stdlib.h>
#include <string.h>

static bool call_range(struct machine *m, struct value args, struct value *out)
{
    int64_t bounds[3] = {0, 0, 1};
    uint64_t count = 0;

    for (size_t i = 0; i < args.count; i++)
        if (!number_integer(m, args.items[i], &bounds[args.count == 1 ? 1 : i]))
            return false;

    /* Unsigned, since the distance may not fit in a signed integer. */
    uint64_t start = bounds[0], stop = bounds[1], step = bounds[2];

    if (step == 0)
        return machine_fail(m, "the step of range() must not be zero");
    if (bounds[2] > 0 && bounds[0] < bounds[1])
        count = (stop - start - 1) / step + 1;
    if (bounds[2] < 0 && bounds[0] > bounds[1])
        count = (start - stop - 1) / -step + 1;

    struct value *items = sequence_new(m, VALUE_LIST, count, out);

    for (uint64_t i = 0; items && i < count; i++)
        items[i] = value_int((int64_t)(start + i * step));
    return items;
}

static bool call_pow2(struct machine *m, struct value args, struct value *out)
{
    int64_t low, high;
    int first = 0, end = 0;

    if (!number_integer(m, args.items[0], &low) ||
        !number_integer(m, args.items[1], &high))
        return false;
    while (first < 63 && (int64_t)1 << first < low)
        first++;
    for (end = first; end < 63 && (int64_t)1 << end <= high;)
        end++;

    struct value *items = sequence_new(m, VALUE_LIST, end - first, out);

    for (int i = first; items && i < end; i++)
        items[i - first] = value_int((int64_t)1 << i);
    return items;
}

static int by_value(const void *a, const void *b)
{
    return value_compare(*(const struct value *)a, *(const struct value *)b);
}

/* Adds to the divisors in `list` their multiples by `prime`, up to `times`. */
static bool add_factor(struct machine *m, int64_t prime, size_t times,
                       struct value *list)
{
    struct value old = *list;
    struct value *items =
        sequence_new(m, VALUE_LIST, old.count * (times + 1), list);

    if (!items)
        return false;
    for (size_t i = 0; i < list->count; i++)
        items[i] = i < old.count
                       ? old.items[i]
                       : value_int(items[i - old.count].integer * prime);
    qsort(items, list->count, sizeof *items, by_value);
    return true;
}

static bool call_divisors(struct machine *m, struct value args,
                          struct value *out)
{
    static const struct value one = {.kind = VALUE_INT, .integer = 1};
    int64_t rest;

    if (!number_integer(m, args.items[0], &rest))
        return false;
    if (rest < 1)
        return machine_fail(m, "divisors() takes a number above zero");
    *out = sequence_of(VALUE_LIST, &one, 1);
    for (int64_t prime = 2; prime <= rest / prime; prime++) {
        size_t times = 0;

        for (; rest % prime == 0; rest /= prime)
            times++;
        if (!machine_spend(m, 1) ||
            (times && !add_factor(m, prime, times, out)))
            return false;
    }
    return rest == 1 || add_factor(m, rest, 1, out);
}

static bool call_list(struct machine *m, struct value args, struct value *out)
{
    *out = args;
    if (args.count && !sequence_items(m, args.items[0], out))
        return false;
    *out = sequence_of(VALUE_LIST, out->count ? out->items : NULL, out->count);
    return true;
}

static bool call_tuple(struct machine *m, struct value args, struct value *out)
{
    if (!call_list(m, args, out))
        return false;
    out->kind = VALUE_TUPLE;
    return true;
}

static bool call_len(struct machine *m, struct value args, struct value *out)
{
    if (!call_list(m, args, out))
        return false;
    *out = value_int(out->count);
    return true;
}

static bool extreme(struct machine *m, enum node_kind op, struct value list,
                    struct value *out)
{
    if (list.count == 1 && !sequence_items(m, list.items[0], &list))
        return false;
    if (!list.count)
        return machine_fail(m, "%s() of an empty list", m->node->name);
    *out = list.items[0];
    for (size_t i = 1; i < list.count; i++) {
        bool better;

        if (!compare_values(m, op, list.items[i], *out, &better))
            return false;
        if (better)
            *out = list.items[i];
    }
    return true;
}

static bool call_min(struct machine *m, struct value args, struct value *out)
{
    return extreme(m, NODE_LESS, args, out);
}

static bool call_max(struct machine *m, struct value args, struct value *out)
{
    return extreme(m, NODE_GREATER, args, out);
}

static bool reduce(struct machine *m, enum node_kind op, struct value args,
                   struct value *out)
{
    struct value list;

    *out = value_int(op == NODE_MULTIPLY);
    if (!call_list(m, args, &list))
        return false;
    for (size_t i = 0; i < list.count; i++)
        if (!number_binary(m, op, *out, list.items[i], out))
            return false;
    return machine_spend(m, list.count);
}

static bool call_sum(struct machine *m, struct value args, struct value *out)
{
    return reduce(m, NODE_ADD, args, out);
}

static bool call_prod(struct machine *m, struct value args, struct value *out)
{
    return reduce(m, NODE_MULTIPLY, args, out);
}

/* Gives `truth` if an item has it, and else its opposite. */
static bool find_truth(struct machine *m, struct value args, bool truth,
                       struct value *out)
{
    struct value list;
    size_t i = 0;

    if (!call_list(m, args, &list))
        return false;
    while (i < list.count && value_truth(list.items[i]) != truth)
        i++;
    *out = value_bool(i < list.count ? truth : !truth);
    return machine_spend(m, i);
}

static bool call_any(struct machine *m, struct value args, struct value *out)
{
    return find_truth(m, args, true, out);
}

static bool call_all(struct machine *m, struct value args, struct value *out)
{
    return find_truth(m, args, false, out);
}

static bool call_zip(struct machine *m, struct value args, struct value *out)
{
    struct value all, *lists = sequence_new(m, VALUE_LIST, args.count, &all);
    size_t count = SIZE_MAX;

    for (size_t i = 0; i < args.count; i++) {
        if (!lists || !sequence_items(m, args.items[i], &lists[i]))
            return false;
        count = lists[i].count < count ? lists[i].count : count;
    }

    struct value *rows = sequence_new(m, VALUE_LIST, count, out);

    for (size_t row = 0; rows && row < count; row++) {
        struct value *items =
            sequence_new(m, VALUE_TUPLE, args.count, &rows[row]);

        if (!items)
            return false;
        for (size_t i = 0; i < args.count; i++)
            items[i] = lists[i].items[row];
    }
    return rows;
}

/* Sorts `items` by merging, which keeps equal ones in their order. */
static bool merge_sort(struct machine *m, struct value *items,
                       struct value *spare, size_t count)
{
    size_t half = count / 2, left = 0, right = half;

    if (count < 2)
        return true;
    if (!merge_sort(m, items, spare, half) ||
        !merge_sort(m, items + half, spare, count - half))
        return false;
    memcpy(spare, items, half * sizeof *items);
    for (size_t at = 0; left < half; at++) {
        bool less = false;

        if (right < count &&
            !compare_values(m, NODE_LESS, items[right], spare[left], &less))
            return false;
        items[at] = less ? items[right++] : spare[left++];
    }
    return true;
}

static bool call_sorted(struct machine *m, struct value args, struct value *out)
{
    struct value list, room;

    if (!call_list(m, args, &list))
        return false;

    struct value *items = sequence_new(m, VALUE_LIST, list.count, out);
    struct value *spare =
        items ? sequence_new(m, VALUE_LIST, list.count / 2, &room) : NULL;

    for (size_t i = 0; spare && i < list.count; i++)
        items[i] = list.items[i];
    return spare && merge_sort(m, items, spare, list.count);
}

const struct builtin list_builtins[] = {
    {"all", 1, 1, call_all},
    {"any", 1, 1, call_any},
    {"divisors", 1, 1, call_divisors},
    {"len", 1, 1, call_len},
    {"list", 0, 1, call_list},
    {"max", 1, SIZE_MAX, call_max},
    {"min", 1, SIZE_MAX, call_min},
    {"pow2", 2, 2, call_pow2},
    {"prod", 1, 1, call_prod},
    {"range", 1, 3, call_range},
    {"sorted", 1, 1, call_sorted},
    {"sum", 1, 1, call_sum},
    {"tuple", 0, 1, call_tuple},
    {"zip", 1, SIZE_MAX, call_zip},
    {0},
};
