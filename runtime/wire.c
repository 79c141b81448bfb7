#include "runtime/wire.h"

#include <math.h>

static void add_sizes(struct json_writer *json, const char *name,
                      const size_t *sizes, size_t count)
{
    json_array(json, name);
    for (size_t i = 0; i < count; i++)
        json_int(json, NULL, (int64_t)sizes[i]);
    json_end_array(json);
}

static void add_argument(struct json_writer *json, const struct argument *it)
{
    json_object(json, NULL);
    json_string(json, "name", it->name);
    json_int(json, "type", it->type);
    json_string(json, "symbol", it->symbol);
    if (!it->is_buffer) {
        json_key(json, "scalar", (struct key){0, it->scalar});
        json_end_object(json);
        return;
    }
    json_int(json, "count", (int64_t)it->count);
    json_int(json, "role", it->role);
    json_int(json, "fill", it->fill);
    json_number(json, "low", it->low);
    json_number(json, "high", it->high);
    json_bool(json, "sorted", it->sorted);
    json_key(json, "file", it->file);
    json_bool(json, "reset", it->reset);
    json_int(json, "check", it->check);
    json_int(json, "check_count", (int64_t)it->check_count);
    json_number(json, "relative", it->tolerance.relative);
    json_number(json, "absolute", it->tolerance.absolute);
    json_key(json, "expected_file", it->expected_file);
    json_end_object(json);
}

static void add_launch(struct json_writer *json, const struct launch *launch)
{
    const size_t shape[] = {launch->block[0], launch->block[1],
                            launch->block[2], launch->grid[0],
                            launch->grid[1],  launch->grid[2]};

    json_object(json, NULL);
    json_string(json, "kernel", launch->kernel);
    add_sizes(json, "shape", shape, COUNT(shape));
    json_int(json, "shared", (int64_t)launch->shared);
    add_sizes(json, "arguments", launch->arguments, launch->narguments);
    json_end_object(json);
}

static void add_task(struct json_writer *json, const char *name,
                     const struct task *task, double usual_ms)
{
    json_object(json, name);
    json_string(json, "backend", task->backend);
    json_key(json, "artifact", task->artifact);
    json_key(json, "key", task->key);
    json_string(json, "script", task->script);
    json_figure(json, "usual_ms", usual_ms);
    json_array(json, "arguments");
    for (size_t i = 0; i < task->narguments; i++)
        add_argument(json, &task->arguments[i]);
    json_end_array(json);
    json_array(json, "launches");
    for (size_t i = 0; i < task->nlaunches; i++)
        add_launch(json, &task->launches[i]);
    json_end_array(json);
    json_end_object(json);
}

struct bytes order_encode(struct arena *arena, const struct order *order)
{
    struct text text = {.arena = arena};
    struct json_writer json = {.out = &text};

    json_object(&json, NULL);
    json_int(&json, "operation", order->operation);
    json_array(&json, "entries");
    for (size_t i = 0; i < order->nentries; i++)
        add_task(&json, NULL, &order->entries[i].task,
                 order->entries[i].usual_ms);
    json_end_array(&json);
    if (order->reference)
        add_task(&json, "reference", order->reference, NAN);
    json_bool(&json, "from_files", order->from_files);
    json_number(&json, "timeout_s", order->timeout_s);
    json_number(&json, "reference_timeout_s", order->reference_timeout_s);
    json_bool(&json, "cold_cache", order->cold_cache);
    json_bool(&json, "warm_if_slow", order->warm_if_slow);
    json_figure(&json, "cutoff_ms", order->cutoff_ms);
    json_int(&json, "warmup", (int64_t)order->warmup);
    json_int(&json, "rounds", (int64_t)order->rounds);
    json_int(&json, "seed", order->seed);
    json_end_object(&json);
    return text_bytes(&text);
}

/* A choice from an enum whose last member is `last`. */
static int choice(const cJSON *node, const char *name, int last)
{
    int64_t number = json_get_count(node, name);

    return number < last ? (int)number : last;
}

static struct argument read_argument(const cJSON *node)
{
    struct key scalar = {0};
    struct argument it = {
        .name = json_get_string(node, "name", ""),
        .type = choice(node, "type", TYPE_F64),
        .symbol = json_get_string(node, "symbol", NULL),
        .is_buffer = !json_get_key(node, "scalar", &scalar),
        .count = json_get_count(node, "count"),
        .role = choice(node, "role", ROLE_SCRATCH),
        .fill = choice(node, "fill", FILL_FILE),
        .low = json_get_number(node, "low", 0),
        .high = json_get_number(node, "high", 0),
        .sorted = json_get_bool(node, "sorted"),
        .reset = json_get_bool(node, "reset"),
        .check = choice(node, "check", CHECK_NONE),
        .check_count = json_get_count(node, "check_count"),
        .tolerance = {json_get_number(node, "relative", NAN),
                      json_get_number(node, "absolute", NAN)},
    };

    it.scalar = scalar.low;
    if (!it.is_buffer)
        it.check = CHECK_NONE;
    json_get_key(node, "file", &it.file);
    json_get_key(node, "expected_file", &it.expected_file);
    return it;
}

static size_t *read_sizes(struct arena *arena, const cJSON *list, double limit,
                          size_t *count)
{
    size_t *sizes = NEW(arena, size_t, cJSON_GetArraySize(list));
    const cJSON *item;

    *count = 0;
    cJSON_ArrayForEach (item, list) {
        if (!(item->valuedouble >= 0 && item->valuedouble < limit))
            return NULL;
        sizes[(*count)++] = (size_t)item->valuedouble;
    }
    return sizes;
}

