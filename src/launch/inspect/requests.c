#include "launch/inspect/requests.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "format/experiment.h"

enum {
	LOOKS_PER_SECOND = 1000, /* of a whole job */
	TRIES = 5
};

uint64_t requests_period_ns(uint32_t collector_count)
{
	uint64_t ns = collector_count * (NS_PER_SECOND / LOOKS_PER_SECOND);
	return MIN(MAX(ns, NS_PER_SECOND / 5), 10 * NS_PER_SECOND);
}

/* Opening the experiment makes an NFS client forget that it had no such entry. */
int requests_open(const char *experiment)
{
	scoped(descriptor_release) int parent =
		open(experiment, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int requests = parent < 0 ? -1
				  : openat(parent, EXPERIMENT_REQUESTS,
					   O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (requests < 0 || (fstat(requests, &status) == 0 && status.st_uid == geteuid() &&
			     !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return requests;
	close(requests);
	errno = EPERM;
	return -1;
}

struct error *requests_add(const char *experiment, const char *name)
{
	scoped(free_pointer) char *path = text_format("%s/" EXPERIMENT_REQUESTS, experiment);

	/* Another asker may remove the empty directory at any moment. */
	for (int try = 0; try < TRIES && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST); try++) {
		scoped(descriptor_release) int requests = requests_open(experiment);
		if (requests >= 0 && mkdirat(requests, name, S_IRWXU) == 0)
			return NULL;
		if (errno != ENOENT)
			break;
	}
	int failure = errno;
	struct error *err = error_errno("cannot ask the job through %s", path);
	errno = failure;
	return err;
}

void requests_remove(const char *experiment, const char *name)
{
	scoped(free_pointer) char *all = text_format("%s/" EXPERIMENT_REQUESTS, experiment);
	scoped(free_pointer) char *path = text_format("%s/%s", all, name);
	scoped(listing_release) DIR *listing = opendir(path);

	for (struct dirent *entry; listing && (entry = readdir(listing));)
		unlinkat(dirfd(listing), entry->d_name, 0);
	rmdir(path);
	rmdir(all);
}
