#include "base/amounts.h"

#include <math.h>
#include <stdio.h>

/* `units` name successive powers of 1000 and end in NULL. */
static struct amount scaled_text(double value, const char *const *units, bool whole_at_first)
{
	struct amount amount;
	size_t unit = 0;

	for (; fabs(value) >= 999.5 && units[unit + 1]; unit++)
		value /= 1000;
	int decimals = (fabs(value) < 99.95) + (fabs(value) < 9.995);
	if (whole_at_first && !unit && value == (int)value)
		decimals = 0;
	snprintf(amount.text, sizeof amount.text, fabs(value) < 1e9 ? "%.*f%s" : "%.*e%s", decimals,
		 value, units[unit]);
	return amount;
}

struct amount seconds_text(double seconds)
{
	if (fabs(seconds) < 0.5e-9)
		return (struct amount){ "0 s" };
	return scaled_text(seconds * 1e9, (const char *[]){ " ns", " us", " ms", " s", NULL },
			   false);
}

struct amount bytes_text(double bytes)
{
	return scaled_text(bytes, (const char *[]){ " B", " kB", " MB", " GB", " TB", " PB", NULL },
			   true);
}

struct amount count_text(double count)
{
	struct amount amount;

	if (!(count >= 999.5 && count < 999999.5))
		return scaled_text(
			count, (const char *[]){ "", " k", " M", " G", " T", " P", NULL }, true);
	int whole = (int)(count + 0.5); /* NOLINT(bugprone-incorrect-roundings): needs no libm */
	snprintf(amount.text, sizeof amount.text, "%d,%03d", whole / 1000, whole % 1000);
	return amount;
}

struct amount percent_text(double share)
{
	struct amount amount;
	double percent = 100 * share;

	/* What is almost all or almost nothing must not read as all or nothing. */
	if (percent > 0 && percent < 0.05)
		return (struct amount){ "<0.1 %" };
	if (percent > 99 && percent < 100 - 1e-7)
		snprintf(amount.text, sizeof amount.text, "%.1f %%",
			 (int)(percent * 10 + 1e-7) / 10.0);
	else
		snprintf(amount.text, sizeof amount.text, "%.*f %%", percent > 0 && percent < 0.95,
			 percent);
	return amount;
}

struct amount exact_count_text(double count)
{
	struct amount digits, amount = { "" };
	char *out = amount.text;

	if (!(fabs(count) < 1e20))
		return count_text(count);
	int left = snprintf(digits.text, sizeof digits.text, "%.0f", count);
	for (const char *digit = digits.text; left--; digit++) {
		*out++ = *digit;
		if (left && left % 3 == 0 && *digit != '-')
			*out++ = ',';
	}
	return amount;
}

struct amount real_text(double number)
{
	struct amount amount = { "" };

	if (fabs(number) >= 99.95)
		return exact_count_text(number);
	if (!isnan(number))
		snprintf(amount.text, sizeof amount.text, number != 0 ? "%#.3g" : "%g", number);
	return amount;
}
