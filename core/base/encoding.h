/* Text files in the encodings that editors and spreadsheets save. */
#pragma once

#include "core/base/error.h"

/* Gives `raw` as UTF-8 without a byte-order mark. Reads UTF-8, UTF-16 and
 * UTF-32 in either byte order, and takes anything else for Windows-1252. Clean
 * UTF-8 is not copied; a NUL follows the text if one followed `raw`. Fails on a
 * file that is no text. The first 16 MiB decide. */
bool encoding_decode(struct arena *arena, const char *name, struct bytes raw,
                     struct source *source, struct error *err);
