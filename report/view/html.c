/* The report as one file: a skeleton, the style, the scripts and the data. */
#include "core/base/assets.h"
#include "report/view/views.h"

#include <string.h>

/* JSON has `<` only in strings, where an escape means the same. Without it, no
 * text can end the script element. */
static void add_data(struct arena *arena, struct text *out,
                     const struct overview *overview)
{
    struct text json = {.arena = arena};

    report_json(&json, overview, true);
    for (const char *at = json.data; *at;) {
        size_t length = strcspn(at, "<>&");

        text_append(out, at, length);
        at += length;
        if (*at)
            text_printf(out, "\\u%04x", *at++);
    }
}

static void add_prose(struct arena *arena, struct text *out,
                      const struct overview *overview,
                      const struct view_options *options)
{
    struct text prose = {.arena = arena};
    struct page page = {.arena = arena, .out = &prose, .kind = PAGE_PLAIN};

    report_prose(&page, overview, options);
    text_html(out, text_string(&prose));
}

static void add_title(struct arena *arena, struct text *out, const char *name)
{
    struct text title = {.arena = arena};

    text_printable(&title, name ? name : "", false);
    text_html(out, text_string(&title));
}

/* In the skeleton, @NAME@ stands for one of the parts above, or for a file. */
void report_html(struct arena *arena, struct text *out,
                 const struct overview *overview,
                 const struct view_options *options)
{
    char *rest =
        arena_strdup(arena, asset("report/assets/page/page.html").data);

    for (text_add(out, strsep(&rest, "@")); rest;
         text_add(out, rest ? strsep(&rest, "@") : "")) {
        const char *name = strsep(&rest, "@");

        if (strcmp(name, "title") == 0)
            add_title(arena, out, overview->results->name);
        else if (strcmp(name, "data") == 0)
            add_data(arena, out, overview);
        else if (strcmp(name, "prose") == 0)
            add_prose(arena, out, overview, options);
        else
            text_add(
                out,
                asset(arena_printf(arena, "report/assets/page/%s", name)).data);
    }
}
