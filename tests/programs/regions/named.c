/* named SCENE: the region API, used well and badly. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <tarry/regions.h>

#include "regions/timing.h"

KEPT double work(double seconds)
{
	return spin(seconds);
}

KEPT void timer_start(const char *name)
{
	tarry_begin(name);
}

KEPT void timer_stop(const char *name)
{
	tarry_end(name);
}

KEPT void nested(void)
{
	tarry_region step = tarry_define("step");
	double brief = 0, helped = 0;

	for (int i = 0; i < 20; i++) {
		tarry_enter(step);
		{
			TARRY_SCOPE("brief");
			brief += work(100e-6);
		}
		timer_start("helped");
		helped += work(3e-3);
		timer_stop("helped");
		tarry_leave(step);
	}
	printf("brief %.9f\nhelped %.9f\n", brief, helped);
}

KEPT void phases(void)
{
	for (int i = 0; i < 3; i++) {
		tarry_phase("read");
		work(1e-3);
		tarry_phase("solve");
		work(1e-3);
	}
	tarry_phase(NULL);
}

KEPT void values(void)
{
	for (int i = 0; i < 6; i++) {
		tarry_begin("level");
		tarry_parameter_int("n", i % 2 - 1);
		tarry_parameter_text("kind", i < 2 ? "early" : "late");
		tarry_add_int("balance", -i);
		tarry_add_unsigned("cells", UINT64_C(1) << 40);
		tarry_add_double("time", 0.25);
		tarry_end("level");
	}
}

KEPT void pauses(void)
{
	double paused = 0;

	for (int i = 0; i < 10; i++) {
		if (i == 2)
			tarry_pause();
		if (i == 7)
			tarry_resume();
		tarry_begin("step");
		double seconds = work(5e-3);
		paused += tarry_is_recording() ? 0 : seconds;
		tarry_end("step");
	}
	printf("<paused> %.9f\n", paused);
}

static jmp_buf landing;

KEPT void jumper(void)
{
	tarry_begin("skipped");
	longjmp(landing, 1);
}

KEPT void misuse(void)
{
	for (volatile int i = 0; i < 5; i++) {
		tarry_end("stray");
		tarry_begin("outer");
		tarry_begin("forgotten");
		tarry_end("outer");
		tarry_begin("guard");
		if (!setjmp(landing))
			jumper();
		tarry_end("guard");
	}
	tarry_begin("last");
	work(1e-3);
	exit(0);
}

KEPT void recursive(int depth)
{
	tarry_begin("level");
	for (int i = 0; depth && i < 2; i++)
		if (i)
			recursive(depth - 1);
		else
			recursive(depth - 1 + i);
	tarry_end("level");
}

KEPT void recursion(void)
{
	recursive(14);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "nested", nested }, { "phases", phases }, { "values", values },
		       { "pauses", pauses }, { "misuse", misuse }, { "recursion", recursion } };

	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
		if (argc > 1 && strcmp(argv[1], scenes[i].name) == 0)
			scenes[i].play();
	return 0;
}
