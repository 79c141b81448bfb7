/* From a file's bytes to the reader of its format. */
#include "core/base/encoding.h"
#include "core/base/file.h"
#include "core/recording/builder.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_ONLY = 16 + MAX_WBITS
};

static bool is_gzip(const void *data, size_t size)
{
    return size >= 2 && memcmp(data, "\x1f\x8b", 2) == 0;
}

/* Sets `*size`, stopping soon after the limit; fills `out` unless it is NULL.
 */
static bool inflate_all(struct bytes raw, char *out, size_t *size)
{
    unsigned char chunk[1 << 16];
    z_stream stream = {.next_in = (const Bytef *)raw.data,
                       .avail_in = (uInt)raw.size};
    int status = inflateInit2(&stream, GZIP_ONLY);

    for (*size = 0; status == Z_OK && *size <= RECORDING_MAX_BYTES;) {
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        if (out)
            memcpy(out + *size, chunk, sizeof chunk - stream.avail_out);
        *size += sizeof chunk - stream.avail_out;
        if (status == Z_STREAM_END && is_gzip(stream.next_in, stream.avail_in))
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END;
}

/* Measures first, so that a file past the limit takes no memory. */
static bool gunzip(struct arena *arena, const char *name, struct bytes *raw,
                   struct error *err)
{
    size_t size;

    if (!inflate_all(*raw, NULL, &size))
        return error_input(err, "%s: the gzip data is damaged or cut short",
                           name);
    if (size > RECORDING_MAX_BYTES)
        return error_input(err, "%s: unpacks to more than the limit of %d MiB",
                           name, RECORDING_MAX_BYTES >> 20);

    char *text = arena_alloc(arena, size + 1);

    inflate_all(*raw, text, &size);
    *raw = (struct bytes){text, size};
    return true;
}

static bool is_json(const struct source *source)
{
    size_t at = 0;

    while (at < source->size && strchr(" \t\r\n", source->text[at]))
        at++;
    return at < source->size &&
           (source->text[at] == '{' || source->text[at] == '/');
}

bool recording_parse(struct arena *arena, const char *name, struct bytes raw,
                     struct recording *recording, struct error *err)
{
    struct arena scratch = {0};
    struct source source;
    struct builder builder = {.arena = arena,
                              .scratch = &scratch,
                              .source = &source,
                              .err = err,
                              .recording = recording};

    *recording = (struct recording){0};

    bool ok =
        (!is_gzip(raw.data, raw.size) || gunzip(&scratch, name, &raw, err)) &&
        encoding_decode(&scratch, name, raw, &source, err) &&
        (is_json(&source) ? read_json_recording(&builder)
                          : read_table_recording(&builder)) &&
        builder_finish(&builder);

    arena_free(&scratch);
    return ok;
}

bool recording_read(struct arena *arena, const char *path,
                    struct recording *recording, struct error *err)
{
    struct arena scratch = {0};
    struct bytes raw;
    bool ok = file_read(&scratch, path, RECORDING_MAX_BYTES, &raw, err) &&
              recording_parse(arena, path, raw, recording, err);

    arena_free(&scratch);
    return ok;
}
