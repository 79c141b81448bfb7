/* Arrays in files. The last byte picks the type that the spec asks for. */
#include "core/npy.h"
#include "fuzz/target.h"

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    struct array array;

    if (input.size == 0)
        return;

    enum type type = (unsigned char)input.data[--input.size] % TYPE_COUNT;

    if (!npy_parse(arena, "input", input, type, &array, err)) {
        REQUIRE(err->status == EXIT_BAD_INPUT && strstr(err->text, "input"));
        return;
    }
    REQUIRE(array.count <= input.size);

    /* From malloc, so that a write past its end is seen. */
    void *elements = xmalloc(array.count * type_size(type) + !array.count);

    npy_convert(&array, type, elements);
    free(elements);
}
