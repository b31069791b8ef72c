/* Sees to it that all instrumented code binds to tarry's hooks, or says that it does not. */
#include <link.h>
#include <string.h>

#include "runtime/core/absent.h"
#include "runtime/core/process.h"
#include "runtime/core/scope.h"
#include "runtime/core/threads.h"
#include "runtime/signal/paths.h"

__attribute__((constructor)) static void take_over_hooks(void)
{
	static const char enter_hook[] = "__cyg_profile_func_enter";
	Dl_info found;
	const Elf64_Sym *symbol = NULL;

	if (!process_start())
		return;
	absent_withdraw_from_libc(enter_hook);
	absent_withdraw_from_libc("__cyg_profile_func_exit");

	/* A program that only takes the hook's address has an entry in its PLT stand for it. */
	void *hook = scope_find(RTLD_DEFAULT, enter_hook);
	if (!is_own_code((uintptr_t)hook) &&
	    dladdr1(hook, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	    symbol->st_shndx != SHN_UNDEF)
		thread_note("%s defines %s itself, so tarry saw no instrumented functions or named "
			    "regions.",
			    basename(found.dli_fname), enter_hook);
}
