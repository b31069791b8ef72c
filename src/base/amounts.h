/* Numbers as people read them: three digits and a unit. */
#pragma once

#include "base/macros.h"

/* Returned by value, so that `seconds_text(x).text` needs no buffer. */
struct amount {
	char text[32];
};

struct amount seconds_text(double seconds);   /* "1.25 s", "380 ms" */
struct amount bytes_text(double bytes);	      /* "58.2 MB" */
struct amount count_text(double count);	      /* "1,438", "12.3 M" */
struct amount percent_text(double share);     /* "43 %", "0.4 %", "99.9 %" */
struct amount exact_count_text(double count); /* "12,345,678" */
struct amount real_text(double number);	      /* "0.0123", "1.50", "12,345"; "" for NAN */
