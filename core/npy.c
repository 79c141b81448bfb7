/* A .npy file is a magic word, a version, a header's length, the header (a
 * Python dict with descr, fortran_order and shape), then the elements. */
#include "core/npy.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    RANK_LIMIT = 64,
    HEADER_LIMIT = 1 << 16
};

/* What follows `'key':` in the header, or "". */
static const char *field(const char *header, const char *key)
{
    const char *at = strstr(header, key);

    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static bool read_type(const char *descr, enum type raw_type,
                      struct array *array)
{
    static const char *const codes[TYPE_COUNT] = {
        "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8",
    };

    array->swapped = *descr == '>';
    descr += *descr && strchr("<>|=", *descr);
    if (starts_with(descr, "b1"))
        descr = "u1'";
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (!starts_with(descr, codes[type]) ||
            (descr[2] != '\'' && descr[2] != '"'))
            continue;
        /* NumPy has no bf16, so people save its bits as u2. */
        bool is_bits = type == TYPE_U16 && raw_type == TYPE_BF16;
        array->type = is_bits ? TYPE_BF16 : (enum type)type;
        return true;
    }
    return false;
}

static bool read_shape(const char *text, struct array *array)
{
    if (*text++ != '(')
        return false;
    array->count = 1;
    while (text += strspn(text, " ,L"), *text != ')') {
        char *end;
        size_t extent = strtoull(text, &end, 10);

        if (*text < '0' || *text > '9' || array->rank == RANK_LIMIT ||
            __builtin_mul_overflow(array->count, extent, &array->count))
            return false;
        array->shape[array->rank++] = extent;
        text = end;
    }
    return true;
}

static const char *read_header(struct arena *arena, struct bytes *file)
{
    const unsigned char *bytes = (const unsigned char *)file->data;

    if (file->size < 12)
        return NULL;

    size_t start = bytes[6] == 1 ? 10 : 12, size = 0;
    for (size_t i = start; i-- > 8;)
        size = size << 8 | bytes[i];
    if (size > file->size - start || size > HEADER_LIMIT)
        return NULL;
    file->data += start + size;
    file->size -= start + size;
    return arena_copy(arena, bytes + start, size);
}

bool npy_parse(struct arena *arena, const char *name, struct bytes file,
               enum type raw_type, struct array *array, struct error *err)
{
    *array = (struct array){.type = raw_type,
                            .count = file.size / type_size(raw_type),
                            .data = file.data};
    if (file.size < strlen(MAGIC) ||
        memcmp(file.data, MAGIC, strlen(MAGIC)) != 0) {
        if (ends_with(name, ".npy"))
            return error_input(err, "'%s' is not a .npy file", name);
        return file.size % type_size(raw_type) == 0 ||
               error_input(err, "'%s' has %zu bytes: not whole elements of %s",
                           name, file.size, type_name(raw_type));
    }

    const char *header = read_header(arena, &file);
    array->shape = NEW(arena, size_t, RANK_LIMIT);
    if (!header || !read_shape(field(header, "shape"), array))
        return error_input(err, "'%s' has a damaged .npy header", name);
    if (!read_type(field(header, "descr"), raw_type, array))
        return error_input(err, "'%s' holds neither integers nor floats", name);
    if (array->count > file.size / type_size(array->type))
        return error_input(err, "'%s' is cut short", name);
    if (!starts_with(field(header, "fortran_order"), "True"))
        array->rank = 0;
    array->data = file.data;
    return true;
}

/* Where the file keeps the element that C's order puts at `index`. */
static size_t stored_index(const struct array *array, size_t index)
{
    size_t stored = 0;

    if (!array->rank)
        return index;
    for (size_t axis = array->rank; axis-- > 0;) {
        stored = stored * array->shape[axis] + index % array->shape[axis];
        index /= array->shape[axis];
    }
    return stored;
}

void npy_convert(const struct array *array, enum type type, void *out)
{
    size_t size = type_size(array->type);

    if (type == array->type && !array->swapped && !array->rank) {
        memcpy(out, array->data, array->count * size);
        return;
    }
    for (size_t i = 0; i < array->count; i++) {
        const char *from = array->data + stored_index(array, i) * size;
        _Alignas(8) char element[8];

        for (size_t b = 0; b < size; b++)
            element[b] = from[array->swapped ? size - 1 - b : b];
        if (type == array->type)
            memcpy((char *)out + i * size, element, size);
        else
            type_store(type, out, i, type_load(array->type, element, 0));
    }
}

static bool check_file(struct arena *arena, const char *folder,
                       const char *path, enum type type, size_t count,
                       struct error *err)
{
    struct bytes file;
    struct array array;

    if (!file_map(arena, path_join(arena, folder, path), &file))
        return error_system(err, "cannot read '%s'", path);
    if (!npy_parse(arena, path, file, type, &array, err))
        return false;
    return array.count == count ||
           error_input(err, "'%s' holds %zu elements, but the size is %zu",
                       path, array.count, count);
}

bool npy_check_once(struct inputs *inputs, const char *path, enum type type,
                    size_t count, struct error *err)
{
    struct arena arena = {0};
    const char *pin = arena_printf(&arena, "npy/%d/%zu/%s", type, count, path);
    struct bytes known;
    bool ok = inputs_recall(inputs, pin, &known);

    if (!ok &&
        check_file(&arena, inputs_folder(inputs), path, type, count, err)) {
        inputs_pin(inputs, pin, bytes_of(""));
        ok = true;
    }
    arena_free(&arena);
    return ok;
}
