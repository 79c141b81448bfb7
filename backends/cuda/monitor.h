/* What NVML knows of a card that could disturb a timing. */
#pragma once

#include "core/base/text.h"

/* Adds nothing where NVML is missing or does not know the card. */
void monitor_check(struct arena *arena, const char *uuid,
                   struct strings *warnings);
void monitor_close(void);
