/* The scanner of specs, and encodings. What it reads must print as JSON that it
 * reads the same. */
#include "core/base/document.h"
#include "fuzz/target.h"

static struct bytes printed(struct arena *arena, const struct document *doc)
{
    struct text out = {.arena = arena};

    json_node(&(struct json_writer){.out = &out}, NULL, doc->root);
    return text_bytes(&out);
}

static void check_places(const struct document *doc, const cJSON *node)
{
    REQUIRE(document_offset(doc, node) <= doc->source.size);
    for (const cJSON *child = node->child; child; child = child->next)
        check_places(doc, child);
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    struct document doc, again;

    if (!document_parse(arena, "input", input, &doc, err)) {
        REQUIRE(err->status == EXIT_BAD_INPUT && strstr(err->text, "input"));
        return;
    }
    check_places(&doc, doc.root);

    struct bytes clean = printed(arena, &doc);

    REQUIRE(document_parse(arena, "clean", clean, &again, err));
    REQUIRE(strcmp(printed(arena, &again).data, clean.data) == 0);
}
