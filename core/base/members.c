#include "core/base/members.h"

#include <string.h>

/* Each gives the offset after what it skips, or the size of the source. */

static size_t skip_comment(const struct source *source, size_t at)
{
    if (at + 1 == source->size || !strchr("/*", source->text[at + 1]))
        return at + 1;

    const char *closer = source->text[at + 1] == '/' ? "\n" : "*/";
    const char *end = memmem(source->text + at + 2, source->size - at - 2,
                             closer, strlen(closer));

    return end ? (size_t)(end - source->text) + strlen(closer) : source->size;
}

static size_t skip_blank(const struct source *source, size_t at,
                         const char *also)
{
    while (at < source->size) {
        char c = source->text[at];

        if (c == '/')
            at = skip_comment(source, at);
        else if ((unsigned char)c <= ' ' || strchr(also, c))
            at++;
        else
            break;
    }
    return at;
}

static size_t skip_string(const struct source *source, size_t at)
{
    for (at++; at < source->size; at += source->text[at] == '\\' ? 2 : 1)
        if (source->text[at] == '"')
            return at + 1;
    return source->size;
}

static size_t skip_value(const struct source *source, size_t at, bool *is_torn)
{
    size_t start = at, depth = 0;

    *is_torn = false;
    while (at < source->size) {
        char c = source->text[at];
        bool closes = c == '}' || c == ']';

        if (!depth && at > start && (closes || c == ','))
            return at;
        if (closes && depth <= 1)
            return at + 1;
        depth += (c == '{' || c == '[') - closes;
        at = c == '"'   ? skip_string(source, at)
             : c == '/' ? skip_comment(source, at)
                        : at + 1;
    }
    *is_torn = true;
    return at;
}

struct members members_at(const struct source *source, size_t offset)
{
    size_t at = skip_blank(source, offset, "");

    if (at == source->size)
        return (struct members){.source = source, .at = at};
    return (struct members){
        .source = source, .at = at + 1, .has_keys = source->text[at] == '{'};
}

bool members_peek(struct members *members, struct member *member)
{
    const struct source *source = members->source;
    size_t at = skip_blank(source, members->at, ",");

    members->is_torn = at == source->size;
    if (members->is_torn || source->text[at] == (members->has_keys ? '}' : ']'))
        return false;
    *member = (struct member){.key = bytes_of("")};
    if (members->has_keys && source->text[at] == '"') {
        size_t end = skip_string(source, at);

        if (end > at + 2)
            member->key = (struct bytes){source->text + at + 1, end - at - 2};
        at = skip_blank(source, end, ":");
    }
    member->start = at;
    return true;
}

bool members_next(struct members *members, struct member *member)
{
    if (!members_peek(members, member))
        return false;
    members->at = member->end =
        skip_value(members->source, member->start, &member->is_torn);
    return true;
}

bool member_is(const struct member *member, const char *key)
{
    return member->key.size == strlen(key) &&
           memcmp(member->key.data, key, member->key.size) == 0;
}
