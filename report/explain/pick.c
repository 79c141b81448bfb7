#include "report/explain/pick.h"

#include <string.h>

struct picker {
    struct arena *arena;
    const struct question *question;
    struct error *err;
};

/* The text after "NAME=" in the last word that has it, or NULL. */
static const char *typed_for(const struct question *question, const char *name)
{
    size_t size = strlen(name);

    for (size_t i = question->values.count; i-- > 0;) {
        const char *word = question->values.items[i];

        if (starts_with(word, name) && word[size] == '=')
            return word + size + 1;
    }
    return NULL;
}

static bool fits(const struct picker *picker, const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const char *typed = typed_for(picker->question, bindings->names[i]);
        struct value value = bindings->values[i];

        if (typed &&
            (value.kind != VALUE_STRING || strcmp(value.string, typed) != 0) &&
            value_compare(value, value_from_text(picker->arena, typed)) != 0)
            return false;
    }
    return true;
}

static void add_names(struct arena *arena, struct strings *known,
                      const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++)
        if (!strings_contain(known, bindings->names[i]))
            strings_add(arena, known, bindings->names[i]);
}

static struct strings names_of(struct arena *arena, const struct job *job)
{
    struct bindings parameters = job_bindings(job, NULL);
    struct strings known = {0};

    add_names(arena, &known, &parameters);
    add_names(arena, &known, job->problem);
    return known;
}

static const char *name_of(struct arena *arena, const char *word)
{
    return arena_copy(arena, word, strcspn(word, "="));
}

static bool check_words(const struct picker *picker,
                        const struct survey *survey)
{
    const struct strings *words = &picker->question->values;
    struct strings known = {0};

    for (size_t j = 0; j < survey->njobs; j++) {
        struct strings names = names_of(picker->arena, survey->jobs[j].job);

        add_names(picker->arena, &known,
                  &(struct bindings){names.count, names.items, NULL});
    }
    for (size_t i = 0; i < words->count; i++) {
        const char *name = name_of(picker->arena, words->items[i]);
        const char *near = nearest_word(name, known.items, known.count);

        if (!strchr(words->items[i], '='))
            return error_input(picker->err, "expected NAME=VALUE, not '%s'",
                               words->items[i]);
        if (strings_contain(&known, name))
            continue;
        (void)error_input(picker->err,
                          "'%s' is no parameter, and no value of a problem",
                          name);
        if (near)
            error_note(picker->err, "did you mean '%s'?", near);
        return false;
    }
    return true;
}

static bool job_fits(const struct picker *picker, const struct job *job)
{
    const struct question *question = picker->question;
    struct strings known = names_of(picker->arena, job);

    for (size_t i = 0; i < question->values.count; i++)
        if (!strings_contain(&known,
                             name_of(picker->arena, question->values.items[i])))
            return false;
    return fits(picker, job->problem) &&
           (!question->stage ||
            (job->stage->name && !strcmp(job->stage->name, question->stage)));
}

/* The race's winner, else the screen's leader. */
static const struct candidate *find_best(const struct course *course)
{
    const struct candidate *best = &course->baseline.candidate;

    if (!course_has_baseline(course))
        return NULL;
    if (course->raced) {
        for (size_t i = 0; course->race.beaten && i < course->nentrants; i++)
            if (key_equal(course->entrants[i]->key, course->race.entries->key))
                return course->entrants[i];
        return best;
    }
    for (size_t i = 0; i < course->ncandidates; i++)
        if (course->candidates[i].cost < best->cost)
            best = &course->candidates[i];
    return best;
}

static bool candidate_fits(const struct picker *picker, const struct job *job,
                           const struct candidate *candidate)
{
    if (!candidate || !candidate->config)
        return false;

    struct bindings config = job_bindings(job, candidate->config);
    return fits(picker, &config);
}

static bool ambiguous(const struct picker *picker, const struct job *job,
                      const struct value *one, const struct value *other)
{
    struct bindings a = job_bindings(job, one), b = job_bindings(job, other);

    return error_input(picker->err,
                       "several candidates fit, such as '%s' and '%s'; name "
                       "more parameters",
                       bindings_describe(picker->arena, &a),
                       bindings_describe(picker->arena, &b));
}

/* `*found` is NULL if none fits. */
static bool find_candidate(const struct picker *picker,
                           const struct surveyed *surveyed,
                           const struct candidate **found)
{
    const struct course *course = &surveyed->course;
    const struct question *question = picker->question;
    bool by_role = question->best || question->baseline;

    *found = NULL;
    for (size_t i = 0; !by_role && i < course->ncandidates; i++) {
        const struct candidate *candidate = &course->candidates[i];

        if (!candidate_fits(picker, surveyed->job, candidate))
            continue;
        if (*found)
            return ambiguous(picker, surveyed->job, (*found)->config,
                             candidate->config);
        *found = candidate;
    }

    const struct candidate *other =
        question->best ? find_best(course) : &course->baseline.candidate;
    if (!*found && candidate_fits(picker, surveyed->job, other))
        *found = other;
    return true;
}

bool pick_candidates(const struct survey *survey,
                     const struct question *question, struct pick **picks,
                     size_t *count, struct error *err)
{
    struct picker picker = {survey->run.arena, question, err};

    *picks = NULL;
    *count = 0;
    if (!check_words(&picker, survey))
        return false;
    for (size_t i = 0; i < survey->njobs; i++) {
        struct pick pick = {&survey->jobs[i], NULL};

        if (job_fits(&picker, pick.surveyed->job) &&
            !find_candidate(&picker, pick.surveyed, &pick.candidate))
            return false;
        if (pick.candidate)
            PUSH(picker.arena, *picks, *count) = pick;
    }
    return *count > 0 ||
           error_input(err, "no candidate of this run fits; `ctuner try` runs "
                            "any configuration");
}
