/* A cache archive. Tar headers have checksums, which mutation seldom keeps: so
 * each input is tried as it is, and again with those mended. */
#include "report/cache/archive.h"
#include "fuzz/target.h"

enum {
    BLOCK = 512,
    SUM_AT = 148,
    MAGIC_AT = 257,
    SIZE_LIMIT = 1 << 20,
};

static void mend_header(char *header)
{
    unsigned sum = 0;

    memset(header + SUM_AT, ' ', 8);
    for (int i = 0; i < BLOCK; i++)
        sum += (unsigned char)header[i];
    snprintf(header + SUM_AT, 7, "%06o", sum & 0777777);
}

static void check(struct bytes archive, struct error *err)
{
    struct unpacking job = {"input", archive, .size_limit = SIZE_LIMIT};

    if (archive_unpack(&job, err))
        REQUIRE(job.found.bytes <= SIZE_LIMIT);
    else
        REQUIRE(err->status == EXIT_BAD_INPUT && strstr(err->text, "input"));
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    char *mended = arena_copy(arena, input.data, input.size);

    check(input, err);
    for (size_t at = 0; at + BLOCK <= input.size; at += BLOCK)
        if (starts_with(mended + at + MAGIC_AT, "ustar"))
            mend_header(mended + at);
    check((struct bytes){mended, input.size}, err);
}
