/* A prelude's folder holds:
 *
 *   count          a byte for each plain compile of large headers so far
 *   prelude.h      and prelude.h.gch, which both compilers seek beside it
 *   ready          once it is proven: a `struct seal`, the files that it read,
 *                  then those that must stay absent, each with a NUL after it
 */
#include "backends/common/precompile.h"

#include "backends/common/prelude.h"
#include "backends/common/toolchain.h"
#include "core/base/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGE_HEADERS = 750 << 10, /* bytes; <immintrin.h> has several times that */
    /* Precompiling costs about three compiles, and holds one candidate up. So
     * it waits until this many for each core show the run to be long. */
    PLAIN_PER_CORE = 2,
};

struct seal {
    struct key stamps; /* of all those files */
    size_t nread;
};

struct prelude {
    struct arena *arena;
    struct strings macros;
    size_t start, size; /* in the call's text, after its first #line */
    const char *folder, *header;
    struct bytes text;
    double made_s;
    struct strings read, absent;
    struct key stamps;
};

static const char *path_in(const struct prelude *prelude, const char *name)
{
    return path_join(prelude->arena, prelude->folder, name);
}

static struct strings macro_names(const struct subject *subject)
{
    const struct space_def *space = &subject->stage->space;
    struct strings names = {0};

    for (size_t i = 0; i < space->nparameters; i++)
        if (space->parameters[i].pass != PASS_NONE)
            strings_add(subject->arena, &names, space->parameters[i].name);
    for (size_t i = 0; i < subject->code->ndefines; i++)
        strings_add(subject->arena, &names, subject->code->defines[i].name);
    return names;
}

/* They may put a header before the prelude, say what a file is, or hand it a
 * parameter under another name. */
static bool flags_interfere(const struct strings *argv,
                            const struct strings *macros)
{
    for (size_t i = 0; i < argv->count; i++)
        if (strchr(argv->items[i], '=') && !starts_with(argv->items[i], "-f") &&
            text_mentions(bytes_of(argv->items[i]), macros))
            return true;
    return has_flag(argv, "-include") || has_flag(argv, "--include") ||
           has_flag(argv, "-imacros") || has_flag(argv, "-x") ||
           has_flag(argv, "@");
}

static bool find_prelude(const struct invocation *call, const char *shared,
                         struct prelude *prelude)
{
    const char *text = text_string(&call->text);
    const char *marker = strstr(text, "\n#line 1 ");
    const char *start = marker ? strchr(marker + 1, '\n') : NULL;

    *prelude = (struct prelude){.arena = call->subject->arena,
                                .macros = macro_names(call->subject)};
    /* Without macros before the source, there is only one candidate. */
    if (!shared || !start || starts_with(text, "#line") ||
        flags_interfere(&call->argv, &prelude->macros))
        return false;
    prelude->start = start - text;
    prelude->size = prelude_size(start, &prelude->macros);
    prelude->text = (struct bytes){marker, start - marker + prelude->size};

    struct hasher hasher = hasher_start(prelude->arena, "prelude");
    hash_bytes(&hasher, "text", prelude->text);
    hash_list(&hasher, "macros", &prelude->macros);
    hash_list(&hasher, "folders", &call->folders);

    struct key_hex name = key_hex(hasher_key(&hasher));
    prelude->folder = path_join(prelude->arena, shared, name.text);
    prelude->header = path_in(prelude, "prelude.h");
    return prelude->size > 0 && !text_is_intricate(prelude->text);
}

/* Adds what the compiler read, but for the prelude itself. */
static bool add_read(const struct invocation *call, const struct build *build,
                     const struct prelude *prelude, struct strings *read)
{
    struct strings files;

    if (!invocation_read(call, build, &files))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!starts_with(files.items[i], prelude->folder))
            strings_add(prelude->arena, read, files.items[i]);
    return true;
}

/* The call with blanks for the prelude's lines, and the header in their place.
 */
