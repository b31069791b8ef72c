/* Expands EACH(name) for every function of functions.def, and then forgets that macro. */
#ifdef EACH
#define OWN EACH
#define FORK EACH
#define FORK_ONLY EACH
#define WAIT(name, ...) EACH(name)
#define ACQUIRE WAIT
#define RELEASE WAIT
#define LOCK_ROUTINES(set, unset, frame) EACH(set) EACH(unset)
#include "runtime/omp/functions.def"
#undef OWN
#undef FORK
#undef FORK_ONLY
#undef WAIT
#undef ACQUIRE
#undef RELEASE
#undef LOCK_ROUTINES
#undef EACH
#endif
