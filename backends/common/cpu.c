#include "backends/common/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* Instruction sets, by the names of /proc/cpuinfo and of gcc and clang. */
static const char *const features[][2] = {
#if defined(__x86_64__)
    {"pni", "sse3"},
    {"ssse3", "ssse3"},
    {"sse4_1", "sse4.1"},
    {"sse4_2", "sse4.2"},
    {"sse4a", "sse4a"},
    {"popcnt", "popcnt"},
    {"cx16", "cx16"},
    {"movbe", "movbe"},
    {"abm", "lzcnt"},
    {"bmi1", "bmi"},
    {"bmi2", "bmi2"},
    {"adx", "adx"},
    {"aes", "aes"},
    {"pclmulqdq", "pclmul"},
    {"sha_ni", "sha"},
    {"3dnowprefetch", "prfchw"},
    {"avx", "avx"},
    {"avx2", "avx2"},
    {"fma", "fma"},
    {"f16c", "f16c"},
    {"gfni", "gfni"},
    {"vaes", "vaes"},
    {"vpclmulqdq", "vpclmulqdq"},
    {"avx_vnni", "avxvnni"},
    {"avx512f", "avx512f"},
    {"avx512cd", "avx512cd"},
    {"avx512dq", "avx512dq"},
    {"avx512bw", "avx512bw"},
    {"avx512vl", "avx512vl"},
    {"avx512ifma", "avx512ifma"},
    {"avx512vbmi", "avx512vbmi"},
    {"avx512_vbmi2", "avx512vbmi2"},
    {"avx512_vnni", "avx512vnni"},
    {"avx512_bitalg", "avx512bitalg"},
    {"avx512_vpopcntdq", "avx512vpopcntdq"},
    {"avx512_bf16", "avx512bf16"},
    {"avx512_fp16", "avx512fp16"},
    {"amx_tile", "amx-tile"},
    {"amx_int8", "amx-int8"},
    {"amx_bf16", "amx-bf16"},
#else
    {"crc32", "crc"},        {"atomics", "lse"},  {"aes", "aes"},
    {"sha2", "sha2"},        {"asimdhp", "fp16"}, {"asimddp", "dotprod"},
    {"asimdfhm", "fp16fml"}, {"i8mm", "i8mm"},    {"bf16", "bf16"},
    {"sve", "sve"},          {"sve2", "sve2"},
#endif
};

/* What /proc/cpuinfo says of the first processor. */
static const char *first_processor(struct arena *arena)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    struct text text = {.arena = arena};
    char line[8192];

    text_char(&text, '\n');
    while (file && fgets(line, sizeof line, file) && line[0] != '\n')
        text_add(&text, line);
    if (file)
        fclose(file);
    return text_string(&text);
}

/* "" if there is none. */
static const char *field(struct arena *arena, const char *processor,
                         const char *name)
{
    const char *at = strstr(processor, arena_printf(arena, "\n%s\t", name));

    if (!at && !(at = strstr(processor, arena_printf(arena, "\n%s:", name))))
        return "";
    at += strlen(name) + 1;
    at += strspn(at, "\t :");
    return arena_copy(arena, at, strcspn(at, "\n"));
}

static const char *name_of(struct arena *arena, const char *processor)
{
    const char *name = field(arena, processor, "model name");
    const char *part = field(arena, processor, "CPU part");

    if (*name)
        return name;
    if (*part)
        return arena_printf(arena, "Arm implementer %s part %s",
                            field(arena, processor, "CPU implementer"), part);
    return "CPU";
}

/* The architecture, the model after a '/', then the features. */
static const char *target_of(struct arena *arena, const char *processor)
{
    const char *flags =
        arena_printf(arena, " %s%s ", field(arena, processor, "flags"),
                     field(arena, processor, "Features"));
    const char *family = field(arena, processor, "cpu family");
    struct text target = {.arena = arena};
    struct utsname system = {0};

    uname(&system);
    text_add(&target, system.machine);
    if (*family)
        text_printf(&target, "/%s.%s", family,
                    field(arena, processor, "model"));
    for (size_t i = 0; i < COUNT(features); i++)
        if (strstr(flags, arena_printf(arena, " %s ", features[i][0])))
            text_printf(&target, " %s", features[i][1]);
    return text_string(&target);
}

const char *cpu_target(struct arena *arena)
{
    return target_of(arena, first_processor(arena));
}

