#include "backends/common/includes.h"

#include "backends/common/directives.h"
#include "backends/common/source.h"

#include <string.h>
#include <sys/stat.h>

enum {
    FOLDER_DEPTH = 4 /* how deep the headers of a whole folder are sought */
};

struct includes {
    const struct subject *subject;
    struct arena *arena;
    struct build *build;
    struct strings folders; /* in the order of the search */
    size_t first_angled;    /* those before it serve only "name" */
    size_t first_builtin;
    struct map listed; /* the paths in `headers` and `absent` */
    struct map read;   /* those that the compiler said it read */
    size_t nscanned;   /* of `headers` */
    double started_s;  /* the date of the compile, if there is a rule */
    bool guessing;
    bool computed_include, computed_test; /* a macro names a header */
    struct directives defined;
};

static struct key path_key(const char *path)
{
    return key_of(path, strlen(path));
}

/* One spelling for each path: no "./", no doubled or last slash. */
static const char *tidy(const struct includes *in, const char *path)
{
    struct text out = {.arena = in->arena};

    if (*path == '/')
        text_char(&out, '/');
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (!length || (length == 1 && *path == '.'))
            continue;
        if (out.size && out.data[out.size - 1] != '/')
            text_char(&out, '/');
        text_append(&out, path, length);
    }
    return out.size ? source_portable_path(in->subject, out.data) : ".";
}

static const char *join(const struct includes *in, const char *folder,
                        const char *name)
{
    return tidy(in, path_join(in->arena, folder, name));
}

static const char *locate(const struct includes *in, const char *path)
{
    return path_join(in->arena, inputs_folder(in->subject->spec->inputs), path);
}

