#include "core/space/program.h"

#include <math.h>
#include <string.h>

enum {
    MAX_INSTRUCTIONS = 512,
    MAX_NODES = 4096,
    NO_CELL = -1
};

/* Computes cell `out`. A NODE_NAME looks the index of a variable up in `table`,
 * which holds any part of the test that reads only that variable. */
struct instruction {
    enum node_kind op;
    int out, a, b, c;
    size_t stage;     /* how many variables must be bound */
    size_t last_read; /* the last stage that reads the cell */
    const double *table;
    double constant;
};

struct program {
    struct variables order;
    struct instruction *code; /* by stage */
    size_t *starts;           /* of each stage in `code`, and its end */
    double *cells;
    int result;
    uint32_t *last; /* the indices for which `ndone` stages are computed */
    size_t ndone;
};

struct compiler {
    struct model *model;
    struct variables order;
    struct arena scratch;
    struct instruction *code;
    int count, depth;
};

static double in_range(double x)
{
    return fabs(x) < 0x1p53 ? x : NAN;
}

static double cell_of(struct value value)
{
    return value_is_number(value) ? in_range(value_to_double(value)) : NAN;
}

static int emit(struct compiler *c, struct instruction instruction)
{
    if (c->count == MAX_INSTRUCTIONS)
        return NO_CELL;
    instruction.out = c->count;
    c->code[c->count] = instruction;
    return c->count++;
}

static int emit_op(struct compiler *c, enum node_kind op, int a, int b, int z)
{
    int cells[] = {a, b, z};
    size_t stage = 0;

    for (size_t i = 0; i < COUNT(cells); i++) {
        if (cells[i] == NO_CELL)
            return NO_CELL;
        if (stage < c->code[cells[i]].stage)
            stage = c->code[cells[i]].stage;
    }
    for (size_t i = 0; i < COUNT(cells); i++)
        if (c->code[cells[i]].last_read < stage)
            c->code[cells[i]].last_read = stage;
    return emit(c, (struct instruction){
                       .op = op, .a = a, .b = b, .c = z, .stage = stage});
}

static int emit_pair(struct compiler *c, enum node_kind op, int a, int b)
{
    return emit_op(c, op, a, b, b);
}

static int emit_constant(struct compiler *c, double constant)
{
    return emit(
        c, (struct instruction){.op = NODE_CONSTANT, .constant = constant});
}

static double evaluate(struct model *model, const struct expr *expr,
                       const struct node *node, struct variables reads)
{
    struct value value;

    return model_eval(model, expr, node, reads, &value) ? cell_of(value) : NAN;
}

static int emit_table(struct compiler *c, const struct expr *expr,
                      const struct node *node, struct variables reads)
{
    struct model *model = c->model;
    size_t variable = reads.items[0], stage = 1;
    size_t count = model->axes[variable].count;
    double *table = model_table(model, (double)count, sizeof *table);

    if (!table)
        return NO_CELL;
    for (size_t i = 0; i < count; i++) {
        model->point[variable] = (uint32_t)i;
        table[i] = evaluate(model, expr, node, reads);
    }
    while (c->order.items[stage - 1] != variable)
        stage++;
    return emit(c, (struct instruction){.op = NODE_NAME,
                                        .a = (int)variable,
                                        .stage = stage,
                                        .table = table});
}

static int compile(struct compiler *c, const struct expr *expr,
                   const struct node *node);

static int compile_in(struct compiler *c, int item, const struct node *node)
{
    struct value list = node->children[1]->value;
    int found = emit_constant(c, 0);

    if (node->children[1]->kind != NODE_CONSTANT || !value_is_sequence(list) ||
        !list.count)
        return NO_CELL;
    for (size_t i = 0; i < list.count && found != NO_CELL; i++) {
        int other = emit_constant(c, cell_of(list.items[i]));

        found =
            emit_pair(c, NODE_OR, found, emit_pair(c, NODE_EQUAL, item, other));
    }
    return node->kind == NODE_IN ? found : emit_pair(c, NODE_NOT, found, found);
}

static int compile_call(struct compiler *c, const struct expr *expr, int first,
                        const struct node *node)
{
    bool is_min = strcmp(node->name, "min") == 0;

    if (strcmp(node->name, "abs") == 0) {
        int negated = emit_pair(c, NODE_NEGATE, first, first);

        return emit_op(c, NODE_IF, emit_pair(c, NODE_LESS, first, negated),
                       negated, first);
    }
    if (node->count < 2 || (!is_min && strcmp(node->name, "max") != 0))
        return NO_CELL;
    for (size_t i = 1; i < node->count; i++) {
        int next = compile(c, expr, node->children[i]);
        int better =
            emit_pair(c, is_min ? NODE_LESS : NODE_GREATER, next, first);

        first = emit_op(c, NODE_IF, better, next, first);
    }
    return first;
}

static int compile_operator(struct compiler *c, const struct expr *expr,
                            const struct node *node)
{
    enum node_kind op = node->kind;

    if (op < NODE_NEGATE || op == NODE_INVERT ||
        (op >= NODE_SHIFT_LEFT && op <= NODE_BIT_XOR) ||
        (op > NODE_IF && op != NODE_CALL))
        return NO_CELL;

    int a = compile(c, expr, node->children[0]);

    if (a == NO_CELL)
        return NO_CELL;
    if (op == NODE_CALL)
        return compile_call(c, expr, a, node);
    if (op == NODE_IN || op == NODE_NOT_IN)
        return compile_in(c, a, node);

    int b = node->count > 1 ? compile(c, expr, node->children[1]) : a;

    return emit_op(c, op, a, b,
                   node->count > 2 ? compile(c, expr, node->children[2]) : b);
}

