/* Completion for bash. Where it offers nothing, bash offers file names. */
#include "cli/generate/generate.h"
#include "cli/verb_list.h"

/* The tables before it give `_tarry_options VERB` and `_tarry_values VERB OPTION`. */
static const char walk[] =
	"_tarry() {\n"
	"\tlocal current=${COMP_WORDS[COMP_CWORD]} verb=${COMP_WORDS[1]}\n"
	"\tlocal words= word= valued= starts_command= i\n"
	"\tCOMPREPLY=()\n"
	"\tfor ((i = 2; i < COMP_CWORD; i++)); do\n"
	"\t\tword=${COMP_WORDS[i]}\n"
	"\t\tif [[ $valued ]]; then\n"
	"\t\t\t[[ $word = = ]] || valued=\n"
	"\t\telif _tarry_values \"$verb\" \"$word\"; then\n"
	"\t\t\tvalued=yes\n"
	"\t\telif _tarry_options \"$verb\"; [[ $word = -- || $word != -* && $starts_command ]]; "
	"then\n"
	"\t\t\treturn 0\n"
	"\t\tfi\n"
	"\tdone\n"
	"\t[[ $valued && $current = = ]] && current=\n"
	"\tif ((COMP_CWORD == 1)); then\n"
	"\t\t_tarry_options ''\n"
	"\telif [[ ! $valued ]]; then\n"
	"\t\t_tarry_options \"$verb\"\n"
	"\t\t[[ $current = -* ]] || words=\n"
	"\t\tif [[ $starts_command && $current && $current != -* && $current != */* ]]; then\n"
	"\t\t\twords=$(compgen -c -- \"$current\" | grep -x '[[:alnum:]_.+-]*')\n"
	"\t\tfi\n"
	"\tfi\n"
	"\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
	"}\n\n"
	"complete -o default -F _tarry tarry\n";

static void put_options(const struct verb *verb)
{
	printf("\t%s) starts_command=%s words='", verb->name,
	       verb->operands_end_options ? "yes" : "");
	for (size_t i = 0; i <= verb->option_count; i++)
		if (verb_option(verb, i)->help)
			printf(" --%s", verb_option(verb, i)->name);
	puts("' ;;");
}

static void put_values(const struct verb *verb)
{
	for (const struct option_row *row = verb->options; row < verb->options + verb->option_count;
	     row++) {
		if (!row->argument || !row->help)
			continue;
		printf("\t'%s --%s'", verb->name, row->name);
		if (row->letter)
			printf(" | '%s -%c'", verb->name, row->letter);
		fputs(") words='", stdout);
		for (size_t i = 0; row->choice && row->choice(i); i++)
			printf(" %s", row->choice(i));
		puts("' ;;");
	}
}

static void for_each_verb(void (*put)(const struct verb *))
{
	for (size_t i = 0; i < COUNT_OF(verb_list); i++)
		if (verb_list[i].verb)
			put(verb_list[i].verb);
}

static void put_name(const struct verb *verb)
{
	printf(" %s", verb->name);
}

void put_bash_completion(void)
{
	puts("# Completion for tarry. The build writes it from the tables of options.\n\n"
	     "_tarry_options() {\n\tcase $1 in");
	for_each_verb(put_options);
	fputs("\t*) words='--help --version", stdout);
	for_each_verb(put_name);
	puts("' ;;\n\tesac\n}\n\n_tarry_values() {\n\tcase \"$1 $2\" in");
	for_each_verb(put_values);
	puts("\t*) return 1 ;;\n\tesac\n}\n");
	fputs(walk, stdout);
}
