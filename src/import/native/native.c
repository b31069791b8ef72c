#include "import/native/native.h"

#include <errno.h>
#include <unistd.h>

#include "import/native/counters.h"
#include "import/native/devices/devices.h"
#include "import/native/events/off_cpu.h"
#include "import/native/regions.h"

const struct kept_record *thread_find(const struct thread *thread, enum record_kind kind)
{
	vector_each(record, &thread->kept)
		if (record->kind == kind)
			return record;
	return NULL;
}

string_id collector_setting(struct tree *tree, const struct collector *collector, const char *name)
{
	const struct kept_record *record = thread_find(&collector->own, RECORD_COLLECTOR);
	size_t name_size = strlen(name);

	for (size_t at = 0; record && at < record->blob_size;) {
		const char *entry = (const char *)record->blob + at;
		size_t size = strnlen(entry, record->blob_size - at);
		if (size >= name_size && memcmp(entry, name, name_size) == 0)
			return string_pool_add_bytes(&tree->strings, entry + name_size,
						     size - name_size);
		at += size + 1;
	}
	return 0;
}

static void thread_release(struct thread *thread)
{
	vector_release(&thread->paths);
	free(thread->targets);
	counts_free(thread->counts);
	map_release(&thread->path_indices);
	vector_release(&thread->kept);
	vector_release(&thread->vain_spans);
}

static void process_release(struct process *process)
{
	map_release(&process->modules);
	map_release(&process->group_slots);
	vector_release(&process->memberships);
	map_release(&process->handed_over);
	vector_release(&process->handed_over_requests);
	devices_free(process->devices);
}

void experiment_collector_release(struct collector *collector)
{
	vector_each(thread, &collector->threads)
		thread_release(thread);
	vector_each(process, &collector->processes)
		process_release(process);
	thread_release(&collector->own);
	map_release(&collector->kernel_names);
	vector_release(&collector->threads);
	vector_release(&collector->processes);
}

static void experiment_release(void *importer)
{
	struct experiment *experiment = importer;

	vector_each(collector, &experiment->collectors)
		experiment_collector_release(collector);
	vector_release(&experiment->collectors);
	vector_each(file, &experiment->files) {
		data_file_release(&file->data);
		error_free(file->failure);
		free(file->path);
	}
	vector_release(&experiment->files);
	vector_release(&experiment->processes);
	vector_release(&experiment->threads);
	vector_release(&experiment->worlds);
	vector_release(&experiment->runs);
	manifest_release(&experiment->manifest);
	free(experiment);
}

bool native_recognises(const char *path, const struct stat *status)
{
	scoped(free_pointer) char *manifest = text_format("%s/" EXPERIMENT_MANIFEST, path);
	return S_ISDIR(status->st_mode) && (access(manifest, F_OK) == 0 || errno != ENOENT);
}

struct error *native_import(struct trace *trace, const char *directory,
			    const struct import_options *options)
{
	struct experiment *experiment = allocate(1, sizeof *experiment);

	*experiment = (struct experiment){ directory, options, trace, trace->result };
	trace->importer = experiment;
	trace->release_importer = experiment_release;
	trace->ticks_per_second = NS_PER_SECOND;
	trace->sampled = trace->clock_per_host = true;

	TRY(manifest_read(&experiment->manifest, directory));
	TRY(survey_experiment(experiment));
	set_clocks(experiment);
	match_observations(experiment);
	TRY(build_tree(experiment));
	TRY(assign_ranks(experiment));
	TRY(gather_devices(experiment));
	list_locations(experiment);
	TRY(define_groups(experiment));
	judge_experiment(experiment);
	publish_counters(experiment);
	add_region_sums(experiment);
	provide_streams(trace);
	return NULL;
}
