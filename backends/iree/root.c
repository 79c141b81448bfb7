#include "backends/iree/root.h"

#include <stdlib.h>
#include <string.h>

/* Named operations print their maps only if they are not these. */
static const struct {
    const char *name, *maps;
} named_ops[] = {
    {"linalg.generic", NULL},
    {"linalg.contract", NULL},
    {"linalg.matmul", "[affine_map<(d0, d1, d2) -> (d0, d2)>, "
                      "affine_map<(d0, d1, d2) -> (d2, d1)>, "
                      "affine_map<(d0, d1, d2) -> (d0, d1)>]"},
    {"linalg.batch_matmul", "[affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, "
                            "affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>, "
                            "affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>]"},
    {"linalg.matvec", "[affine_map<(d0, d1) -> (d0, d1)>, "
                      "affine_map<(d0, d1) -> (d1)>, "
                      "affine_map<(d0, d1) -> (d0)>]"},
    {"linalg.vecmat", "[affine_map<(d0, d1) -> (d1)>, "
                      "affine_map<(d0, d1) -> (d1, d0)>, "
                      "affine_map<(d0, d1) -> (d0)>]"},
    {"linalg.batch_matvec", "[affine_map<(d0, d1, d2) -> (d0, d1, d2)>, "
                            "affine_map<(d0, d1, d2) -> (d0, d2)>, "
                            "affine_map<(d0, d1, d2) -> (d0, d1)>]"},
    {"linalg.batch_vecmat", "[affine_map<(d0, d1, d2) -> (d0, d2)>, "
                            "affine_map<(d0, d1, d2) -> (d0, d2, d1)>, "
                            "affine_map<(d0, d1, d2) -> (d0, d1)>]"},
};

/* The operands that index a loop, as bits. */
enum {
    IN_LHS = 1 << LHS,
    IN_RHS = 1 << RHS,
    IN_RESULT = 1 << RESULT,
    IN_SUM = 8,
};

/* The start of the next line with the root's mark, or NULL. */
static const char *find_marked(const char *text)
{
    for (const char *at = text; (at = strstr(at, "root_op")); at++) {
        if (at == text || !strchr("{ ", at[-1]) || !strchr(" ,}", at[7]))
            continue;
        while (at > text && at[-1] != '\n')
            at--;
        return at;
    }
    return NULL;
}

/* Whether the body of a linalg.generic is one product added to the result. */
static bool multiplies_and_adds(struct arena *arena, const char *body)
{
    int products = 0, sums = 0;

    for (const char *line; (line = scan_line(arena, &body));) {
        if (strstr(line, "linalg.yield"))
            break;
        if (strstr(line, "= arith.mul"))
            products++;
        else if (strstr(line, "= arith.add"))
            sums++;
        else if (!strstr(line, "^bb") && !strstr(line, "= arith.ext") &&
                 !strstr(line, "= arith.trunc"))
            return false;
    }
    return products == 1 && sums == 1;
}

static bool read_operands(struct arena *arena, const char *line,
                          struct root *root)
{
    const char *ins = scan_between(arena, line, " ins(", ")");
    const char *outs = scan_between(arena, line, " outs(", ")");
    struct strings in = scan_split(arena, scan_after(ins, " : "), ',');
    struct strings out = scan_split(arena, scan_after(outs, " : "), ',');

    return in.count == 2 && out.count == 1 &&
           scan_tensor(arena, in.items[0], &root->operands[LHS]) &&
           scan_tensor(arena, in.items[1], &root->operands[RHS]) &&
           scan_tensor(arena, out.items[0], &root->operands[RESULT]);
}

/* "d3", or "d3 * 2" if `scaled` is not NULL. Gives 3, or else -1. */
static int read_term(const char *term, bool *scaled)
{
    char *end;
    long loop = term[0] == 'd' ? strtol(term + 1, &end, 10) : -1;

    if (loop < 0 || loop >= MAX_RANK)
        return -1;
    if (scaled && starts_with(end, " * ")) {
        *scaled = true;
        end += 3 + strspn(end + 3, "0123456789");
    }
    return *end ? -1 : (int)loop;
}

static bool read_sum(struct arena *arena, const char *sum, struct root *root,
                     unsigned *uses)
{
    struct strings terms = scan_split(arena, sum, '+');

    for (size_t i = 0; i < terms.count; i++) {
        int loop = read_term(terms.items[i], &root->is_strided);

        if (loop < 0)
            return false;
        uses[loop] |= IN_SUM;
    }
    root->is_convolution = true;
    return terms.count == 2;
}

static bool read_map(struct arena *arena, const char *map, int operand,
                     struct root *root, unsigned *uses)
{
    const struct tensor *tensor = &root->operands[operand];
    struct strings results =
        scan_split(arena, scan_between(arena, map, "-> (", ")"), ',');

