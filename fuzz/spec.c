/* The loader of specs. What follows a form feed is the content of any file that
 * the spec names: problems, configurations, a recording. */
#include "core/spec/spec.h"
#include "backends/backends.h"
#include "fuzz/target.h"

static struct bytes named_file;

/* The linker puts this in the place of inputs_read. */
bool __wrap_inputs_read(struct inputs *inputs, const char *path, size_t limit,
                        struct bytes *content, struct error *err)
{
    (void)inputs;
    *content = named_file;
    return named_file.size <= limit || error_input(err, "%s: too large", path);
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    /* Those whose `configure` starts no program. */
    const struct backend *const offered[] = {
        backend_find("replay"), backend_find("command"), backend_find("c"),
        backend_find("cuda"), NULL};
    struct options options = {
        .spec_path = "ctuner.json", .working_folder = "/", .build_folder = "."};
    struct spec spec;

    named_file = second_part(arena, &input);
    options.spec_text = input.data;
    if (!spec_load(arena, &options, offered, inputs_new(arena, "/", NULL),
                   &spec, err)) {
        REQUIRE(err->status == EXIT_BAD_INPUT && *err->text);
        return;
    }
    for (size_t i = 0; i < spec.nstages; i++)
        REQUIRE(json_parse(arena, bytes_of(spec.stages[i]->definition)));
}
