/* `ctuner devices`: what each back end finds. */
#include "report/commands.h"

#include "backends/backends.h"
#include "core/base/flags.h"
#include "core/devices.h"

#include <inttypes.h>
#include <string.h>

struct row {
    struct device_info device;
    struct strings backends;
    size_t kind; /* from 1, in the order of the rows */
};

struct listing {
    struct arena *arena;
    struct inputs *inputs;
    struct row *rows;
    size_t nrows, nkinds;
    struct strings problems;
};

static void add_row(struct listing *listing, const struct device_info *device,
                    const char *backend)
{
    struct row row = {.device = *device};

    for (size_t i = 0; i < listing->nrows; i++) {
        struct row *other = &listing->rows[i];

        if (!key_equal(device_kind_key(&other->device),
                       device_kind_key(device)))
            continue;
        if (strcmp(other->device.uri, device->uri) == 0) {
            strings_add(listing->arena, &other->backends, backend);
            return;
        }
        row.kind = other->kind;
    }
    if (row.kind == 0)
        row.kind = ++listing->nkinds;
    strings_add(listing->arena, &row.backends, backend);
    PUSH(listing->arena, listing->rows, listing->nrows) = row;
}

static bool ask(struct listing *listing, const struct backend *backend,
                const char *uri, struct error *err)
{
    struct strings uris = {&uri, uri ? 1 : 0};
    struct devices found;

    if (!devices_survey(listing->arena, backend, &uris, listing->inputs, &found,
                        err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        add_row(listing, &found.items[i], backend->name);
    return true;
}

/* The back end whose name is a scheme in `uri`, or NULL. */
static const struct backend *named_in(struct arena *arena, const char *uri)
{
    for (size_t i = 0; uri && backends[i]; i++) {
        const char *scheme = arena_printf(arena, "/%s://", backends[i]->name);

        if (starts_with(uri, scheme + 1) || strstr(uri, scheme))
            return backends[i];
    }
    return NULL;
}

/* One back end's broken driver must not hide the others' devices. */
static bool ask_each(struct listing *listing, const char *uri,
                     struct error *err)
{
    bool answered = false;

    for (size_t i = 0; backends[i]; i++) {
        if (ask(listing, backends[i], uri, err))
            answered = true;
        else if (uri && !answered && err->status != EXIT_BAD_INPUT)
            return false;
        else if (err->status != EXIT_BAD_INPUT)
            strings_add(listing->arena, &listing->problems,
                        arena_printf(listing->arena, "%s: %s",
                                     backends[i]->name, err->text));
    }
    return answered;
}

static void print_json(const struct listing *listing, struct text *out)
{
    struct json_writer json = {.out = out, .pretty_depth = 3};

    json_object(&json, NULL);
    json_array(&json, "devices");
    for (size_t i = 0; i < listing->nrows; i++) {
        const struct row *row = &listing->rows[i];

        json_object(&json, NULL);
        json_string(&json, "uri", row->device.uri);
        json_string(&json, "name", row->device.name);
        json_int(&json, "kind", (int64_t)row->kind);
        json_strings(&json, "backends", &row->backends);
        json_string(&json, "target", row->device.target);
        json_string(&json, "driver", row->device.driver);
        json_int(&json, "cores", row->device.cores);
        json_int(&json, "max_threads", row->device.max_threads);
        json_int(&json, "max_shared", row->device.max_shared);
        json_bool(&json, "remote", row->device.is_remote);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_strings(&json, "warnings", &listing->problems);
    json_end_object(&json);
    text_char(out, '\n');
}

static void add_cell(struct text *out, const char *cell, size_t width)
{
    size_t start = out->size;

    text_printable(out, cell, false);
    do
        text_char(out, ' ');
    while (out->size - start < width + 2);
}

static void print_table(const struct listing *listing, struct text *out)
{
    size_t uri_width = strlen("DEVICE"), name_width = strlen("NAME");

    for (size_t i = 0; i < listing->nrows; i++) {
        const struct device_info *device = &listing->rows[i].device;

        if (strlen(device->uri) > uri_width)
            uri_width = strlen(device->uri);
        if (strlen(device->name) > name_width)
            name_width = strlen(device->name);
    }
    add_cell(out, "DEVICE", uri_width);
    add_cell(out, "NAME", name_width);
    text_add(out, "KIND  CORES  BACK ENDS\n");
    for (size_t i = 0; i < listing->nrows; i++) {
        const struct row *row = &listing->rows[i];

        add_cell(out, row->device.uri, uri_width);
        add_cell(out, row->device.name, name_width);
        text_printf(out, "%4zu  %5" PRId64 " ", row->kind, row->device.cores);
        for (size_t j = 0; j < row->backends.count; j++)
            text_printf(out, " %s", row->backends.items[j]);
        text_char(out, '\n');
    }
    for (size_t i = 0; i < listing->problems.count; i++) {
        text_add(out, "warning: ");
        text_printable(out, listing->problems.items[i], true);
        text_char(out, '\n');
    }
}

bool devices_command(struct arena *arena, const char *const *argv,
                     struct error *err)
{
    struct listing listing = {arena, .inputs = inputs_new(arena, "/", NULL)};
    struct text out = {.arena = arena};
    struct operands operands = {0};
    const char *name = NULL;
    bool as_json = false;
    const struct flag flags[] = {
        {"--backend", .text = &name}, {"--json", .on = &as_json}, {0}};

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    if (name && !backend_find(name))
        return error_input(err, "unknown back end '%s'", name);
    if (operands.words.count == 0)
        strings_add(arena, &operands.words, NULL);
    for (size_t i = 0; i < operands.words.count; i++) {
        const char *uri = operands.words.items[i];
        const struct backend *backend =
            name ? backend_find(name) : named_in(arena, uri);

        if (!(backend ? ask(&listing, backend, uri, err)
                      : ask_each(&listing, uri, err)))
            return false;
    }
    if (as_json)
        print_json(&listing, &out);
    else
        print_table(&listing, &out);
    return file_output(NULL, text_bytes(&out), err);
}
