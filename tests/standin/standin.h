/* A stand-in for a GPU's driver. It takes real code from the real compilers,
 * but cannot run it: for each kernel that the tests and examples launch it has
 * a twin in C. Its clock is imaginary, so timings are the same on a busy
 * machine.
 *
 * STANDIN_DEVICES  "NAME:TARGET:SLOWNESS,...": default one card; "" for none
 * STANDIN_LOG      a file that gets a line "EVENT DEVICE" for init and load
 * STANDIN_DIES     "DEVICE:LOADS": after so many loads it fails, for good;
 * after as many the others wait for that, so that it gets the work
 * STANDIN_NEWER    if set, it claims a later version
 * STANDIN_LINGERS  if set, a process that has started it never ends by itself
 * STANDIN_USERS, STANDIN_THROTTLE   what NVML reports
 *
 * Code may hold the text "standin: ROLE COST": what its kernels do wrong (see
 * `enum role`), and the microseconds that one takes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes on_NAME the library's SYMBOL, with the types that ctuner expects. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define STANDIN_DECLARE(name, symbol, result, parameters)                      \
    result on_##name parameters __asm__(#symbol);
/* NOLINTEND(bugprone-macro-parentheses) */

enum {
    MAX_SHARED = 227 << 10,
    DEFAULT_SHARED = 48 << 10,
};

/* ROLE is the same word in lower case. */
enum role {
    SOUND,
    WRONG,
    SILENT,
    OVERRUN,
    FAULT,
    TRAP,
    HANG,
};

struct module {
    char *image;
    size_t size;
    enum role role;
    double cost_ms;
    struct function *functions;
    float constants[1024]; /* its one variable, whatever the name */
};

struct invocation {
    const struct module *module;
    void **parameters;
    unsigned blocks;
};

struct twin {
    const char *stem;  /* a part of the kernel's lowered name */
    const char *sizes; /* a digit for each parameter */
    void (*run)(const struct invocation *call);
};

struct function {
    struct function *next;
    struct module *module;
    const struct twin *twin;
    int dynamic_shared;
};

struct card {
    char name[64], target[32];
    double slowness;
    int index; /* whatever is visible */
};

const struct twin *twin_find(const char *name);

/* NULL if it is not visible. */
const struct card *standin_card(int ordinal);
int standin_select(int ordinal);
/* Time stands still for the host until `*flag` is set. */
void standin_hold(const volatile unsigned *flag);
const char *standin_error_name(int status);

/* The front, cuda.c or hip.c, supplies these. */
extern const char *const visible_variable, *const default_card;
int front_attribute(const struct card *card, int attribute);
