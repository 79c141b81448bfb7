#include "core/base/encoding.h"

#include <string.h>

struct wide_encoding {
    const char *name;
    size_t width;
    bool big_endian;
};

/* Widest first: UTF-32's little-endian mark starts as UTF-16's does. */
static const struct wide_encoding wide_encodings[] = {
    {"UTF-32", 4, false},
    {"UTF-32", 4, true},
    {"UTF-16", 2, false},
    {"UTF-16", 2, true},
};

static const struct {
    const char *magic, *cause;
} binary_formats[] = {
    {"PK\3\4", "a zip archive or a workbook; save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    {"\x1f\x8b", "compressed; unpack it with gunzip"},
};

/* Where Windows-1252 differs from Latin-1: 0x80 to 0x9f. */
static const uint16_t windows_1252[] = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
    0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd,
    0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
    0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
};

enum {
    BYTE_ORDER_MARK = 0xfeff,
    /* So that a huge mapped file is not paged in all at once. */
    MAX_BYTES_CHECKED = 16 << 20,
};

static bool has_prefix(struct bytes raw, const char *prefix)
{
    size_t size = strlen(prefix);

    return raw.size >= size && memcmp(raw.data, prefix, size) == 0;
}

static void add_code_point(struct text *out, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    text_char(out, (char)(leads[more] | code >> (6 * more)));
    while (more--)
        text_char(out, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

static uint32_t unit_at(const struct wide_encoding *wide, const char *at)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < wide->width; i++) {
        size_t byte = wide->big_endian ? i : wide->width - 1 - i;

        unit = unit << 8 | (unsigned char)at[byte];
    }
    return unit;
}

/* Without a mark, most of the first characters must be ASCII. */
static bool is_wide(const struct wide_encoding *wide, struct bytes raw)
{
    size_t units = raw.size / wide->width, ascii = 0;

    if (units && unit_at(wide, raw.data) == BYTE_ORDER_MARK)
        return true;
    if (units > 64)
        units = 64;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(wide, raw.data + i * wide->width);

        ascii += unit > 0 && unit < 0x80;
    }
    return ascii * 2 > units;
}

static bool decode_wide(const struct wide_encoding *wide, struct bytes raw,
                        struct text *out)
{
    if (raw.size % wide->width)
        return false;
    for (size_t at = 0; at < raw.size; at += wide->width) {
        uint32_t code = unit_at(wide, raw.data + at);

        if (wide->width == 2 && code >> 10 == 0x36 && at + 2 < raw.size) {
            uint32_t low = unit_at(wide, raw.data + (at += 2));

            if (low >> 10 != 0x37)
                return false;
            code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
        }
        if (code > 0x10ffff || code >> 11 == 0x1b)
            return false;
        add_code_point(out, code);
    }
    return true;
}

static void decode_windows(struct bytes raw, struct text *out)
{
    for (size_t i = 0; i < raw.size; i++) {
        unsigned char c = (unsigned char)raw.data[i];

        add_code_point(out, c >= 0x80 && c < 0xa0 ? windows_1252[c - 0x80] : c);
    }
}

static size_t checked_size(struct bytes raw)
{
    return raw.size < MAX_BYTES_CHECKED ? raw.size : MAX_BYTES_CHECKED;
}

static bool is_utf8(struct bytes raw)
{
    for (size_t at = 0, end = checked_size(raw); at < end;) {
        char window[sizeof(uint64_t) + 1] = "";
        size_t left = raw.size - at, length;
        uint64_t word;

        if (left >= sizeof word) {
            memcpy(&word, raw.data + at, sizeof word);
            if (!(word & 0x8080808080808080U)) {
                at += sizeof word;
                continue;
            }
        }
        memcpy(window, raw.data + at, left < sizeof word ? left : sizeof word);
        length = window[0] ? utf8_length(window) : 1;
        if (!length)
            return false;
        at += length;
    }
    return true;
}

static bool to_utf8(struct arena *arena, const char *name, struct bytes *raw,
                    struct error *err)
{
    struct text out = {.arena = arena};

    for (size_t i = 0; i < COUNT(wide_encodings); i++) {
        const struct wide_encoding *wide = &wide_encodings[i];

        if (!is_wide(wide, *raw))
            continue;
        if (!decode_wide(wide, *raw, &out))
            return error_input(err, "%s: its %s text is damaged or cut short",
                               name, wide->name);
        *raw = text_bytes(&out);
        return true;
    }
    if (is_utf8(*raw))
        return true;
    if (has_prefix(*raw, "\xef\xbb\xbf"))
        return error_input(err, "%s: its UTF-8 text is damaged", name);
    decode_windows(*raw, &out);
    *raw = text_bytes(&out);
    return true;
}

bool encoding_decode(struct arena *arena, const char *name, struct bytes raw,
                     struct source *source, struct error *err)
{
    const char *nul;

    if (!raw.size)
        raw.data = "";
    for (size_t i = 0; i < COUNT(binary_formats); i++)
        if (has_prefix(raw, binary_formats[i].magic))
            return error_input(err, "%s: this file is %s", name,
                               binary_formats[i].cause);
    if (!to_utf8(arena, name, &raw, err))
        return false;
    while (has_prefix(raw, "\xef\xbb\xbf"))
        raw = (struct bytes){raw.data + 3, raw.size - 3};
    nul = memchr(raw.data, '\0', checked_size(raw));
    if (nul)
        return error_input(err, "%s: this is no text file: byte %zu is a NUL",
                           name, (size_t)(nul - raw.data));
    *source = (struct source){name, raw.data, raw.size};
    return true;
}