static int compile(struct compiler *c, const struct expr *expr,
                   const struct node *node)
{
    if (node->size > MAX_NODES || c->count == MAX_INSTRUCTIONS ||
        c->depth == MAX_INSTRUCTIONS)
        return NO_CELL;

    struct variables reads = model_reads(c->model, &c->scratch, node);

    if (!reads.count)
        return emit_constant(c, evaluate(c->model, expr, node, reads));
    if (reads.count == 1)
        return emit_table(c, expr, node, reads);

    const struct expr *derived =
        node->kind == NODE_NAME ? names_derived(c->model->env.names, node->slot)
                                : NULL;

    c->depth++;

    int cell = derived ? compile(c, derived, derived->root)
                       : compile_operator(c, expr, node);

    c->depth--;
    return cell;
}

static struct program *lay_out(const struct compiler *c, int result)
{
    struct arena *arena = c->model->arena;
    struct program *program = NEW(arena, struct program, 1);
    size_t count = 0;

    *program =
        (struct program){.order = c->order,
                         .code = NEW(arena, struct instruction, c->count),
                         .starts = NEW(arena, size_t, c->order.count + 1),
                         .cells = NEW(arena, double, c->count),
                         .result = result,
                         .last = NEW(arena, uint32_t, c->order.count)};
    for (int i = 0; i < c->count; i++)
        program->cells[i] = c->code[i].constant;
    for (size_t stage = 1; stage <= c->order.count; stage++) {
        for (int i = 0; i < c->count; i++)
            if (c->code[i].stage == stage)
                program->code[count++] = c->code[i];
        program->starts[stage] = count;
    }
    return program;
}

struct program *program_compile(struct model *model, const struct test *test,
                                struct variables order)
{
    struct instruction code[MAX_INSTRUCTIONS];
    struct compiler compiler = {.model = model, .order = order, .code = code};

    if (!test->node || order.count < 2)
        return NULL;

    int result = compile(&compiler, test->expr, test->node);

    arena_free(&compiler.scratch);
    return result == NO_CELL ? NULL : lay_out(&compiler, result);
}

static double divide_whole(enum node_kind op, double a, double b)
{
    if (isunordered(a, b) || b == 0)
        return NAN;

    int64_t top = (int64_t)a, bottom = (int64_t)b;

    if ((double)top != a || (double)bottom != b)
        return NAN;

    int64_t quotient = top / bottom, rest = top % bottom;
    bool round_down = rest != 0 && (rest < 0) != (bottom < 0);

    if (op == NODE_MODULO)
        return (double)(round_down ? rest + bottom : rest);
    return (double)(quotient - round_down);
}

static double if_known(double a, double b, double result)
{
    return isunordered(a, b) ? NAN : result;
}

static double operate(enum node_kind op, double a, double b, double c)
{
    switch (op) {
    case NODE_NEGATE:
        return -a;
    case NODE_NOT:
        return if_known(a, a, a == 0);
    case NODE_ADD:
        return in_range(a + b);
    case NODE_SUBTRACT:
        return in_range(a - b);
    case NODE_MULTIPLY:
        return in_range(a * b);
    case NODE_DIVIDE:
        return in_range(a / b);
    case NODE_FLOOR_DIVIDE:
    case NODE_MODULO:
        return divide_whole(op, a, b);
    case NODE_POWER:
        return if_known(a, b, in_range(pow(a, b)));
    case NODE_EQUAL:
        return if_known(a, b, a == b);
    case NODE_NOT_EQUAL:
        return if_known(a, b, a != b);
    case NODE_LESS:
        return if_known(a, b, a < b);
    case NODE_LESS_EQUAL:
        return if_known(a, b, a <= b);
    case NODE_GREATER:
        return if_known(a, b, a > b);
    case NODE_GREATER_EQUAL:
        return if_known(a, b, a >= b);
    case NODE_AND:
        return if_known(a, a, a == 0 ? a : b);
    case NODE_OR:
        return a == 0 ? b : a;
    case NODE_IF:
        return if_known(a, a, a == 0 ? c : b);
    default:
        return a;
    }
}

static void run_stages(struct program *program, const uint32_t *point,
                       size_t nbound)
{
    const size_t *order = program->order.items;
    size_t first = 0, known = program->ndone < nbound ? program->ndone : nbound;
    double *cells = program->cells;

    while (first < known && program->last[first] == point[order[first]])
        first++;
    if (first == nbound)
        return;
    for (size_t i = first; i < nbound; i++)
        program->last[i] = point[order[i]];
    program->ndone = nbound;

    const struct instruction *end = program->code + program->starts[nbound];

    for (const struct instruction *at = program->code + program->starts[first];
         at < end; at++)
        cells[at->out] = at->table ? at->table[point[at->a]]
                                   : operate(at->op, cells[at->a], cells[at->b],
                                             cells[at->c]);
}

enum outcome program_run(struct program *program, const uint32_t *point)
{
    run_stages(program, point, program->order.count);

    double result = program->cells[program->result];

    if (isnan(result))
        return OUTCOME_UNKNOWN;
    return result == 0 ? OUTCOME_FAILS : OUTCOME_HOLDS;
}

bool program_state(struct program *program, const uint32_t *point,
                   size_t nbound, uint64_t *hash)
{
    run_stages(program, point, nbound);
    for (size_t i = 0; i < program->starts[nbound]; i++) {
        const double *cell = &program->cells[program->code[i].out];
        uint64_t bits;

        if (program->code[i].last_read <= nbound)
            continue;
        if (isnan(*cell))
            return false;
        memcpy(&bits, cell, sizeof bits);
        *hash = hash_mix(*hash, bits);
    }
    return true;
}