static bool read_launch(struct arena *arena, const cJSON *node,
                        size_t narguments, struct launch *launch)
{
    size_t count;
    const size_t *shape =
        read_sizes(arena, json_get(node, "shape"), 0x1p32, &count);

    if (!shape || count != 6)
        return false;
    for (int i = 0; i < 3; i++) {
        launch->block[i] = (uint32_t)shape[i];
        launch->grid[i] = (uint32_t)shape[3 + i];
    }
    launch->kernel = json_get_string(node, "kernel", "");
    launch->shared = json_get_count(node, "shared");
    launch->arguments = read_sizes(arena, json_get(node, "arguments"),
                                   (double)narguments, &launch->narguments);
    return launch->arguments != NULL;
}

static bool read_task(struct arena *arena, const cJSON *node, struct task *task)
{
    const cJSON *arguments = json_get(node, "arguments");
    const cJSON *launches = json_get(node, "launches"), *item;

    *task = (struct task){.backend = json_get_string(node, "backend", ""),
                          .script = json_get_string(node, "script", "")};
    cJSON_ArrayForEach (item, arguments) {
        struct argument argument = read_argument(item);

        if (argument.check_count > argument.count ||
            argument.count > BUFFER_LIMIT)
            return false;
        PUSH(arena, task->arguments, task->narguments) = argument;
    }
    cJSON_ArrayForEach (item, launches)
        if (!read_launch(arena, item, task->narguments,
                         &PUSH(arena, task->launches, task->nlaunches)))
            return false;
    return json_get_key(node, "artifact", &task->artifact) &&
           json_get_key(node, "key", &task->key);
}

bool order_decode(struct arena *arena, struct bytes body, struct order *order,
                  struct error *err)
{
    const cJSON *root = json_parse(arena, body), *item;
    const cJSON *entries = json_get(root, "entries");
    const cJSON *reference = json_get(root, "reference");
    bool ok = root != NULL;

    *order = (struct order){
        .operation = choice(root, "operation", OP_LAUNCH),
        .from_files = json_get_bool(root, "from_files"),
        .timeout_s = json_get_number(root, "timeout_s", 0),
        .reference_timeout_s = json_get_number(root, "reference_timeout_s", 0),
        .cold_cache = json_get_bool(root, "cold_cache"),
        .warm_if_slow = json_get_bool(root, "warm_if_slow"),
        .cutoff_ms = json_get_number(root, "cutoff_ms", INFINITY),
        .warmup = json_get_count(root, "warmup"),
        .rounds = json_get_count(root, "rounds"),
        .seed = (uint32_t)json_get_count(root, "seed"),
    };
    cJSON_ArrayForEach (item, entries) {
        struct entry *entry = &PUSH(arena, order->entries, order->nentries);

        entry->usual_ms = json_get_number(item, "usual_ms", NAN);
        ok = ok && read_task(arena, item, &entry->task);
    }
    if (reference) {
        struct task *task = NEW(arena, struct task, 1);

        ok = ok && read_task(arena, reference, task);
        order->reference = task;
    }
    if (order->operation == OP_EXPECT)
        ok = ok && order->reference;
    else if (order->operation != OP_HEALTH)
        ok = ok && order->nentries;
    return ok || error_job(err, "the worker got a request that it cannot read");
}

struct bytes answer_encode(struct arena *arena, const struct answer *answer,
                           const struct error *failure)
{
    struct text text = {.arena = arena};
    struct json_writer json = {.out = &text};

    json_object(&json, NULL);
    if (failure) {
        json_string(&json, "error", failure->text);
        json_int(&json, "exit", failure->status);
    } else {
        json_string(&json, "status", status_name(answer->verdict.status));
        json_string(&json, "detail", answer->verdict.detail);
        json_int(&json, "culprit", (int64_t)answer->culprit);
        json_array(&json, "times_ms");
        for (size_t i = 0; i < answer->ntimes; i++)
            json_number(&json, NULL, answer->times_ms[i]);
        json_end_array(&json);
        json_key(&json, "outputs", answer->outputs);
        json_strings(&json, "warnings", &answer->warnings);
        json_bool(&json, "spoiled", answer->spoiled);
    }
    json_end_object(&json);
    return text_bytes(&text);
}

bool answer_decode(struct arena *arena, struct bytes body,
                   struct answer *answer, struct error *err)
{
    const cJSON *root = json_parse(arena, body), *item;
    const cJSON *times = json_get(root, "times_ms");
    const char *failure = json_get_string(root, "error", NULL);

    *answer = (struct answer){
        .verdict.detail = json_get_string(root, "detail", ""),
        .culprit = json_get_count(root, "culprit"),
        .warnings = json_get_strings(arena, root, "warnings"),
        .spoiled = json_get_bool(root, "spoiled"),
    };
    if (failure && json_get_count(root, "exit") == EXIT_BAD_INPUT)
        return error_input(err, "%s", failure);
    if (failure)
        return error_job(err, "%s", failure);
    json_get_key(root, "outputs", &answer->outputs);
    cJSON_ArrayForEach (item, times)
        PUSH(arena, answer->times_ms, answer->ntimes) =
            cJSON_GetNumberValue(item);
    return status_parse(json_get_string(root, "status", ""),
                        &answer->verdict.status) ||
           error_job(err, "the worker's answer cannot be read");
}
