/* Host memory that our own kernels see too. */
#pragma once

struct support_flags {
    volatile unsigned let_go;   /* the host ends a hold */
    volatile unsigned gave_up;  /* a hold ran out of time */
    volatile unsigned mismatch; /* an element failed a comparison */
};
