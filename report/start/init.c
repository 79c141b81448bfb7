/* `ctuner init`: a first spec from a kernel's source. */
#include "report/start/init.h"

#include "core/base/file.h"
#include "core/base/flags.h"
#include "report/commands.h"

#include <string.h>

struct request {
    const char *path, *kernel;
    struct source_tokens tokens;
    struct functions functions;
};

static bool is_callable(const struct guess *guess,
                        const struct function *function)
{
    if (guess->language->is_gpu)
        return function->is_entry;
    return !function->is_static && !word_is(function->name, "main");
}

static bool is_named_as_reference(const struct function *function)
{
    static const char *const marks[] = {"_ref", "ref_", "reference", "naive",
                                        "plain"};

    for (size_t i = 0; i < COUNT(marks); i++)
        if (strcasestr(function->name, marks[i]))
            return true;
    return false;
}

/* How much `function` looks like the one to tune. */
static int appeal(const struct guess *guess, const struct request *request,
                  const struct function *function)
{
    const char *file = path_name(request->path);
    bool tunable = function->ntemplates > 0;

    for (size_t i = 0; i < guess->macros.count; i++)
        tunable |= tokens_contain(&function->body, guess->macros.items[i].name);
    return 8 * !is_named_as_reference(function) +
           4 * (starts_with(file, function->name) &&
                file[strlen(function->name)] == '.') +
           2 * function->is_extern_c + tunable;
}

static bool choose_kernel(struct guess *guess, const struct request *request,
                          struct error *err)
{
    int best = -1;

    if (request->kernel) {
        guess->kernel = function_named(&request->functions, request->kernel);
        return guess->kernel || error_input(err, "%s defines no function '%s'",
                                            request->path, request->kernel);
    }
    for (size_t i = 0; i < request->functions.count; i++) {
        const struct function *function = &request->functions.items[i];
        int score = is_callable(guess, function)
                        ? appeal(guess, request, function)
                        : -1;

        if (score > best) {
            best = score;
            guess->kernel = function;
        }
    }
    return guess->kernel ||
           error_input(err, "%s: found no %s", request->path,
                       guess->language->is_gpu
                           ? "function that is marked as a kernel"
                           : "function that is not static");
}

/* The kernel's name, with a placeholder for each template argument. */
static const char *instance_name(const struct guess *guess)
{
    const struct function *kernel = guess->kernel;
    struct text name = {.arena = guess->draft->arena};

    text_add(&name, kernel->name);
    for (size_t i = 0; i < kernel->ntemplates; i++) {
        const struct template_formal *formal = &kernel->templates[i];

        text_add(&name, i ? ", " : "<");
        if (formal->is_type)
            text_add(&name, formal->fallback ? formal->fallback : "float");
        else
            text_printf(&name, "{%s}", formal->name);
    }
    if (kernel->ntemplates)
        text_char(&name, '>');
    return text_string(&name);
}

static void write_kernel(const struct guess *guess,
                         const struct request *request)
{
    struct draft *draft = guess->draft;
    const struct language *language = guess->language;
    struct text others = {.arena = draft->arena};

    draft_comment(draft, "Tune with `ctuner-gen && ninja -j64`. `man 5 "
                         "ctuner.json` has every key.");
    draft_member(draft, "\"name\": %s",
                 draft_quote(draft, guess->kernel->name));
    draft_member(draft, "\"backend\": \"%s\"", language->backend);
    draft_member(draft, "\"source\": %s",
                 draft_literal(draft, draft_path(draft, request->path)));
    for (size_t i = 0; i < request->functions.count; i++) {
        const struct function *other = &request->functions.items[i];

        if (other != guess->kernel && is_callable(guess, other) &&
            !is_named_as_reference(other))
            text_printf(&others, "%s%s", others.size ? ", " : "", other->name);
    }
    if (others.size && !request->kernel)
        draft_todo(draft,
                   "the source also defines %s: choose with `ctuner init "
                   "--kernel NAME`.",
                   text_string(&others));
    if (language->needs_extern_c && !guess->kernel->is_extern_c)
        draft_todo(draft, "declare %s extern \"C\".", guess->kernel->name);
    draft_member(draft, "\"kernel\": %s",
                 draft_quote(draft, instance_name(guess)));
    if (language->flags)
        draft_member(draft, "\"flags\": [%s%s]", language->flags,
                     tokens_contain(&request->tokens.directives, "omp")
                         ? ", \"-fopenmp\""
                         : "");
}

static void write_reference(const struct guess *guess,
                            const struct request *request)
{
    struct draft *draft = guess->draft;

    for (size_t i = 0; i < request->functions.count; i++) {
        const struct function *other = &request->functions.items[i];

        if (other == guess->kernel || !is_callable(guess, other) ||
            other->ntemplates || !is_named_as_reference(other) ||
            other->nformals != guess->kernel->nformals)
            continue;
        draft_comment(draft, "What every candidate's outputs must equal.");
        draft_member(draft, "\"reference\": {\"kernel\": %s}",
                     draft_quote(draft, other->name));
        return;
    }
    draft_comment(draft, "Outputs must equal the baseline's. A plain version "
                         "is a stricter check:");
    draft_comment(
        draft,
        "\"reference\": {\"source\": \"plain%s\", \"kernel\": \"plain\"},",
        strrchr(request->path, '.'));
}

static void write_spec(struct guess *guess, const struct request *request)
{
    guess_knobs(guess);
    guess_sizes(guess);
    write_kernel(guess, request);
    draft_gap(guess->draft);
    write_problems(guess);
    draft_gap(guess->draft);
    write_space(guess);
    draft_gap(guess->draft);
    write_arguments(guess);
    if (guess->language->is_gpu)
        write_launch(guess);
    draft_gap(guess->draft);
    write_reference(guess, request);
}

bool init_command(struct arena *arena, const char *const *argv,
                  struct error *err)
{
    struct request request = {0};
    struct operands operands = {0};
    const char *output = NULL;
    bool force = false;
    const struct flag flags[] = {{"-o", .text = &output},
                                 {"--kernel", .text = &request.kernel},
                                 {"--force", .on = &force},
                                 {0}};
    struct draft draft;
    struct guess guess = {.draft = &draft};

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    if (operands.words.count != 1)
        return error_input(err, "init takes one source file, such as kernel.c");
    request.path = operands.words.items[0];
    guess.language = language_of_file(request.path);
    if (!guess.language)
        return error_input(
            err, "%s: the name must end in .c, .cpp, .cu, .hip or .cl",
            request.path);
    if (!tokens_read(arena, request.path, &request.tokens, err))
        return false;
    draft = draft_start(arena, output, force);
    request.functions = functions_find(arena, &request.tokens);
    guess.macros = macros_find(arena, &request.tokens);
    if (!choose_kernel(&guess, &request, err))
        return false;
    write_spec(&guess, &request);
    return draft_finish(&draft, err);
}
