/* The first pass: indexes the files, and has each stream surveyed. */
#include <dirent.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "crew/crew.h"
#include "import/native/counters.h"
#include "import/native/regions.h"
#include "import/native/survey/shipping.h"

static void survey_thread(void *context, size_t index, unsigned worker UNUSED)
{
	struct thread *thread = ((struct experiment *)context)->threads.items[index];

	survey_stream(thread, thread->process->collector->file);
	progress_advance(thread->stream->chunk_count);
}

/* Whether any of the stream can be decoded. */
static bool has_records(const struct data_file *file, const struct data_stream *stream)
{
	struct stream_reader reader;
	struct record record;

	stream_reader_start(&reader, file, stream);
	return stream_reader_next(&reader, &record);
}

static void list_processes(struct collector *collector)
{
	vector_each(thread, &collector->threads) {
		uint32_t number = thread->stream->process;
		if (thread == collector->threads.items || thread[-1].stream->process != number)
			vector_push(&collector->processes,
				    (struct process){ collector, number, .threads = thread });
		collector->processes.items[collector->processes.count - 1].thread_count++;
	}
	vector_each(process, &collector->processes)
		for (size_t i = 0; i < process->thread_count; i++)
			process->threads[i].process = process;
}

static void index_file(void *context, size_t index, unsigned worker UNUSED)
{
	struct experiment_file *file = &((struct experiment *)context)->files.items[index];

	file->failure = data_file_open(&file->data, file->path);
	progress_advance(1);
}

static void list_collectors(struct experiment *experiment, struct experiment_file *file)
{
	vector_each(stream, &file->data.streams) {
		if (stream == file->data.streams.items || stream->collector != stream[-1].collector)
			vector_push(&experiment->collectors,
				    (struct collector){ file, &file->data, stream,
							.has_damage = file->data.damaged_bytes });
		struct collector *last =
			&experiment->collectors.items[experiment->collectors.count - 1];
		last->stream_count++;
		last->chunk_count += stream->chunk_count;
	}
}

static void survey_collector(void *context, size_t index, unsigned worker UNUSED)
{
	struct collector *collector = &((struct experiment *)context)->collectors.items[index];

	for (const struct data_stream *stream = collector->streams;
	     stream < collector->streams + collector->stream_count; stream++) {
		if (!has_records(collector->file, stream)) {
			collector->has_damage = true;
		} else if (stream->process) {
			vector_push(&collector->threads, (struct thread){ .stream = stream });
		} else if (!stream->thread) {
			collector->own.stream = stream;
			survey_stream(&collector->own, collector->file);
		}
	}
	vector_each(record, &collector->own.kept)
		if (record->kind == RECORD_KERNEL_NAME && record->blob)
			*map_slot(&collector->kernel_names, 0, record->field[0]) =
				record - collector->own.kept.items;
	collector->outcome = thread_find(&collector->own, RECORD_OUTCOME);
}

static int is_data_file(const struct dirent *entry)
{
	return experiment_is_data_file(entry->d_name);
}

static struct error *list_files(struct experiment *experiment)
{
	scoped(free_pointer) struct dirent **entries = NULL;
	int count = scandir(experiment->directory, &entries, is_data_file, versionsort);

	if (count < 0)
		return error_errno("cannot read %s", experiment->directory);
	vector_extend(&experiment->files, count);
	for (int i = 0; i < count; i++) {
		experiment->files.items[i].path =
			text_format("%s/%s", experiment->directory, entries[i]->d_name);
		free(entries[i]);
	}
	return NULL;
}

/* Looks up how each request that another thread ends was started. */
static void find_request_starts(struct thread *thread)
{
	struct process *process = thread->process;
	struct stream_reader reader;
	struct record record;
	uint64_t latest = 0;

	stream_reader_start(&reader, process->collector->file, thread->stream);
	while (stream_reader_next(&reader, &record)) {
		if (record.kind == RECORD_RESUME)
			latest = record.field[1];
		if (!starts_request(record.kind))
			continue;
		const uint64_t *index =
			map_find(&process->handed_over, thread->stream->thread, ++latest);
		if (index)
			request_set(&process->handed_over_requests.items[*index], latest,
				    record.kind, record.field);
	}
}

static void link_requests(void *context, size_t index, unsigned worker UNUSED)
{
	struct process *process = ((struct experiment *)context)->processes.items[index];
	struct thread *end = process->threads + process->thread_count;

	for (struct thread *thread = process->threads; thread < end; thread++)
		vector_each(record, &thread->kept)
			if (record->kind == RECORD_REQUEST_DONE ||
			    record->kind == RECORD_RECEIVE_DONE) {
				*map_slot(&process->handed_over, (uint32_t)(record->field[1] - 1),
					  record->field[0]) = process->handed_over_requests.count;
				vector_push(&process->handed_over_requests, (struct request){ 0 });
			}
	for (struct thread *thread = process->threads; process->handed_over.count && thread < end;
	     thread++)
		find_request_starts(thread);
}

static struct error *explain_emptiness(struct experiment *experiment)
{
	vector_each(file, &experiment->files)
		if (file->failure)
			return take(&file->failure);
	vector_each(collector, &experiment->collectors) {
		const struct kept_record *note = thread_find(&collector->own, RECORD_NOTE);
		struct tree *tree = &experiment->result->tree;
		if (note)
			return error_new("%s holds no measurements: %s", experiment->directory,
					 tree_text(tree, kept_text(tree, note)));
	}
	vector_each(file, &experiment->files)
		if (!file->is_stray && (file->data.damaged_bytes || file->data.unfinished_bytes))
			return error_new("%s holds no measurements that can be read: %s is damaged",
					 experiment->directory, file->path);
	if (experiment->foreign_files)
		return error_new("%s holds no measurements: its data files are of another run",
				 experiment->directory);
	return error_new("%s holds no measurements: %s", experiment->directory,
			 experiment->files.count ? "no process has written any"
						 : "it has no " EXPERIMENT_DATA_SUFFIX " file");
}

struct error *survey_experiment(struct experiment *experiment)
{
	unsigned jobs = experiment->options->jobs;
	struct crew *crew = experiment->options->crew;
	uint64_t chunks = 0;

	TRY(list_files(experiment));
	progress_begin("checking files", experiment->files.count);
	crew_for(crew, experiment->files.count, jobs, index_file, experiment);
	crew_ship(crew, TO_ALL, experiment->files.count, ship_file, experiment);
	vector_each(file, &experiment->files)
		list_collectors(experiment, file);
	parallel_for(experiment->collectors.count, jobs, survey_collector, experiment);
	leave_out_strays(experiment);
	vector_each(collector, &experiment->collectors) {
		list_processes(collector);
		vector_each(process, &collector->processes)
			vector_push(&experiment->processes, process);
		vector_each(thread, &collector->threads)
			vector_push(&experiment->threads, thread);
		chunks += collector->chunk_count;
	}
	if (!experiment->threads.count)
		return explain_emptiness(experiment);

	progress_begin("reading definitions", chunks);
	crew_for(crew, experiment->threads.count, jobs, survey_thread, experiment);
	crew_ship(crew, TO_ALL, experiment->threads.count, ship_thread, experiment);
	parallel_for(experiment->processes.count, jobs, link_requests, experiment);
	return NULL;
}
