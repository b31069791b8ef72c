#include "host/perfsuite_writer.h"

#include <string.h>
#include <time.h>

#include "base/printable.h"

void xml_put(FILE *stream, const char *before, const char *text, const char *after)
{
	scoped(vector_release) text_buffer printable = { 0 };

	buffer_add_printable(&printable, text);
	fputs(before, stream);
	for (const char *at = buffer_text(&printable); *at; at++)
		if (strchr("<>&\"", *at))
			fprintf(stream, "&#%d;", *at);
		else
			fputc(*at, stream);
	fputs(after, stream);
}

/* Not by %f: the program that links the counting library may have a locale with commas. */
static void put_real(FILE *stream, const char *before, double number, const char *after)
{
	unsigned long long millionths = (unsigned long long)(MIN(MAX(number, 0), 1e12) * 1e6 + 0.5);
	fprintf(stream, "%s%llu.%06llu%s", before, millionths / 1000000, millionths % 1000000,
		after);
}

void perfsuite_write_execution(FILE *stream, const struct perfsuite_execution *execution)
{
	time_t start = (time_t)(execution->start_unix_ns / NS_PER_SECOND);
	char date[64];

	fputs("  <executioninfo>\n", stream);
	if (start && ctime_r(&start, date))
		fprintf(stream, "    <date>%.*s</date>\n", (int)strcspn(date, "\n"), date);
	xml_put(stream, "    <hostname>", execution->host, "</hostname>\n");
	fprintf(stream, "    <pid>%u</pid>\n    <thread>%u</thread>\n", execution->pid,
		execution->thread);
	xml_put(stream, "    <command>", execution->command, "</command>\n");
	if (execution->annotation)
		xml_put(stream, "    <annotation>", execution->annotation, "</annotation>\n");
	if (execution->clock_mhz > 0)
		fprintf(stream, "    <wallclock units=\"ticks\">%.0f</wallclock>\n",
			execution->wall_seconds * execution->clock_mhz * 1e6);
	else
		put_real(stream, "    <wallclock units=\"seconds\">", execution->wall_seconds,
			 "</wallclock>\n");
	put_real(stream, "    <cputime units=\"seconds\">\n      <usertime>",
		 execution->user_seconds, "</usertime>\n");
	put_real(stream, "      <systemtime>", execution->system_seconds,
		 "</systemtime>\n    </cputime>\n");
	if (execution->clock_mhz > 0)
		put_real(stream, "    <machineinfo><cpuinfo><clockspeed units=\"MHz\">",
			 execution->clock_mhz, "</clockspeed></cpuinfo></machineinfo>\n");
	fputs("  </executioninfo>\n", stream);
}

void perfsuite_write_counts(FILE *stream, const struct perfsuite_execution *execution,
			    const struct perfsuite_count *counts, size_t count)
{
	bool multiplexed = false;

	for (size_t i = 0; i < count; i++)
		multiplexed |= counts[i].coverage > 0 && counts[i].coverage < 1;
	fputs("<hwpcreport version=\"1.0\" generator=\"tarry\" mode=\"count\">\n", stream);
	perfsuite_write_execution(stream, execution);
	fprintf(stream, "  <hwpceventdata class=\"PAPI\" multiplexed=\"%s\">\n",
		multiplexed ? "yes" : "no");
	for (const struct perfsuite_count *event = counts; event < counts + count; event++) {
		if (event->coverage <= 0)
			continue;
		xml_put(stream, "    <hwpcevent name=\"", event->name,
			strncasecmp(event->name, "PAPI_", strlen("PAPI_")) == 0
				? "\" type=\"preset\""
				: "\" type=\"native\"");
		if (event->coverage < 1)
			put_real(stream, " coverage=\"", event->coverage, "\"");
		fprintf(stream, ">%.0f</hwpcevent>\n", event->count);
	}
	fputs("  </hwpceventdata>\n</hwpcreport>\n", stream);
}