static struct invocation with_header(const struct invocation *call,
                                     const struct prelude *prelude)
{
    struct invocation fast = *call;

    fast.text = (struct text){.arena = prelude->arena};
    text_append(&fast.text, call->text.data, call->text.size);
    for (size_t i = prelude->start; i < prelude->start + prelude->size; i++)
        if (fast.text.data[i] != '\n')
            fast.text.data[i] = ' ';
    fast.argv = (struct strings){0};
    strings_add_all(prelude->arena, &fast.argv, &call->argv);
    strings_add(prelude->arena, &fast.argv, "-include");
    strings_add(prelude->arena, &fast.argv, prelude->header);
    return fast;
}

static bool precompile(const struct invocation *call, const struct build *plain,
                       struct prelude *prelude)
{
    struct arena *arena = prelude->arena;
    struct build build = {.folder = plain->folder,
                          .output = path_in(prelude, "prelude.h.gch"),
                          .timeout_s = plain->timeout_s};
    const char *words[] = {
        "-Wno-unused-command-line-argument",
        "-c",
        "-x",
        arena_printf(arena, "%s-header", call->compiler->language),
        prelude->header,
        "-o",
        build.output,
    };
    struct invocation header = *call;
    struct error ignored;

    header.source = prelude->header;
    header.text = (struct text){.arena = arena};
    text_append(&header.text, prelude->text.data, prelude->text.size);
    text_char(&header.text, '\n');
    header.argv = (struct strings){0};
    for (size_t i = 0; i + 2 < call->argv.count; i++)
        if (call->argv.items[i] != call->source)
            strings_add(arena, &header.argv, call->argv.items[i]);
    strings_add_all(arena, &header.argv,
                    &(struct strings){words, COUNT(words)});

    bool ok = invocation_run(&header, &build, &ignored) &&
              build.verdict.status == STATUS_OK &&
              add_read(&header, &build, prelude, &prelude->read);
    prelude->made_s = header.started_s;
    return ok;
}

static const char *locate(const struct invocation *call, const char *path)
{
    return path_join(call->subject->arena,
                     inputs_folder(call->subject->spec->inputs), path);
}

static bool is_system_header(const struct toolchain *toolchain,
                             const char *path)
{
    for (size_t i = 0; i < toolchain->folders.count; i++)
        if (starts_with(path, toolchain->folders.items[i]))
            return true;
    return starts_with(path, "/usr/");
}

