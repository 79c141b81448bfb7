#pragma once

#include "report/status/progress.h"
#include "report/view/page.h"

/* Shows at most `most` problems, from around the first that has work left. */
void progress_print(struct page *page, const struct progress *progress,
                    size_t most);
/* The gist, for a log. */
void progress_print_line(struct page *page, const struct progress *progress);
void progress_print_json(struct json_writer *json,
                         const struct progress *progress);
