/* Lists, tuples and strings: making, joining, repeating and indexing them. */
#include "core/expr/machine.h"

#include <inttypes.h>
#include <string.h>

/* NULL past a limit. One more element is left zero, to end a string. */
static void *allocate(struct machine *m, uint64_t count, size_t size)
{
    bool ok = true;

    if (count > EXPR_MAX_ITEMS)
        ok = machine_limit(m, "the %s is too long (the limit is %d items)",
                           size == 1 ? "string" : "list", EXPR_MAX_ITEMS);
    else if ((m->bytes += (count + 1) * size) > EXPR_MAX_BYTES)
        ok = machine_limit(m,
                           "the expression takes too much memory (the limit "
                           "is %d MiB)",
                           EXPR_MAX_BYTES >> 20);
    if (!ok || !machine_spend(m, count))
        return NULL;
    return arena_array(m->env->arena, count + 1, size);
}

struct value *sequence_new(struct machine *m, enum value_kind kind,
                           uint64_t count, struct value *out)
{
    struct value *items = allocate(m, count, sizeof *items);

    *out = sequence_of(kind, items, items ? count : 0);
    return items;
}

static size_t character_length(const char *string)
{
    size_t length = utf8_length(string);

    return length ? length : 1;
}

bool sequence_items(struct machine *m, struct value value, struct value *out)
{
    size_t count = 0;

    *out = value;
    if (value_is_sequence(value))
        return true;
    if (value.kind != VALUE_STRING)
        return machine_fail(m, "expected a list, not %s",
                            value_kind_name(value));
    for (const char *at = value.string; *at; at += character_length(at))
        count++;

    struct value *items = sequence_new(m, VALUE_LIST, count, out);
    /* Two bytes for each, so that every character can end in a NUL. */
    char *text = items ? allocate(m, strlen(value.string), 2) : NULL;

    for (const char *at = value.string; text && *at;) {
        size_t length = character_length(at);

        *items++ = value_string(memcpy(text, at, length));
        text += length + 1;
        at += length;
    }
    return text;
}

/* Strings and lists alike, as elements of some size. */
struct span {
    const char *data;
    size_t count, size;
};

static struct span span_of(struct value value)
{
    if (value.kind == VALUE_STRING)
        return (struct span){value.string, strlen(value.string), 1};
    return (struct span){(const char *)value.items, value.count,
                         sizeof(struct value)};
}

/* `head`, `times` over, and then `tail`. */
static bool assemble(struct machine *m, enum value_kind kind, struct span head,
                     int64_t times, struct span tail, struct value *out)
{
    if (!head.count || times < 0)
        times = 0;
    if (times > EXPR_MAX_ITEMS)
        times = EXPR_MAX_ITEMS + 1;

    size_t count = head.count * (size_t)times + tail.count;
    size_t bytes = head.count * head.size;
    void *data = allocate(m, count, head.size);
    char *at = data;

    if (!data || !machine_spend(m, head.count / 16))
        return false;
    for (int64_t i = 0; i < times; i++, at += bytes)
        memcpy(at, head.data, bytes);
    if (tail.count)
        memcpy(at, tail.data, tail.count * tail.size);
    *out = kind == VALUE_STRING ? value_string(data)
                                : sequence_of(kind, data, count);
    return true;
}

bool sequence_binary(struct machine *m, enum node_kind op, struct value a,
                     struct value b, struct value *out)
{
    struct span nothing = {0};

    if (op == NODE_ADD && a.kind == b.kind)
        return assemble(m, a.kind, span_of(a), 1, span_of(b), out);
    if (op == NODE_MULTIPLY && is_integer(b))
        return assemble(m, a.kind, span_of(a), b.integer, nothing, out);
    if (op == NODE_MULTIPLY && is_integer(a))
        return assemble(m, b.kind, span_of(b), a.integer, nothing, out);
    return machine_fail(m, "'%s' does not apply to %s and %s", node_symbol(op),
                        value_kind_name(a), value_kind_name(b));
}

bool sequence_index(struct machine *m, struct value sequence,
                    struct value index, struct value *out)
{
    int64_t at;

    if (!sequence_items(m, sequence, &sequence) ||
        !number_integer(m, index, &at))
        return false;

    int64_t count = sequence.count;

    if (at < -count || at >= count)
        return machine_fail(
            m, "index %" PRId64 " is out of range for %" PRId64 " items", at,
            count);
    *out = sequence.items[at < 0 ? at + count : at];
    return true;
}

/* Leaves `*at` alone if the bound was left out. */
static bool slice_bound(struct machine *m, struct value bound, int64_t count,
                        int64_t step, int64_t *at)
{
    int64_t least = step < 0 ? -1 : 0, most = count + least;

    if (bound.kind == VALUE_NONE)
        return true;
    if (!number_integer(m, bound, at))
        return false;
    *at += *at < 0 ? count : 0;
    *at = *at < least ? least : *at > most ? most : *at;
    return true;
}

static bool join_characters(struct machine *m, struct value list,
                            struct value *out)
{
    size_t size = 0;

    for (size_t i = 0; i < list.count; i++)
        size += strlen(list.items[i].string);

    char *text = allocate(m, size, 1);

    *out = value_string(text);
    for (size_t i = 0; text && i < list.count; i++)
        text = stpcpy(text, list.items[i].string);
    return text;
}

bool sequence_slice(struct machine *m, const struct value *args,
                    struct value *out)
{
    struct value all;
    int64_t step = 1, count = 0;

    if (!sequence_items(m, args[0], &all) ||
        (args[3].kind != VALUE_NONE && !number_integer(m, args[3], &step)))
        return false;
    if (step == 0)
        return machine_fail(m, "the step of a slice must not be zero");

    int64_t size = all.count;
    int64_t start = step < 0 ? size - 1 : 0, stop = step < 0 ? -1 : size;

    if (!slice_bound(m, args[1], size, step, &start) ||
        !slice_bound(m, args[2], size, step, &stop))
        return false;
    if (step > 0 ? start < stop : start > stop)
        count = (stop - start + (step > 0 ? -1 : 1)) / step + 1;

    struct value *items = sequence_new(m, all.kind, (uint64_t)count, out);

    if (!items)
        return false;
    for (int64_t i = 0; i < count; i++)
        items[i] = all.items[start + i * step];
    return args[0].kind != VALUE_STRING || join_characters(m, *out, out);
}

bool sequence_weigh(struct machine *m, struct value value, int depth)
{
    if (value.kind == VALUE_STRING)
        return machine_spend(m, strlen(value.string));
    if (!value_is_sequence(value))
        return true;
    if (depth > EXPR_MAX_NESTING)
        return machine_limit(m, "lists are nested too deeply");
    for (size_t i = 0; i < value.count; i++)
        if (!sequence_weigh(m, value.items[i], depth + 1))
            return false;
    return machine_spend(m, value.count);
}