    if (results.count != tensor->rank)
        return false;
    for (size_t i = 0; i < results.count; i++) {
        int loop = read_term(results.items[i], NULL);

        root->indices[operand][i] = loop;
        if (loop >= 0) {
            uses[loop] |= 1U << operand;
            root->loops[loop].size = tensor->shape[i];
        } else if (operand != LHS ||
                   !read_sum(arena, results.items[i], root, uses)) {
            return false;
        }
    }
    return true;
}

static size_t root_count(const struct root *root, enum loop_role role)
{
    size_t count = 0;

    for (size_t i = 0; i < root->nloops; i++)
        count += root->loops[i].role == role;
    return count;
}

static bool read_loops(struct arena *arena, struct root *root)
{
    static const unsigned roles[] = {
        [LOOP_BATCH] = IN_LHS | IN_RHS | IN_RESULT,
        [LOOP_M] = IN_LHS | IN_RESULT,
        [LOOP_N] = IN_RHS | IN_RESULT,
        [LOOP_K] = IN_LHS | IN_RHS,
        [LOOP_IMAGE] = IN_SUM | IN_RESULT,
        [LOOP_FILTER] = IN_SUM | IN_RHS,
    };
    unsigned uses[MAX_RANK] = {0};
    const char *map = root->maps;

    for (int operand = LHS; operand <= RESULT; operand++) {
        map = scan_after(map, "affine_map<");
        if (!map || !read_map(arena, map, operand, root, uses))
            return false;
    }
    root->nloops =
        scan_split(arena, scan_between(arena, map, "(", ")"), ',').count;
    if (root->nloops > MAX_RANK)
        return false;
    for (size_t i = 0; i < root->nloops; i++) {
        size_t role = 0;

        while (role < COUNT(roles) && roles[role] != uses[i])
            role++;
        if (role == COUNT(roles))
            return false;
        root->loops[i].role = (enum loop_role)role;
    }
    return root_count(root, root->is_convolution ? LOOP_FILTER : LOOP_K) > 0 &&
           root->operands[RESULT].rank > 0;
}

static bool read_op(struct arena *arena, const char *name, const char *line,
                    const char *body, struct root *root)
{
    const char *maps = scan_between(arena, line, "indexing_maps = [", "]");
    size_t i = 0;

    while (i < COUNT(named_ops) && strcmp(named_ops[i].name, name) != 0)
        i++;
    if (i == COUNT(named_ops) || (i == 0 && !multiplies_and_adds(arena, body)))
        return false;
    root->maps = maps ? arena_printf(arena, "[%s]", maps) : named_ops[i].maps;
    return read_operands(arena, line, root) && read_loops(arena, root);
}

static const char *read_root(struct arena *arena, const char *text,
                             struct root *root)
{
    const char *rest = find_marked(text);

    if (!rest)
        return "it has no root op";
    const char *line = scan_line(arena, &rest);
    line += strspn(line, " ");
    const char *name =
        scan_between(arena, line, *line == '%' ? " = " : "", " (");

    if (find_marked(rest))
        return "it has several root ops";
    if (!name || !read_op(arena, name, line, rest, root))
        return arena_printf(arena,
                            "its root op, %s, is no contraction or convolution",
                            name ? name : "which has no name");
    for (size_t i = 0; i < root->nloops; i++)
        if (root->loops[i].size <= 0)
            return arena_printf(arena, "its root op, %s, has a dynamic shape",
                                name);
    return NULL;
}

void root_read(struct arena *arena, const char *text, struct root *root)
{
    *root = (struct root){0};
    const char *why = read_root(arena, scan_without_strings(arena, text), root);

    if (why)
        *root = (struct root){.unsupported = why};
}

bool root_same(const struct root *a, const struct root *b)
{
    if (a->unsupported || b->unsupported || strcmp(a->maps, b->maps) != 0)
        return false;
    for (int i = LHS; i <= RESULT; i++)
        if (strcmp(a->operands[i].element, b->operands[i].element) != 0)
            return false;
    for (size_t i = 0; i < a->nloops; i++)
        if (a->loops[i].size != b->loops[i].size)
            return false;
    return true;
}

int root_last(const struct root *root, enum loop_role role)
{
    int loop = (int)root->nloops - 1;

    while (loop >= 0 && root->loops[loop].role != role)
        loop--;
    return loop;
}

bool loop_reduces(const struct loop *loop)
{
    return loop->role == LOOP_K || loop->role == LOOP_FILTER;
}

double root_flops(const struct root *root)
{
    double flops = 2;

    for (size_t i = 0; i < root->nloops; i++)
        flops *= (double)root->loops[i].size;
    return flops;
}
