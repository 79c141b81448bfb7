/* rocMLIR's tuning database, in the four-column form: MIGraphX reads four
 * fields of every line unchecked, so no line may be blank or short. */
#include "report/export/export.h"

#include "core/spec/perf_config.h"
#include "core/spec/rocmlir.h"

#include <inttypes.h>
#include <string.h>

enum {
    ARCH,
    NUM_CU,
    KEY,
    CONFIG,
    FIELDS
};

static const char *problem_text(struct arena *arena,
                                const struct bindings *problem,
                                const char *name)
{
    const struct value *value = bindings_get(problem, name);
    struct text text = {.arena = arena};

    if (value)
        value_print(&text, *value);
    return value ? text_string(&text) : NULL;
}

/* The option, else the key, else the device if it is one of AMD's. */
static void find_device(const struct request *request,
                        const struct problem_result *result,
                        const char **fields)
{
    struct arena *arena = request->arena;
    bool is_amd = chip_of(arena, result->target) != NULL;

    fields[ARCH] = request->arch
                       ? request->arch
                       : problem_text(arena, &result->problem, "arch");
    fields[NUM_CU] = request->num_cu
                         ? request->num_cu
                         : problem_text(arena, &result->problem, "numCU");
    if (!fields[ARCH] && is_amd)
        fields[ARCH] = result->target;
    if (!fields[NUM_CU] && is_amd && result->cores > 0)
        fields[NUM_CU] = arena_printf(arena, "%" PRId64, result->cores);
}

static bool find_fields(const struct request *request,
                        const struct tuned *tuned, const char **fields,
                        struct error *err)
{
    const struct problem_result *result = tuned->result;
    const char *name = bindings_describe(request->arena, &result->problem);

    find_device(request, result, fields);
    fields[KEY] = rocmlir_key(request->arena, &result->problem);
    if (!fields[KEY])
        return error_input(err,
                           "%s: the problem '%s' makes no rocMLIR key; a gemm "
                           "needs t, out_datatype, transA, transB, g, m, n "
                           "and k",
                           tuned->path, name);
    if (!fields[ARCH] || !fields[NUM_CU])
        return error_input(err,
                           "%s: the key of '%s' names no arch and number of "
                           "compute units; give --arch and --num-cu",
                           tuned->path, name);
    if (!request_perf_config(request,
                             &(struct label){.fields = result->best.config},
                             &fields[CONFIG], err))
        return false;
    for (int i = 0; i < FIELDS; i++)
        if (!*fields[i] || strpbrk(fields[i], "\t\r\n"))
            return error_input(err,
                               "%s: a field of the row for '%s' is empty, or "
                               "holds a tab or a line end",
                               tuned->path, name);
    return true;
}

bool export_rocmlir_db(const struct request *request, struct text *out,
                       struct error *err)
{
    text_add(out, "# arch\tnumCUs\ttestVector\tperfConfig\n");
    for (size_t t = 0; t < request->ntuned; t++) {
        const char *fields[FIELDS];

        if (!find_fields(request, &request->tuned[t], fields, err))
            return false;
        text_printf(out, "%s\t%s\t%s\t%s\n", fields[ARCH], fields[NUM_CU],
                    fields[KEY], fields[CONFIG]);
    }
    return true;
}