void cpu_target_flags(struct arena *arena, const char *target,
                      struct strings *flags)
{
    bool is_x86 = starts_with(target, "x86_64");
    struct text arch = {.arena = arena};

    text_add(&arch, is_x86 ? "-march=x86-64" : "-march=armv8-a");
    if (is_x86)
        strings_add(arena, flags, text_string(&arch));
    for (const char *at = target; (at = strchr(at, ' '));) {
        int length = (int)strcspn(++at, " ");

        if (is_x86)
            strings_add(arena, flags,
                        arena_printf(arena, "-m%.*s", length, at));
        else
            text_printf(&arch, "+%.*s", length, at);
    }
    if (!is_x86)
        strings_add(arena, flags, text_string(&arch));
}

bool cpu_is_uri(const char *uri)
{
    return strcmp(uri, "cpu") == 0 || starts_with(uri, "cpu://");
}

static bool read_core(const char **at, long *core)
{
    char *end;

    if (**at < '0' || **at > '9')
        return false;
    *core = strtol(*at, &end, 10);
    *at = end;
    return *core < CPU_SETSIZE;
}

/* Ranges joined by '+', or by ',' where no list of devices splits them. */
static bool read_cores(const char *at, cpu_set_t *cores)
{
    CPU_ZERO(cores);
    for (;; at++) {
        long first, last;

        if (!read_core(&at, &first))
            return false;
        last = first;
        if (*at == '-') {
            at++;
            if (!read_core(&at, &last) || last < first)
                return false;
        }
        for (; first <= last; first++)
            CPU_SET(first, cores);
        if (*at != '+' && *at != ',')
            return !*at;
    }
}

static void print_cores(struct text *out, const cpu_set_t *cores)
{
    const char *separator = "";

    for (int core = 0; core < CPU_SETSIZE; core++) {
        int first = core;

        if (!CPU_ISSET(core, cores))
            continue;
        while (core + 1 < CPU_SETSIZE && CPU_ISSET(core + 1, cores))
            core++;
        text_printf(out, "%s%d", separator, first);
        if (core > first)
            text_printf(out, "-%d", core);
        separator = ",";
    }
}

static bool cores_of(const char *uri, cpu_set_t *cores, struct error *err)
{
    struct arena arena = {0};
    struct text list = {.arena = &arena};
    cpu_set_t allowed, both;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return error_system(err, "cannot list this machine's cores");
    *cores = allowed;
    if (strcmp(uri, "cpu") == 0)
        return true;
    if (!cpu_is_uri(uri) || !read_cores(uri + strlen("cpu://"), cores))
        return error_input(err,
                           "'%s' is not a CPU: write cpu, or cores as in "
                           "cpu://2, cpu://0-3 or cpu://0-3+8-11",
                           uri);
    CPU_AND(&both, cores, &allowed);
    if (CPU_EQUAL(&both, cores))
        return true;
    print_cores(&list, &allowed);
    error_format(
        err, EXIT_BAD_INPUT, 0,
        "device '%s' does not exist: the cores that may be used are %s", uri,
        text_string(&list));
    arena_free(&arena);
    return false;
}

bool cpu_list(struct arena *arena, struct strings *uris, struct error *err)
{
    (void)err;
    strings_add(arena, uris, "cpu");
    return true;
}

bool cpu_describe(struct arena *arena, const char *uri,
                  struct device_info *info, struct error *err)
{
    const char *processor = first_processor(arena);
    struct text identity = {.arena = arena};
    cpu_set_t cores;

    if (!cores_of(uri, &cores, err))
        return false;
    text_add(&identity, "cpu:");
    print_cores(&identity, &cores);
    info->name = name_of(arena, processor);
    info->target = target_of(arena, processor);
    info->driver = "";
    info->cores = info->max_threads = CPU_COUNT(&cores);
    info->max_shared = 0;
    info->identity = text_string(&identity);
    info->is_cpu = true;
    return true;
}

void cpu_fingerprint(struct hasher *hasher)
{
    struct arena arena = {0};
    struct device_info info;
    struct error ignored;

    if (cpu_describe(&arena, "cpu", &info, &ignored)) {
        hash_text(hasher, "processor", info.name);
        hash_text(hasher, "target", info.target);
        hash_text(hasher, "cores", info.identity);
    }
    arena_free(&arena);
}

bool cpu_bind(const char *uri, struct error *err)
{
    cpu_set_t cores;

    if (!cores_of(uri, &cores, err))
        return false;
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        return error_system(err, "cannot run on the cores of '%s'", uri);
    return true;
}
