/* The calls of backends/gpu/api.h, under CUDA's names or HIP's. */
#include "backends/gpu/api.h"
#include "tests/standin/standin.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef STANDIN_HIP
#define FRONT(cuda, hip) (hip)
#define SYMBOL(cuda, hip) #hip
#else
#define FRONT(cuda, hip) (cuda)
#define SYMBOL(cuda, hip) #cuda
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(name, cuda, hip, list)                                         \
    int on_##name list __asm__(SYMBOL(cuda, hip));
#define NAME_OF(name, value, cuda, hip) {name, FRONT(#cuda, #hip)},

GPU_CALLS(DECLARE)

enum {
    MAX_CARDS = 16,
    UNKNOWN_ERROR = 999,
    MAX_THREADS = 1024,
};

static const double launch_latency_ms = 0.005, cold_penalty = 1.5;

static struct card cards[MAX_CARDS];
static int ncards, loads, sticky_error;
static const struct card *current;
static double clock_ms;
static const volatile unsigned *hold_flag;
static bool is_hanging, is_cold;

static const char *variable(const char *name, const char *fallback)
{
    const char *value = getenv(name);

    return value ? value : fallback;
}

static void note(const char *event, int index)
{
    const char *path = getenv("STANDIN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;

    if (log) {
        fprintf(log, "%s %d\n", event, index);
        fclose(log);
    }
}

static int read_cards(struct card *all)
{
    char *list = strdup(variable("STANDIN_DEVICES", default_card));
    char *rest = list;
    int count = 0;

    for (char *item;
         count < MAX_CARDS && (item = strsep(&rest, ",")) && *item;) {
        struct card *card = &all[count];

        snprintf(card->name, sizeof card->name, "%s", strsep(&item, ":"));
        snprintf(card->target, sizeof card->target, "%s", strsep(&item, ":"));
        card->slowness = item ? strtod(item, NULL) : 1;
        card->index = count++;
    }
    free(list);
    return count;
}

static void linger(void)
{
    pause();
}

int on_init(unsigned flags)
{
    struct card all[MAX_CARDS];
    int count = read_cards(all);
    const char *at = getenv(visible_variable);

    note("init", -1);
    if (getenv("STANDIN_LINGERS"))
        atexit(linger);
    ncards = at ? 0 : count;
    memcpy(cards, all, sizeof *all * (size_t)ncards);
    for (char *end; at && *at && ncards < count; at = end + (*end == ',')) {
        long index = strtol(at, &end, 10);

        if (end == at || index < 0 || index >= count)
            break;
        cards[ncards++] = all[index];
    }
    return flags ? GPU_INVALID_VALUE : ncards ? GPU_OK : GPU_NO_DEVICE;
}

const struct card *standin_card(int ordinal)
{
    return ordinal >= 0 && ordinal < ncards ? &cards[ordinal] : NULL;
}

static const char *death_mark(long index)
{
    static char path[4096];

    snprintf(path, sizeof path, "%s.dead%ld", variable("STANDIN_LOG", ""),
             index);
    return path;
}

static bool is_dead(long index)
{
    return access(death_mark(index), F_OK) == 0;
}

int standin_select(int ordinal)
{
    current = standin_card(ordinal);
    if (!current)
        return GPU_INVALID_DEVICE;
    return is_dead(current->index) ? UNKNOWN_ERROR : GPU_OK;
}

static void maybe_die(void)
{
    char *end;
    long doomed = strtol(variable("STANDIN_DIES", "-1:0"), &end, 10);

    if (doomed < 0 || ++loads <= strtol(end + 1, NULL, 10))
        return;
    if (doomed == current->index) {
        FILE *mark = fopen(death_mark(doomed), "w");

        if (mark)
            fclose(mark);
        sticky_error = UNKNOWN_ERROR;
        return;
    }
    while (!is_dead(doomed))
        usleep(10000);
}

const char *standin_error_name(int status)
{
    static const struct {
        int status;
        const char *name;
    } names[] = {GPU_CONSTANTS(NAME_OF)};

    /* The statuses come first among the constants. */
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].status == status)
            return names[i].name;
    return FRONT("CUDA_ERROR_UNKNOWN", "hipErrorUnknown");
}

