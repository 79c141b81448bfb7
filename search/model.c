#include "search/picker.h"

bool pick_model(struct picker *picker, struct error *err)
{
    return pick_genetic(picker, err);
}