/* The S_IFMT bits, or 0 if it is missing. */
static mode_t kind_of(const struct includes *in, const char *path)
{
    struct stat status;

    return stat(locate(in, path), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static void list(struct includes *in, struct strings *paths, const char *path)
{
    if (map_get(&in->listed, path_key(path)))
        return;
    map_put(&in->listed, path_key(path), in);
    strings_add(in->arena, paths, path);
}

/* A file that the compiler did not read may have come after it looked there.
 * Listed as absent, it has the compile done again. */
static bool came_late(const struct includes *in, const char *path)
{
    return in->started_s && !map_get(&in->read, path_key(path)) &&
           file_changed_since(locate(in, path), in->started_s);
}

static void list_if_absent(struct includes *in, const char *path)
{
    if (!map_get(&in->listed, path_key(path)) &&
        (!kind_of(in, path) || came_late(in, path)))
        list(in, &in->build->absent, path);
}

/* The values of `option`, as in -Idir, -I dir and --include-path=dir. */
static struct strings values_of(const struct includes *in,
                                const struct strings *flags, const char *option)
{
    struct strings values = {0};

    for (size_t i = 0; i < flags->count; i++) {
        const char *value = flags->items[i];

        if (!starts_with(value, option))
            continue;
        value += strlen(option);
        if (*value)
            strings_add(in->arena, &values, value + (*value == '='));
        else if (++i < flags->count)
            strings_add(in->arena, &values, flags->items[i]);
    }
    return values;
}

static void add_folders(struct includes *in, struct strings folders)
{
    for (size_t i = 0; i < folders.count; i++)
        strings_add(in->arena, &in->folders, tidy(in, folders.items[i]));
}

struct includes *includes_new(const struct subject *subject,
                              const struct strings *folders,
                              const struct strings *flags,
                              const struct strings *builtin,
                              struct build *build)
{
    struct includes *in = NEW(subject->arena, struct includes, 1);
    struct strings forced;

    in->subject = subject;
    in->arena = in->listed.arena = in->read.arena = subject->arena;
    in->build = build;
    add_folders(in, *folders);
    add_folders(in, values_of(in, flags, "-iquote"));
    /* Other compilers get the sources' folders by -I. */
    in->first_angled = builtin ? in->folders.count : 0;
    add_folders(in, values_of(in, flags, "-I"));
    add_folders(in, values_of(in, flags, "--include-path"));
    add_folders(in, values_of(in, flags, "--include-directory"));
    add_folders(in, values_of(in, flags, "-isystem"));
    in->first_builtin = in->folders.count;
    if (builtin)
        add_folders(in, *builtin);
    add_folders(in, values_of(in, flags, "-idirafter"));

    /* A forced header is sought in the working folder first. */
    forced = values_of(in, flags, "-include");
    for (size_t i = 0; i < forced.count; i++) {
        struct directive directive = {forced.items[i], .quoted = true};

        PUSH(in->arena, in->defined.items, in->defined.count) = directive;
    }
    return in;
}

/* Searches as the compiler does, from the file in `folder` (NULL: the source).
 * What a directive finds counts only if it may have been obeyed. */
static void follow(struct includes *in, const struct directive *directive,
                   const char *folder)
{
    struct strings tried = {0}, missed = {0};
    size_t first = directive->quoted ? 0 : in->first_angled;
    bool counts = in->guessing || directive->is_test;

    if (folder && directive->quoted)
        strings_add(in->arena, &tried, folder);
    for (size_t i = first; i < in->folders.count; i++)
        strings_add(in->arena, &tried, in->folders.items[i]);
    for (size_t i = 0; i < tried.count; i++) {
        const char *path = join(in, tried.items[i], directive->name);
        bool was_read = map_get(&in->read, path_key(path));
        mode_t kind = was_read ? S_IFREG : kind_of(in, path);

        if (kind == S_IFREG && came_late(in, path))
            kind = 0;
        if (!kind)
            strings_add(in->arena, &missed, path);
        if (kind != S_IFREG)
            continue;
        counts |= was_read;
        if (counts)
            list(in, &in->build->headers, path);
        if (!directive->is_next)
            break;
    }
    for (size_t i = 0; counts && i < missed.count; i++)
        list(in, &in->build->absent, missed.items[i]);
}

static void scan(struct includes *in, struct bytes text, const char *folder)
{
    bool is_system = folder && starts_with(folder, "/usr/");
    struct directives found = {0};

    directives_find(in->arena, text, &found);
    if (!is_system)
        directives_find_defined(in->arena, text, &in->defined);
    for (size_t i = 0; i < found.count; i++) {
        const struct directive *directive = &found.items[i];

        if (directive->name) {
            /* What the system's headers include is in the rule already. */
            if (!is_system || in->guessing || directive->is_test)
                follow(in, directive, folder);
        } else if (!is_system) {
            in->computed_test |= directive->is_test;
            in->computed_include |= !directive->is_test;
        }
    }
}

/* Scans the headers listed since the last call, and those that this adds. */
static void scan_headers(struct includes *in)
{
    struct arena scratch = {0};
    struct error ignored;

    while (in->nscanned < in->build->headers.count) {
        const char *path = in->build->headers.items[in->nscanned++];
        struct bytes text;

        if (file_read(&scratch, locate(in, path), SOURCE_LIMIT, &text,
                      &ignored))
            scan(in, text, path_folder(in->arena, path));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}

/* Follows the forced headers and, if asked, each name that a macro holds. */
static void follow_defined(struct includes *in, bool macros_too)
{
    for (size_t i = 0; i < in->defined.count; i++) {
        struct directive directive = in->defined.items[i];

        if (macros_too || !directive.is_test)
            follow(in, &directive, directive.is_test ? NULL : ".");
        scan_headers(in);
    }
}

/* The name by which `path` is found in `folder`, or NULL. */
static const char *name_in(const char *folder, const char *path)
{
    size_t length = strlen(folder);

    if (strcmp(folder, ".") == 0)
        return *path == '/' ? NULL : path;
    if (strncmp(path, folder, length) == 0 && path[length] == '/')
        return path + length + 1;
    return NULL;
}

static void list_earlier(struct includes *in, const char *name, size_t end)
{
    const struct strings *headers = &in->build->headers;
    size_t first = in->computed_include ? 0 : in->first_angled;

    for (size_t i = first; i < end; i++)
        list_if_absent(in, join(in, in->folders.items[i], name));
    for (size_t i = 0; in->computed_include && i < headers->count; i++)
        if (*headers->items[i] != '/')
            list_if_absent(
                in, join(in, path_folder(in->arena, headers->items[i]), name));
}

/* Whichever directive named `path`, a file of its name in an earlier folder
 * would be found first. */
static void list_shadows(struct includes *in, const char *path)
{
    const char *tail = strstr(path, "/include/");
    bool placed = false;

    for (size_t i = 0; i < in->folders.count; i++) {
        const char *name = name_in(in->folders.items[i], path);

        if (name)
            list_earlier(in, name, i);
        placed |= name != NULL;
    }
    if (!placed && tail)
        list_earlier(in, tail + strlen("/include/"), in->first_builtin);
}

void includes_from_list(struct includes *in, struct bytes text,
                        const struct strings *files, double started_s)
{
    in->started_s = started_s;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = tidy(in, files->items[i]);

        if (starts_with(files->items[i], in->build->folder))
            continue;
        /* A path that we misread must not hide the file. */
        in->guessing |= !kind_of(in, path);
        map_put(&in->read, path_key(path), in);
        list(in, &in->build->headers, path);
    }
    scan(in, text, NULL);
    scan_headers(in);
    follow_defined(in, in->computed_test);
    for (size_t i = 0; i < in->build->headers.count; i++)
        list_shadows(in, in->build->headers.items[i]);
}

static bool looks_like_header(const char *name)
{
    static const char *const endings[] = {
        ".h",   ".hh",  ".hpp", ".hxx", ".cuh", ".inc",
        ".inl", ".def", ".cl",  ".clh", ".tpp", ".ipp",
    };

    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(name, endings[i]))
            return true;
    return false;
}

static void list_folder(struct includes *in, const char *folder, int depth)
{
    struct strings names = folder_list(in->arena, locate(in, folder));

    for (size_t i = 0; i < names.count; i++) {
        const char *path = join(in, folder, names.items[i]);
        mode_t kind = *names.items[i] == '.' ? 0 : kind_of(in, path);

        if (kind == S_IFREG && looks_like_header(path))
            list(in, &in->build->headers, path);
        else if (kind == S_IFDIR && depth > 1)
            list_folder(in, path, depth - 1);
    }
}

/* The header that gcc, clang, NVRTC or an OpenCL compiler could not find. */
static void follow_missing(struct includes *in, const char *log)
{
    static const char *const around[][2] = {
        {"error: ", ": No such file"},
        {"error: '", "' file not found"},
        {"source file \"", "\""},
    };
    const struct strings *headers = &in->build->headers;

    for (size_t i = 0; i < COUNT(around); i++) {
        const char *start = strstr(log, around[i][0]), *end;
        struct directive directive = {.quoted = true};

        for (; start; start = strstr(start, around[i][0])) {
            start += strlen(around[i][0]);
            end = memmem(start, strcspn(start, "\n"), around[i][1],
                         strlen(around[i][1]));
            if (!end)
                continue;
            directive.name = arena_copy(in->arena, start, end - start);
            follow(in, &directive, NULL);
            for (size_t h = 0; h < headers->count; h++)
                if (*headers->items[h] != '/')
                    follow(in, &directive,
                           path_folder(in->arena, headers->items[h]));
        }
    }
}

void includes_guess(struct includes *in, struct bytes text)
{
    in->guessing = true;
    scan(in, text, NULL);
    scan_headers(in);
    follow_defined(in, in->computed_include || in->computed_test);
    if (!in->computed_include)
        return;
    for (size_t i = 0; i < in->first_builtin; i++)
        if (!starts_with(in->folders.items[i], "/usr/"))
            list_folder(in, in->folders.items[i], FOLDER_DEPTH);
    if (in->build->log)
        follow_missing(in, in->build->log);
    scan_headers(in);
    for (size_t i = 0; i < in->build->headers.count; i++)
        list_shadows(in, in->build->headers.items[i]);
}

void includes_add_file(struct includes *in, const char *path)
{
    path = tidy(in, path);
    in->guessing = true;
    if (kind_of(in, path) == S_IFREG)
        list(in, &in->build->headers, path);
    list_if_absent(in, path);
    scan_headers(in);
}
