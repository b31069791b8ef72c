#include "launch/place.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/process_status.h"
#include "base/system_file.h"
#include "base/text.h"
#include "format/launchers.h"

enum {
	LINGER_US = 300 * 1000
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return text ? hash_bytes(hash, text, strlen(text)) : hash;
}

static uint32_t variable_number(const char *name)
{
	const char *value = name ? getenv(name) : NULL;
	return value ? strtoul(value, NULL, 10) : 0;
}

static uint64_t stat_field(pid_t pid, int number)
{
	struct process_status status;

	process_status_read(&status, pid);
	return status.field[number];
}

/* In a list of terminated words, the first that starts with `prefix`. */
static const char *find_word(const byte_vector *words, const char *prefix)
{
	for (const char *word = words->items; word < words->items + words->count;
	     word += strlen(word) + 1)
		if (starts_with(word, prefix))
			return word;
	return NULL;
}

/* The nearest ancestor that was not itself given a rank: there may be wrapper scripts between. */
static pid_t find_launcher_process(const struct launcher *launcher)
{
	scoped(free_pointer) char *prefix = text_format("%s=", launcher->rank);
	pid_t pid = getppid();

	for (; pid > 1; pid = (pid_t)stat_field(pid, STATUS_PARENT)) {
		scoped(vector_release) byte_vector environment =
			system_file_read("/proc/%d/environ", pid);
		if (!find_word(&environment, prefix))
			break;
	}
	return pid;
}

/* Hydra sets no job id, but its proxies on all machines are told the same port to report to. */
static uint64_t identity_of_process(pid_t pid)
{
	scoped(vector_release) byte_vector arguments = system_file_read("/proc/%d/cmdline", pid);
	const char *option = find_word(&arguments, "--control-port");

	if (option && option + strlen(option) + 1 < arguments.items + arguments.count)
		return hash_text(0, option + strlen(option) + 1);
	return hash_mix(hash_mix(0, pid), stat_field(pid, STATUS_START_TICKS));
}

static uint64_t identity_of_launch(const struct launcher *launcher)
{
	uint64_t identity = hash_text(0, getenv("I_MPI_HYDRA_UUID"));

	for (size_t i = 0; i < COUNT_OF(launcher->identity) && launcher->identity[i]; i++)
		identity = hash_text(identity, getenv(launcher->identity[i]));
	return identity ? identity : identity_of_process(find_launcher_process(launcher));
}

struct place place_find(void)
{
	const struct launcher *launcher = launcher_detect(getenv);

	if (!launcher)
		return (struct place){ .launch = hash_mix(hash_mix(0, getpid()),
							  clock_ns(CLOCK_REALTIME)),
				       .size = 1 };
	uint32_t size = variable_number(launcher->size);
	return (struct place){ hash_mix(identity_of_launch(launcher), size),
			       variable_number(launcher->rank), size, true };
}

char *place_batch_job(void)
{
	static const struct {
		const char *name, *variable;
	} systems[] = { { "Flux", "FLUX_JOB_ID" },
			{ "Slurm", "SLURM_JOB_ID" },
			{ "PBS", "PBS_JOBID" },
			{ "LSF", "LSB_JOBID" } };

	for (size_t i = 0; i < COUNT_OF(systems); i++) {
		const char *id = getenv(systems[i].variable);
		if (id)
			return text_format("%s %s", systems[i].name, id);
	}
	return text_copy("");
}

/* An abstract socket's name is a lock that needs no file and ends with its process. */
bool place_is_first_to(const struct place *place, const char *deed)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tarry-%llx",
		 (unsigned long long)hash_text(place->launch, deed));
	return lock < 0 || bind(lock, (struct sockaddr *)&name, sizeof name) == 0 ||
	       errno != EADDRINUSE;
}

void place_say_once(const struct place *place, struct error *err)
{
	if (place->size == 1 || place_is_first_to(place, error_message(err)))
		say("%s", error_message(err));
	error_free(err);
}

int place_fail(const struct place *place, struct error *err, int status)
{
	place_say_once(place, err);
	/* Stay, so that late ranks find the lock held, and the launcher does not end them first. */
	if (place->size != 1)
		usleep(LINGER_US);
	return status;
}
