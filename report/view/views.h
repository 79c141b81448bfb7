/* The forms of a report. */
#pragma once

#include "report/view/analysis.h"
#include "report/view/page.h"

struct view_options {
    size_t top;          /* rows of the table of candidates */
    size_t first, count; /* the problems that are shown in detail */
    const char *heat[2]; /* NULL: the parameters that matter most */
};

/* prose.c: for a terminal, or Markdown. */
void report_prose(struct page *page, const struct overview *overview,
                  const struct view_options *options);
/* details.c: its part on one problem. */
void report_details(struct page *page, const struct analysis *analysis,
                    const struct view_options *options);
/* data.c: `for_page` adds the candidates, for the HTML page's own use. */
void report_json(struct text *out, const struct overview *overview,
                 bool for_page);
/* html.c */
void report_html(struct arena *arena, struct text *out,
                 const struct overview *overview,
                 const struct view_options *options);

/* figures.c. What is not known is "-". */

/* A time with its unit, or the rate that it stands for. */
const char *show_time(struct arena *arena, const struct stage_result *stage,
                      double ms);
const char *show_cost(struct arena *arena, const struct analysis *analysis,
                      double cost);
const char *show_speedup(struct arena *arena, const struct finalist *finalist);
const char *show_interval(struct arena *arena, const struct finalist *finalist);
/* "time", "rate" or "objective". */
const char *cost_name(const struct analysis *analysis);
/* "winner", "baseline stays", "leads so far", ... */
const char *outcome_name(const struct problem_result *problem);
size_t count_failed(const size_t counts[STATUS_COUNT]);
