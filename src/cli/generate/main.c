/* write-share DIR: writes the manual pages and the shell's completion below DIR. */
#include "base/memory.h"
#include "cli/generate/generate.h"
#include "cli/verb_list.h"

static struct error *finish_file(void)
{
	return fflush(stdout) || ferror(stdout) ? error_errno("cannot write a file") : NULL;
}

static struct error *begin_file(char *allocated_path)
{
	scoped(free_pointer) char *path = allocated_path;

	TRY(finish_file());
	return freopen(path, "w", stdout) ? NULL : error_errno("cannot create %s", path);
}

static struct error *write_all(const char *share)
{
	TRY(begin_file(text_format("%s/bash-completion/completions/tarry", share)));
	put_bash_completion();
	TRY(begin_file(text_format("%s/man/man1/tarry.1", share)));
	put_manual_overview();
	for (size_t i = 0; i < COUNT_OF(verb_list); i++) {
		if (!verb_list[i].verb)
			continue;
		TRY(begin_file(text_format("%s/man/man1/tarry-%s.1", share, verb_list[i].name)));
		put_manual_page(verb_list[i].verb, verb_list[i].summary);
	}
	return finish_file();
}

int main(int argc, char **argv)
{
	struct error *err = argc == 2 ? write_all(argv[1]) : error_new("usage: write-share DIR");

	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}
