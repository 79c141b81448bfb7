/* Figures as text. */
#include "report/view/views.h"

#include <math.h>

static const char *show_number(struct arena *arena, double number)
{
    if (!isfinite(number))
        return "-";
    return arena_printf(
        arena, fabs(number) >= 1e3 && fabs(number) < 1e9 ? "%.0f" : "%.4g",
        number);
}

const char *show_time(struct arena *arena, const struct stage_result *stage,
                      double ms)
{
    struct text text = {.arena = arena};

    if (!isfinite(ms) || stage->is_rate)
        return show_number(arena, stage->is_rate ? 1e3 / ms : ms);
    text_duration(&text, ms);
    return text_string(&text);
}

const char *show_cost(struct arena *arena, const struct analysis *analysis,
                      double cost)
{
    return analysis->has_objective ? show_number(arena, cost)
                                   : show_time(arena, analysis->stage, cost);
}

const char *show_speedup(struct arena *arena, const struct finalist *finalist)
{
    return isfinite(finalist->speedup)
               ? arena_printf(arena, "%.2fx", finalist->speedup)
               : "-";
}

const char *show_interval(struct arena *arena, const struct finalist *finalist)
{
    if (!isfinite(finalist->low) || !isfinite(finalist->high))
        return "-";
    return arena_printf(arena, "%.2f to %.2f", finalist->low, finalist->high);
}

const char *cost_name(const struct analysis *analysis)
{
    if (analysis->has_objective)
        return "objective";
    return analysis->stage->is_rate ? "rate" : "time";
}

const char *outcome_name(const struct problem_result *problem)
{
    if (problem->skipped)
        return "skipped";
    if (!problem->has_best)
        return "no winner";
    if (!problem->raced)
        return "leads so far";
    return problem->best_is_baseline ? "baseline stays" : "winner";
}

size_t count_failed(const size_t counts[STATUS_COUNT])
{
    return counts[STATUS_COMPILE_FAILED] + counts[STATUS_RUN_FAILED] +
           counts[STATUS_TIMEOUT] + counts[STATUS_WRONG_RESULT];
}
