#include "backends/iree/signature.h"

#include "backends/iree/scan.h"

#include <string.h>

static const char heading[] = "util.func public @";

struct function {
    const char *name;
    const char *arguments; /* the rest of its first line */
    struct strings body;
};

const char *signatures_extract(struct arena *arena, const char *lowered)
{
    static const char *const words[] = {
        "hal.tensor.import ",
        "hal.tensor.export ",
        "util.return ",
    };
    struct text out = {.arena = arena};
    bool is_public = false;

    for (const char *line; (line = scan_line(arena, &lowered));) {
        line += strspn(line, " ");
        bool keep = starts_with(line, heading);

        if (starts_with(line, "util.func ") ||
            starts_with(line, "util.initializer"))
            is_public = keep;
        for (size_t i = 0; is_public && i < COUNT(words); i++)
            keep |= strstr(line, words[i]) != NULL;
        if (keep)
            text_printf(&out, "%s\n", line);
    }
    return text_string(&out);
}

/* `argument` is as in "%arg0: i32". */
static const char *input_type(struct arena *arena, const struct strings *body,
                              const char *argument)
{
    const char *use =
        arena_printf(arena, " %%%s ", scan_between(arena, argument, "", ":"));

    for (size_t i = 0; i < body->count; i++) {
        const char *import = scan_after(body->items[i], "hal.tensor.import");

        if (import && strstr(import, use) && strstr(import, " -> "))
            return scan_between(arena, import, " -> ", " {");
    }
    return scan_between(arena, argument, ": ", " ,)");
}

static const char *output_type(struct arena *arena, const struct strings *body,
                               const char *value, const char *declared)
{
    const char *definition =
        arena_printf(arena, "%s = hal.tensor.export ", value);

    for (size_t i = 0; i < body->count; i++)
        if (starts_with(body->items[i], definition) &&
            strstr(body->items[i], " : "))
            return scan_between(arena, body->items[i], " : ", " {");
    return declared;
}

static struct signature read_signature(struct arena *arena,
                                       const struct function *function)
{
    const struct strings *body = &function->body;
    struct strings arguments = scan_split(arena, function->arguments + 1, '%');
    struct signature signature = {.name = function->name};
    const char *last = NULL;

    for (size_t i = 0; function->arguments[1] == '%' && i < arguments.count;
         i++) {
        const char *type = input_type(arena, body, arguments.items[i]);

        if (type && strcmp(type, "!hal.fence") != 0)
            strings_add(arena, &signature.inputs, type);
    }
    for (size_t i = 0; i < body->count; i++)
        if (starts_with(body->items[i], "util.return "))
            last = body->items[i];

    struct strings values =
        scan_split(arena, scan_between(arena, last, " ", ":"), ',');
    struct strings types = scan_split(arena, scan_after(last, " : "), ',');
    for (size_t i = 0; i < values.count && i < types.count; i++)
        strings_add(arena, &signature.outputs,
                    output_type(arena, body, values.items[i], types.items[i]));
    return signature;
}

struct signatures signatures_read(struct arena *arena, const char *text)
{
    struct function *functions = NULL;
    struct signatures all = {0};
    size_t count = 0;

    for (const char *line; (line = scan_line(arena, &text));) {
        const char *code = scan_without_strings(arena, line);

        if (starts_with(code, heading) && strchr(code, '('))
            PUSH(arena, functions, count) = (struct function){
                .name = scan_unescape(arena, scan_symbol(arena, line, heading)),
                .arguments = strchr(code, '('),
            };
        else if (count)
            strings_add(arena, &functions[count - 1].body, code);
    }
    for (size_t i = 0; i < count; i++) {
        /* A function from PyTorch only waits for a twin that does the work. */
        const char *twin = arena_printf(arena, "%s$async", functions[i].name);
        struct function function = functions[i];

        for (size_t j = 0; j < count; j++)
            if (strcmp(functions[j].name, twin) == 0)
                function = functions[j];
        function.name = functions[i].name;
        PUSH(arena, all.items, all.count) = read_signature(arena, &function);
    }
    return all;
}
