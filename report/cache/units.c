#include "report/cache/units.h"

#include "report/plural.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *names[4];
    double worth;
};

static const struct unit sizes[] = {
    {{"", "B", "bytes"}, 1},      {{"K", "KB", "KiB"}, 0x1p10},
    {{"M", "MB", "MiB"}, 0x1p20}, {{"G", "GB", "GiB"}, 0x1p30},
    {{"T", "TB", "TiB"}, 0x1p40}, {{NULL}, 0},
};

static const struct unit ages[] = {
    {{"s", "sec", "second", "seconds"}, 1},
    {{"m", "min", "minute", "minutes"}, 60},
    {{"h", "hour", "hours"}, 3600},
    {{"d", "day", "days"}, 86400},
    {{"w", "week", "weeks"}, 7 * 86400},
    {{NULL}, 0},
};

static bool parse(const char *text, const struct unit *unit, double *amount)
{
    char *end;
    double number = strtod(text, &end);

    if (end == text || !isfinite(number) || number < 0)
        return false;
    end += strspn(end, " ");
    for (; unit->worth; unit++) {
        *amount = number * unit->worth;
        for (size_t i = 0; i < COUNT(unit->names) && unit->names[i]; i++)
            if (strcasecmp(end, unit->names[i]) == 0)
                return true;
    }
    return number == 0 && !*end;
}

bool size_parse(const char *option, const char *text, double *bytes,
                struct error *err)
{
    return !text || parse(text, sizes, bytes) ||
           error_input(err, "%s takes a size such as 500M or 2G, not '%s'",
                       option, text);
}

bool age_parse(const char *option, const char *text, double *seconds,
               struct error *err)
{
    /* "6M" is as likely to mean months as minutes. */
    return !text || (!ends_with(text, "M") && parse(text, ages, seconds)) ||
           error_input(err, "%s takes an age such as 30d or 12h, not '%s'",
                       option, text);
}

const char *size_text(struct arena *arena, uint64_t bytes)
{
    const struct unit *unit = sizes;

    while (unit[1].worth && (double)bytes >= unit[1].worth)
        unit++;
    if (unit == sizes)
        return count_text(arena, bytes, "byte");
    return arena_printf(arena, "%.1f %s", (double)bytes / unit->worth,
                        unit->names[2]);
}
