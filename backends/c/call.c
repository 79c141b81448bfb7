#include "backends/c/call.h"

#include "core/base/clock.h"

#include <ffi.h>
#include <string.h>

/* libffi adds about 50 ns to a call. On these two ABIs integers and floats fill
 * their own registers, further integers take a stack word each, and a function
 * ignores what it does not declare. So one signature fits most kernels. */
#if defined(__linux__) && (defined(__x86_64__) || defined(__AARCH64EL__))
#define CALLS_DIRECTLY true
#else
#define CALLS_DIRECTLY false
#endif

enum {
    FEW_WORDS = 6,
    MANY_WORDS = 16,
    REALS = 8,
};

#define SIX_WORDS uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
#define REAL_TYPES                                                             \
    double, double, double, double, double, double, double, double
typedef void few_fn(REAL_TYPES, SIX_WORDS);
typedef void many_fn(REAL_TYPES, SIX_WORDS, SIX_WORDS, uint64_t, uint64_t,
                     uint64_t, uint64_t);

struct prepared_call {
    void (*function)(void);
    bool is_direct;
    size_t nwords, nreals;
    uint64_t words[MANY_WORDS];
    double reals[REALS]; /* a narrower float lies in the low bits */
    ffi_cif interface;
    void **values;
};

static ffi_type *ffi_type_of(const struct call_argument *argument)
{
    static ffi_type *const types[TYPE_COUNT] = {
        [TYPE_I8] = &ffi_type_sint8,   [TYPE_I16] = &ffi_type_sint16,
        [TYPE_I32] = &ffi_type_sint32, [TYPE_I64] = &ffi_type_sint64,
        [TYPE_U8] = &ffi_type_uint8,   [TYPE_U16] = &ffi_type_uint16,
        [TYPE_U32] = &ffi_type_uint32, [TYPE_U64] = &ffi_type_uint64,
        [TYPE_F16] = &ffi_type_float,  [TYPE_BF16] = &ffi_type_uint16,
        [TYPE_F32] = &ffi_type_float,  [TYPE_F64] = &ffi_type_double,
    };

    return argument->place.memory ? &ffi_type_pointer : types[argument->type];
}

static void add_direct(struct prepared_call *call, const ffi_type *type,
                       uint64_t bits)
{
    uint64_t sign = (uint64_t)1 << (8 * type->size - 1);

    if (type == &ffi_type_float || type == &ffi_type_double) {
        if (call->nreals < REALS)
            memcpy(&call->reals[call->nreals], &bits, sizeof bits);
        call->nreals++;
        return;
    }
    if (type == &ffi_type_sint8 || type == &ffi_type_sint16 ||
        type == &ffi_type_sint32)
        bits = (bits ^ sign) - sign;
    if (call->nwords < MANY_WORDS)
        call->words[call->nwords] = bits;
    call->nwords++;
}

struct prepared_call *call_prepare(struct arena *arena, void *function,
                                   const struct call *call)
{
    struct prepared_call *prepared = NEW(arena, struct prepared_call, 1);
    ffi_type **types = NEW(arena, ffi_type *, call->narguments);
    uint64_t *bits = NEW(arena, uint64_t, call->narguments);

    memcpy(&prepared->function, &function, sizeof function);
    prepared->values = NEW(arena, void *, call->narguments);
    for (size_t i = 0; i < call->narguments; i++) {
        const struct call_argument *argument = &call->arguments[i];

        if (argument->place.memory) {
            char *address =
                (char *)argument->place.memory + argument->place.offset;

            memcpy(&bits[i], &address, sizeof address);
        } else {
            memcpy(&bits[i], argument->scalar, type_size(argument->type));
        }
        types[i] = ffi_type_of(argument);
        prepared->values[i] = &bits[i];
        add_direct(prepared, types[i], bits[i]);
    }
    prepared->is_direct = CALLS_DIRECTLY && prepared->nwords <= MANY_WORDS &&
                          prepared->nreals <= REALS;
    if (!prepared->is_direct &&
        ffi_prep_cif(&prepared->interface, FFI_DEFAULT_ABI, call->narguments,
                     &ffi_type_void, types) != FFI_OK)
        return NULL;
    return prepared;
}

static inline void call_once(struct prepared_call *call)
{
    const uint64_t *w = call->words;
    const double *r = call->reals;

    if (!call->is_direct)
        ffi_call(&call->interface, call->function, NULL, call->values);
    else if (call->nwords <= FEW_WORDS)
        ((few_fn *)call->function)(r[0], r[1], r[2], r[3], r[4], r[5], r[6],
                                   r[7], w[0], w[1], w[2], w[3], w[4], w[5]);
    else
        ((many_fn *)call->function)(r[0], r[1], r[2], r[3], r[4], r[5], r[6],
                                    r[7], w[0], w[1], w[2], w[3], w[4], w[5],
                                    w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                                    w[13], w[14], w[15]);
}

double call_time(struct prepared_call *const *calls, size_t ncalls,
                 size_t repeats)
{
    double start = clock_ms();

    for (size_t repeat = 0; repeat < repeats; repeat++)
        for (size_t i = 0; i < ncalls; i++)
            call_once(calls[i]);
    return clock_ms() - start;
}
