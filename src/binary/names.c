#include "binary/names.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "base/memory.h"

enum {
	/* libiberty guards its stack by refusing symbols over 1 KiB, which templates often pass. */
	LONGEST_DEMANGLED = 12 << 10
};

/* In these lists a final star stands for any ending, and `enders` end the word. */
static bool is_listed(const char *word, const char *enders, const char *const *list, size_t count)
{
	size_t length = strcspn(word, enders);

	for (const char *const *known = list; known < list + count; known++) {
		size_t same = 0;
		while (same < length && (*known)[same] && (*known)[same] == word[same])
			same++;
		if ((*known)[same] == '*' || (!(*known)[same] && same == length))
			return true;
	}
	return false;
}

/* What compilers append, after a dot, to the name of a piece or a specialised copy. */
static const char *const clone_suffixes[] = {
	"cold",	   "part",	 "isra",    "constprop",     "lto_priv",  "localalias",
	"_omp_fn", "_omp_cpyfn", "_loopfn", "omp_outlined*", "simdclone", "clone",
	"llvm",	   "__uniq",	 "__part",  "specialized",   "argprom",	  "default",
	"arch_*",  "avx*",	 "sse*",    "fma*",
};

static bool is_clone_suffix(const char *suffix)
{
	return isdigit((unsigned char)*suffix) ||
	       is_listed(suffix, ".", clone_suffixes, COUNT_OF(clone_suffixes));
}

/* Other dots stay: Go, for one, has them in its names. */
static void cut_suffixes(char *symbol)
{
	symbol[strcspn(symbol, "@")] = 0;
	for (char *dot = symbol; *symbol && (dot = strchr(dot + 1, '.'));)
		if (is_clone_suffix(dot + 1)) {
			*dot = 0;
			return;
		}
}

/* "name[abi:cxx11]" is "name" in the source. */
static char *without_abi_tags(char *name)
{
	for (char *tag = name, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
	return name;
}

static const struct {
	const char *prefix, *separator, *suffix;
} fortran_schemes[] = {
	{ "__", "_MOD_", "" }, /* GNU */
	{ "_QM", "P", "" },    /* LLVM, whose identifiers are in lower case */
	{ "", "_mp_", "_" },   /* Intel */
};

static char *demangle_fortran(const char *symbol)
{
	for (size_t i = 0; i < COUNT_OF(fortran_schemes); i++) {
		if (!starts_with(symbol, fortran_schemes[i].prefix))
			continue;
		const char *module = symbol + strlen(fortran_schemes[i].prefix);
		const char *separator = strstr(module, fortran_schemes[i].separator);
		if (!separator || !islower((unsigned char)*module))
			continue;
		const char *procedure = separator + strlen(fortran_schemes[i].separator);
		int length = strlen(procedure) - strlen(fortran_schemes[i].suffix);
		if (length > 0 && strcmp(procedure + length, fortran_schemes[i].suffix) == 0)
			return text_format("%.*s::%.*s", (int)(separator - module), module, length,
					   procedure);
	}
	return NULL;
}

char *name_without_suffixes(const char *symbol)
{
	char *plain = text_copy(symbol);

	cut_suffixes(plain);
	return plain;
}

char *name_for_filters(const char *symbol, const char *shown)
{
	char *name =
		starts_with(symbol, "_Z") ? cplus_demangle(symbol, DMGL_PARAMS | DMGL_TYPES) : NULL;

	return name ?: text_copy(shown);
}

char *name_for_display(const char *symbol)
{
	scoped(free_pointer) char *plain = name_without_suffixes(symbol);

	if (starts_with(plain, "_Z") || starts_with(plain, "_R")) {
		int unlimited = strlen(plain) < LONGEST_DEMANGLED ? DMGL_NO_RECURSE_LIMIT : 0;
		char *name = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI | unlimited);
		if (name)
			return without_abi_tags(name);
	}
	char *name = demangle_fortran(plain);
	return name ? name : take(&plain);
}

bool name_is_cold_part(const char *symbol)
{
	const char *suffix = strstr(symbol, ".cold");

	return suffix && (!suffix[5] || suffix[5] == '.');
}

bool name_is_anonymous_openmp_body(const char *symbol)
{
	return starts_with(symbol, ".omp_outlined.") || starts_with(symbol, ".omp_task_entry.");
}

bool name_is_openmp_body_of_clang(const char *symbol)
{
	return strstr(symbol, ".omp_outlined") || name_is_anonymous_openmp_body(symbol);
}

bool name_is_openmp_body(const char *symbol)
{
	return strstr(symbol, "._omp_fn.") || name_is_openmp_body_of_clang(symbol);
}

static const char *const never_returning[] = {
	"abort",
	"exit",
	"_exit",
	"_Exit",
	"quick_exit",
	"pthread_exit",
	"thrd_exit",
	"err",
	"errx",
	"verr",
	"verrx",
	"longjmp",
	"_longjmp",
	"siglongjmp",
	"__longjmp_chk",
	"__assert_fail",
	"__assert_perror_fail",
	"__stack_chk_fail",
	"__chk_fail",
	"__fortify_fail",
	"__libc_start_main",
	"__pthread_unwind_next",
	"_Unwind_Resume",
	"__cxa_throw*",
	"__cxa_rethrow",
	"__cxa_bad_*",
	"__cxa_call_*",
	"__cxa_pure_virtual",
	"_ZSt9terminatev",
	"_ZSt17rethrow_exception*",
	"_ZSt21__glibcxx_assert_fail*",
	"_gfortran_stop_*",
	"_gfortran_error_stop_*",
	"_gfortran_runtime_error*",
	"_gfortran_os_error*",
	"_gfortran_abort",
	"_gfortran_exit_*",
};

bool name_never_returns(const char *symbol)
{
	if (starts_with(symbol, "_ZSt") &&
	    starts_with(symbol + 4 + strspn(symbol + 4, "0123456789"), "__throw_"))
		return true;
	return is_listed(symbol, "@", never_returning, COUNT_OF(never_returning));
}