int on_version(int *version)
{
    *version = FRONT(13000, 50221153) + (getenv("STANDIN_NEWER") ? 10 : 0);
    return GPU_OK;
}

int on_count(int *count)
{
    *count = ncards;
    return GPU_OK;
}

int on_device(int *device, int ordinal)
{
    *device = ordinal;
    return standin_card(ordinal) ? GPU_OK : GPU_INVALID_DEVICE;
}

int on_name(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "%s", cards[device].name);
    return GPU_OK;
}

int on_attribute(int *value, int attribute, int device)
{
    *value = front_attribute(&cards[device], attribute);
    return *value < 0 ? GPU_INVALID_VALUE : GPU_OK;
}

int on_allocate(uint64_t *address, size_t size)
{
    if (sticky_error)
        return sticky_error;
    if (size == 0 || !current)
        return GPU_INVALID_VALUE;
    if (size > 1U << 30)
        return GPU_OUT_OF_MEMORY;
    *address = (uintptr_t)aligned_alloc(256, (size + 255) / 256 * 256);
    return GPU_OK;
}

int on_release(uint64_t address)
{
    free((void *)address);
    return sticky_error;
}

int on_copy(uint64_t to, uint64_t from, size_t size, void *stream)
{
    if (!sticky_error)
        memcpy((void *)to, (const void *)from, size);
    return stream ? sticky_error : GPU_INVALID_VALUE;
}

int on_write(uint64_t to, const void *from, size_t size, void *stream)
{
    return on_copy(to, (uintptr_t)from, size, stream);
}

int on_read(void *to, uint64_t from, size_t size, void *stream)
{
    return on_copy((uintptr_t)to, from, size, stream);
}

/* Only the cache's sweep uses this, and it is too large to do in earnest. */
int on_fill(uint64_t to, unsigned char byte, size_t size, void *stream)
{
    ((unsigned char *)to)[size - 1] = byte;
    is_cold = true;
    return stream ? sticky_error : GPU_INVALID_VALUE;
}

int on_stream_create(void **stream, unsigned flags)
{
    (void)flags;
    *stream = &clock_ms;
    return current ? sticky_error : GPU_INVALID_VALUE;
}

void standin_hold(const volatile unsigned *flag)
{
    hold_flag = flag;
}

int on_stream_wait(void *stream)
{
    (void)stream;
    while (is_hanging || (hold_flag && !*hold_flag))
        pause();
    hold_flag = NULL;
    return sticky_error;
}

int on_stream_destroy(void *stream)
{
    (void)stream;
    return sticky_error;
}

int on_event_create(void **event, unsigned flags)
{
    (void)flags;
    *event = calloc(1, sizeof(double));
    return GPU_OK;
}

int on_event_record(void *event, void *stream)
{
    *(double *)event = clock_ms;
    return stream ? sticky_error : GPU_INVALID_VALUE;
}

int on_event_elapsed(float *ms, void *start, void *stop)
{
    *ms = (float)(*(double *)stop - *(double *)start);
    return sticky_error;
}

int on_event_destroy(void *event)
{
    free(event);
    return sticky_error;
}

/* 0 unless it is PTX, or an ELF file for this vendor. */
static size_t size_of_image(const char *image)
{
    Elf64_Ehdr header;
    size_t sections, segments;

    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return strstr(image, ".entry") ? strlen(image) : 0;
    memcpy(&header, image, sizeof header);
    if (header.e_machine != FRONT(EM_CUDA, EM_AMDGPU))
        return 0;
    sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return sections > segments ? sections : segments;
}

