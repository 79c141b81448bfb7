/* Python's comparisons, `in`, and truth. */
#include "core/expr/machine.h"

#include <string.h>

bool value_truth(struct value value)
{
    if (value.kind == VALUE_FLOAT)
        return value.real != 0;
    if (value.kind == VALUE_STRING)
        return *value.string;
    return value_is_sequence(value) ? value.count != 0 : value.integer != 0;
}

const char *value_kind_name(struct value value)
{
    static const char *const names[] = {
        [VALUE_NONE] = "nothing",    [VALUE_BOOL] = "a boolean",
        [VALUE_INT] = "an integer",  [VALUE_FLOAT] = "a float",
        [VALUE_STRING] = "a string", [VALUE_LIST] = "a list",
        [VALUE_TUPLE] = "a tuple",
    };

    return names[value.kind];
}

/* Unless `ordered`, `*order` only says whether they differ, and then values of
 * different kinds are no error. */
static bool find_order(struct machine *m, struct value a, struct value b,
                       bool ordered, int depth, int *order)
{
    *order = 1;
    if (value_is_number(a) && value_is_number(b)) {
        *order = value_compare(a, b);
        return machine_spend(m, 1);
    }
    if (a.kind != b.kind && !ordered)
        return machine_spend(m, 1);
    if (a.kind != b.kind)
        return machine_fail(m, "cannot order %s and %s", value_kind_name(a),
                            value_kind_name(b));
    if (a.kind == VALUE_STRING) {
        *order = strcmp(a.string, b.string);
        return machine_spend(m, 1 + strlen(a.string) / 16);
    }
    if (depth > EXPR_MAX_NESTING)
        return machine_limit(m, "lists are nested too deeply");
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        if (!find_order(m, a.items[i], b.items[i], ordered, depth + 1, order))
            return false;
        if (*order)
            return true;
    }
    *order = (a.count > b.count) - (a.count < b.count);
    return machine_spend(m, 1);
}

static bool contains(struct machine *m, struct value all, struct value item,
                     bool *found)
{
    int order = 1;

    if (all.kind == VALUE_STRING && item.kind == VALUE_STRING) {
        *found = strstr(all.string, item.string);
        return machine_spend(m, strlen(all.string) / 4);
    }
    if (!value_is_sequence(all))
        return machine_fail(m, "cannot look for %s in %s",
                            value_kind_name(item), value_kind_name(all));
    for (size_t i = 0; i < all.count && order; i++)
        if (!find_order(m, item, all.items[i], false, 0, &order))
            return false;
    *found = !order;
    return true;
}

bool compare_values(struct machine *m, enum node_kind op, struct value a,
                    struct value b, bool *truth)
{
    int order;

    if (op == NODE_IN || op == NODE_NOT_IN) {
        if (!contains(m, b, a, truth))
            return false;
        *truth = *truth == (op == NODE_IN);
        return true;
    }
    if (!find_order(m, a, b, op >= NODE_LESS, 0, &order))
        return false;
    if (order == 0)
        *truth = op == NODE_EQUAL || op == NODE_LESS_EQUAL ||
                 op == NODE_GREATER_EQUAL;
    else if (order < 0)
        *truth = op >= NODE_NOT_EQUAL && op <= NODE_LESS_EQUAL;
    else
        *truth = op == NODE_NOT_EQUAL || op >= NODE_GREATER;
    return true;
}
