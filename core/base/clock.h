/* Clocks. */
#pragma once

/* Never goes back, and is the same for every process on this machine. */
double clock_ms(void);
/* Seconds since 1970. */
double clock_date_s(void);
void sleep_ms(double ms);