static void read_note(struct module *module)
{
    static const char *const roles[] = {
        "sound ", "wrong ", "silent ", "overrun ", "fault ", "trap ", "hang "};
    const char *text = memmem(module->image, module->size, "standin: ", 9);

    module->cost_ms = 0.2 + (double)(module->size % 9973) / 1e5;
    for (int role = SOUND; text && role <= HANG; role++) {
        if (strncmp(text + 9, roles[role], strlen(roles[role])) == 0) {
            module->role = (enum role)role;
            module->cost_ms =
                strtod(text + 9 + strlen(roles[role]), NULL) / 1e3;
        }
    }
}

int on_load(void **handle, const void *image)
{
    size_t size = size_of_image(image);
    struct module *module;

    note("load", current->index);
    maybe_die();
    if (sticky_error || size == 0)
        return sticky_error ? sticky_error : GPU_INVALID_IMAGE;
    *handle = module = calloc(1, sizeof *module);
    module->image = memcpy(malloc(size), image, size);
    module->size = size;
    read_note(module);
    return GPU_OK;
}

int on_unload(void *handle)
{
    struct module *module = handle;

    for (struct function *next; module->functions; module->functions = next) {
        next = module->functions->next;
        free(module->functions);
    }
    free(module->image);
    free(module);
    return sticky_error;
}

/* As a whole string of an ELF file, or a whole word of PTX. */
static bool has_name(const struct module *module, const char *name)
{
    const char *end = module->image + module->size;
    size_t length = strlen(name);

    for (const char *at = module->image + 1;
         (at = memmem(at, (size_t)(end - at - 1), name, length)); at++)
        if (strchr(" ", at[-1]) && strchr("([", at[length]))
            return true;
    return false;
}

int on_function(void **handle, void *module_handle, const char *name)
{
    struct module *module = module_handle;
    const struct twin *twin = twin_find(name);
    struct function *function;

    if (!twin || !has_name(module, name))
        return GPU_NOT_FOUND;
    *handle = function = malloc(sizeof *function);
    *function = (struct function){module->functions, module, twin,
                                  FRONT(DEFAULT_SHARED, 64 << 10)};
    module->functions = function;
    return sticky_error;
}

int on_variable(uint64_t *address, size_t *size, void *handle, const char *name)
{
    struct module *module = handle;

    *address = (uintptr_t)module->constants;
    *size = sizeof module->constants;
    return has_name(module, name) ? sticky_error : GPU_NOT_FOUND;
}

int on_function_attribute(int *value, int attribute, void *function)
{
    if (attribute == GPU_FUNCTION_MAX_THREADS)
        *value = MAX_THREADS;
    else if (attribute == GPU_FUNCTION_SHARED)
        *value = 0;
    else
        *value = ((struct function *)function)->dynamic_shared;
    return GPU_OK;
}

static void pass_time(const struct module *module)
{
    double noise = 1 + 0.002 * (drand48() - 0.5);

    if (!hold_flag || *hold_flag)
        clock_ms += launch_latency_ms;
    clock_ms += module->cost_ms * current->slowness * noise *
                (is_cold ? cold_penalty : 1);
    is_cold = false;
}

int on_launch(void *handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
              unsigned block_x, unsigned block_y, unsigned block_z,
              unsigned shared, void *stream, void **parameters, void **extra)
{
    const struct function *function = handle;
    const struct module *module = function->module;
    struct invocation call = {module, parameters, grid_x * grid_y * grid_z};
    unsigned threads = block_x * block_y * block_z;

    if (sticky_error)
        return sticky_error;
    if (!stream || extra || call.blocks == 0 || threads == 0 ||
        threads > MAX_THREADS || shared > (unsigned)function->dynamic_shared)
        return GPU_INVALID_VALUE;
    /* As ROCm's runtime does on a memory fault. */
    if (FRONT(false, module->role == FAULT))
        abort();
    if (module->role == FAULT || module->role == TRAP)
        sticky_error =
            module->role == FAULT ? GPU_ILLEGAL_ADDRESS : GPU_LAUNCH_FAILED;
    is_hanging |= module->role == HANG;
    if (module->role != SILENT)
        function->twin->run(&call);
    if (strncmp(function->twin->stem, "ctuner_", 7) != 0)
        pass_time(module);
    return GPU_OK;
}
