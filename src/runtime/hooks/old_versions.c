/*
 * Old binaries, and libraries linked without versions, are bound to the first version of these
 * functions, which works differently. They get that one, unmeasured. See versions.map.
 */
#include "runtime/core/hook.h"

#ifdef __x86_64__
#define OLD_VERSION(name)                                                        \
	__asm__(".symver old_" #name ", " #name "@GLIBC_2.2.5");                 \
	EXPORTED long old_##name(long a, long b, long c, long d, long e, long f) \
	{                                                                        \
		static long (*_Atomic real)(long, long, long, long, long, long); \
		if (!real)                                                       \
			real = dlvsym(RTLD_NEXT, #name, "GLIBC_2.2.5");          \
		return real(a, b, c, d, e, f);                                   \
	}

OLD_VERSION(pthread_cond_wait)
OLD_VERSION(pthread_cond_timedwait)
OLD_VERSION(pthread_cond_signal)
OLD_VERSION(pthread_cond_broadcast)
OLD_VERSION(posix_spawn)
OLD_VERSION(posix_spawnp)
#endif
