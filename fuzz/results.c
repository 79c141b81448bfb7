/* results.json, and every report of it. */
#include "fuzz/target.h"
#include "report/view/views.h"

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    struct view_options options = {.top = 5, .count = SIZE_MAX};
    struct text out = {.arena = arena};
    struct page page = {.arena = arena, .out = &out};
    struct results results, again;

    if (!results_parse(arena, "input", input, &results, err))
        return;
    results_print(&out, &results);
    REQUIRE(results_parse(arena, "printed", text_bytes(&out), &again, err));

    struct overview overview = overview_of(arena, &results);

    for (page.kind = PAGE_PLAIN; page.kind <= PAGE_MARKDOWN; page.kind++) {
        text_clear(&out);
        report_prose(&page, &overview, &options);
        REQUIRE(page.kind == PAGE_COLOR || !strchr(out.data, '\033'));
    }
    text_clear(&out);
    report_json(&out, &overview, true);
    REQUIRE(json_parse(arena, text_bytes(&out)));
}
