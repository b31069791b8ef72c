/* The names of Java's frames, from their methods' records. */
#include "check.h"
#include "format/method_frames.h"
#include "recording.h"

#define NAME(text) text, sizeof text

static const char *sampled_in(struct recording *r, struct imported *in, const char *name,
			      size_t size)
{
	record_file(r, "a", 1000);
	record_process(r, 1, 0, "java", FIELDS(100));
	record_bytes(r, RECORD_METHOD, FIELDS(7), name, size);
	record_sample(r, 10, record_code(r, 0, 0, frame_of_method(JAVA_METHODS, 7, 42)), 1);
	imported_open(in, recording_finish(r), NULL);
	return imported_events(in, 0);
}

TEST(a_method_has_its_package_parameters_file_and_line)
{
	FIXTURE;
	assert_string_equal(
		sampled_in(r, &in,
			   NAME("a/b/Grid$Cell\0step\0(I[[DLjava/util/List;[LTop;Z)V\0Grid.java")),
		"10 sample a.b.Grid$Cell.step(int, double[][], List, Top[], boolean) cpu 1000\n");

	const struct tree *tree = &in.result.tree;
	size_t lines = 0;
	vector_each(frame, &tree->frames)
		if (frame->kind == FRAME_LINE) {
			assert_string_equal(tree_text(tree, frame->name), "Grid.java:42");
			assert_string_equal(tree_text(tree, frame->file), "a/b/Grid.java");
			lines++;
		}
	assert_int_equal(lines, 1);
}

TEST(odd_and_damaged_names_still_give_a_frame)
{
	static const struct {
		const char *name;
		size_t size;
		const char *frame;
	} cases[] = {
		{ NAME("Main$$Lambda$3+0x0000000801000a00\0run\0()V\0"), "Main$$Lambda$3.run()" },
		{ NAME("A\0f\0([\0"), "A.f(?[])" },
		{ NAME("A\0f\0(L\0"), "A.f()" },
		{ NAME("A\0f\0(Lcut/Off\0"), "A.f(Off)" },
		{ NAME("A\0f"), "<Java method>" },
		{ "A\0f\0()V\0A.java", 10, "<Java method>" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		FIXTURE;
		scoped(free_pointer) char *expected =
			text_format("10 sample %s cpu 1000\n", cases[i].frame);
		assert_string_equal(sampled_in(r, &in, cases[i].name, cases[i].size), expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_method_has_its_package_parameters_file_and_line),
		cmocka_unit_test(odd_and_damaged_names_still_give_a_frame),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