/* The headers were parsed without the candidate's macros. */
static bool suits_all(const struct invocation *call,
                      const struct prelude *prelude)
{
    struct arena scratch = {0};
    struct toolchain toolchain;
    struct error ignored;
    bool ok = toolchain_find(call->compiler, call->subject, &call->choice.argv,
                             &call->choice.flags, &toolchain, &ignored);

    for (size_t i = 0; ok && i < prelude->read.count; i++) {
        const char *path = prelude->read.items[i];
        struct bytes text;

        ok = file_read(&scratch, locate(call, path), SOURCE_LIMIT, &text,
                       &ignored) &&
             !text_mentions(text, &prelude->macros) &&
             (is_system_header(&toolchain, path) || !text_is_intricate(text));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return ok;
}

/* Debug information, for one, tells the two ways apart. */
static bool gives_same_binary(const struct invocation *call,
                              const struct build *plain,
                              const struct prelude *prelude)
{
    struct invocation fast = with_header(call, prelude);
    struct build build = {.folder = plain->folder,
                          .output =
                              path_join(prelude->arena, plain->folder, "again"),
                          .timeout_s = plain->timeout_s};
    struct error ignored;
    struct bytes binary;

    fast.argv.items[call->argv.count - 1] = build.output;
    return invocation_run(&fast, &build, &ignored) &&
           build.verdict.status == STATUS_OK &&
           file_map(prelude->arena, plain->output, &binary) &&
           file_holds(build.output, binary);
}

/* Unlike dates, stamps also tell of a folder that was moved into place. */
static struct key stamps_now(const struct invocation *call,
                             const struct prelude *prelude)
{
    const struct strings *lists[] = {&prelude->read, &prelude->absent};
    struct hasher hasher = hasher_start(prelude->arena, "stamps");
    struct key stamp;

    for (size_t k = 0; k < COUNT(lists); k++) {
        for (size_t i = 0; i < lists[k]->count; i++) {
            file_stamp(locate(call, lists[k]->items[i]), &stamp);
            hash_key(&hasher, "file", stamp);
        }
    }
    return hasher_key(&hasher);
}

static bool held_still(const struct invocation *call,
                       const struct prelude *prelude)
{
    for (size_t i = 0; i < prelude->read.count; i++)
        if (file_changed_since(locate(call, prelude->read.items[i]),
                               prelude->made_s))
            return false;
    for (size_t i = 0; i < prelude->absent.count; i++)
        if (file_exists(locate(call, prelude->absent.items[i])))
            return false;
    return true;
}

static void add_paths(struct text *out, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        text_append(out, paths->items[i], strlen(paths->items[i]) + 1);
}

/* Publishes the precompiled header if it is sound. */
static void prove(const struct invocation *call, const struct build *plain,
                  struct prelude *prelude)
{
    struct text ready = {.arena = prelude->arena};
    struct error ignored;

    prelude->absent = plain->absent;

    struct seal seal = {stamps_now(call, prelude), prelude->read.count};
    if (!held_still(call, prelude) || !suits_all(call, prelude) ||
        !gives_same_binary(call, plain, prelude))
        return;
    text_append(&ready, &seal, sizeof seal);
    add_paths(&ready, &prelude->read);
    add_paths(&ready, &prelude->absent);
    file_write(path_in(prelude, "ready"), text_bytes(&ready), &ignored);
}

static bool is_ready(struct prelude *prelude)
{
    struct error ignored;
    struct bytes ready;
    struct seal seal;

    if (!file_read(prelude->arena, path_in(prelude, "ready"), SOURCE_LIMIT,
                   &ready, &ignored) ||
        ready.size < sizeof seal)
        return false;
    memcpy(&seal, ready.data, sizeof seal);
    prelude->stamps = seal.stamps;
    for (const char *at = ready.data + sizeof seal;
         at < ready.data + ready.size; at += strlen(at) + 1)
        strings_add(prelude->arena,
                    prelude->read.count < seal.nread ? &prelude->read
                                                     : &prelude->absent,
                    at);
    return true;
}

static bool read_large_headers(const struct invocation *call,
                               const struct build *build)
{
    struct stat info;
    off_t size = 0;

    for (size_t i = 0; i < build->headers.count; i++)
        if (stat(locate(call, build->headers.items[i]), &info) == 0)
            size += info.st_size;
    return size >= LARGE_HEADERS;
}

/* Counts a plain compile. True for just one of them. */
static bool is_our_turn(const struct prelude *prelude)
{
    struct error ignored;
    int fd = folder_make(prelude->folder, &ignored)
                 ? open(path_in(prelude, "count"),
                        O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                 : -1;

    if (fd < 0)
        return false;

    bool is_ours =
        write_all(fd, ".", 1) &&
        lseek(fd, 0, SEEK_CUR) == (off_t)PLAIN_PER_CORE * process_cores();
    close(fd);
    return is_ours;
}

/* False if it is left to a plain compile, which has the log that users know. */
static bool compile_with(const struct invocation *call, struct build *build,
                         struct prelude *prelude)
{
    struct invocation fast = with_header(call, prelude);
    struct build result = *build;
    struct error ignored;

    if (!invocation_run(&fast, &result, &ignored) ||
        result.verdict.status == STATUS_COMPILE_FAILED ||
        !key_equal(stamps_now(call, prelude), prelude->stamps))
        return false;

    bool listed = add_read(&fast, &result, prelude, &prelude->read);
    fast.text = call->text;
    if (!invocation_list_headers(&fast, listed ? &prelude->read : NULL, &result,
                                 &ignored))
        return false;
    *build = result;
    return true;
}

bool precompile_or_compile(struct invocation *call, struct build *build,
                           struct error *err)
{
    struct prelude prelude;

    if (!find_prelude(call, build->shared, &prelude))
        return invocation_compile(call, build, err);

    bool was_ready = is_ready(&prelude);
    if (was_ready && compile_with(call, build, &prelude))
        return true;
    if (!invocation_compile(call, build, err))
        return false;
    if (build->verdict.status != STATUS_OK)
        return true;
    if (was_ready)
        tree_remove(path_in(&prelude, "ready"));
    else if (read_large_headers(call, build) && is_our_turn(&prelude) &&
             precompile(call, build, &prelude))
        prove(call, build, &prelude);
    return true;
}
