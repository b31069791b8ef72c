/* The first pass: indexes the files, and takes from each stream all but its events. */
#include <dirent.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "crew/crew.h"
#include "import/native/counters.h"
#include "import/native/regions.h"
#include "import/native/shipping.h"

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

static void keep(struct thread *thread, const struct record *record)
{
	struct kept_record kept = { record->kind, record->ticks, .blob = record->blob,
				    .blob_size = record->blob_size };

	memcpy(kept.field, record->field, sizeof kept.field);
	vector_push(&thread->kept, kept);
}

static void name_kernel_path(const struct thread *thread, struct path *path, uint64_t address)
{
	static const char unknown[] = "<kernel>";
	const struct collector *collector = thread->process ? thread->process->collector : NULL;
	const uint64_t *index = collector ? map_find(&collector->kernel_names, 0, address) : NULL;

	path->name = index ? collector->own.kept.items[*index].blob : (const uint8_t *)unknown;
	path->name_size = index ? collector->own.kept.items[*index].blob_size : strlen(unknown);
}

static void define_path(struct thread *thread, const struct record *record)
{
	uint64_t id = record->field[0], parent = record->field[1];
	struct path path = { .parent = parent ? thread_path_index(thread, parent) : ROOT_PATH,
			     .module = record->field[2],
			     .address = record->field[3] };

	if (!id || id > UINT32_MAX || thread_path_index(thread, id) != LOST_PATH)
		return;
	if (record->kind == RECORD_NAMED_PATH) {
		path.name = record->blob ? record->blob : (const uint8_t *)"";
		path.name_size = record->blob_size;
		path.used = is_about_regions(path.module) && path.module != PATH_SITE;
		for (size_t i = 0; path.used && i < COUNT_OF(path.details); i++)
			path.details[i] = record->field[3 + i]
						  ? thread_path_index(thread, record->field[3 + i])
						  : ROOT_PATH;
		if (path.module == PATH_SYSTEM)
			name_kernel_path(thread, &path, record->field[3]);
	}
	if (id - 1 + FIRST_RECORDED_PATH == thread->paths.count && !thread->path_indices.count)
		thread->consecutive_paths++;
	else
		*map_slot(&thread->path_indices, id, 0) = thread->paths.count;
	vector_push(&thread->paths, path);
}

static ALWAYS_INLINE struct path *use_path(struct thread *thread, uint64_t id)
{
	struct path *path = &thread->paths.items[thread_path_index(thread, id)];

	path->used = path->is_place = true;
	return path;
}

static void count_sleep(struct thread *thread, uint64_t us)
{
	if (!us)
		return;
	struct sleep_class *class =
		&thread->sleeps[MIN(63 - __builtin_clzll(us), SLEEP_CLASS_COUNT - 1)];
	class->count++;
	class->total_us += (double)us;
}

/* A name that is only the start of the one before it was cut. */
static void rename_thread(struct thread *thread, const struct record *record)
{
	struct kept_record *name = &thread->name;

	if (record->field[0] == NAME_IS_WHOLE || !record->blob ||
	    record->blob_size > name->blob_size || !name->blob ||
	    memcmp(record->blob, name->blob, record->blob_size) != 0)
		*name = (struct kept_record){ .blob = record->blob,
					      .blob_size = record->blob_size };
}

static void survey_rare_record(struct thread *thread, const struct record *record)
{
	switch (record->kind) {
	case RECORD_PATH:
	case RECORD_NAMED_PATH:
		define_path(thread, record);
		break;
	case RECORD_RESUME:
		thread->first_ticks = MIN(thread->first_ticks, record->ticks);
		thread->in_call = record->field[2];
		if (thread->in_call)
			use_path(thread, thread->latest_call = record->field[2]);
		break;
	case RECORD_OFF_CPU:
		use_path(thread, record->field[1]);
		count_sleep(thread, record->field[2]);
		thread->runnable_us += record->field[3];
		break;
	case RECORD_COUNT:
		use_path(thread, record->field[0]);
		break;
	case RECORD_COUNTS:
		counts_survey(thread,
			      record->field[0] ? thread_path_index(thread, record->field[0])
					       : LOST_PATH,
			      record->field);
		break;
	case RECORD_FAULT:
		survey_fault(thread, record);
		break;
	case RECORD_EXEC_FAILED:
		thread->ended = false;
		break;
	case RECORD_OWN_TIME:
		thread->own_ticks += record->field[1];
		break;
	case RECORD_THREAD_END:
		thread->has_unplaced_time |= record->field[1] && !thread->has_free_sample;
		if (record->field[3])
			thread->routine = thread_path_index(thread, record->field[3]);
		thread->paths.items[thread->routine].used = true;
		thread->how_ended = record->field[2];
		thread->successor = (struct kept_record){ .blob = record->blob,
							  .blob_size = record->blob_size };
		thread->ended = true;
		break;
	case RECORD_THREAD_BEGIN:
		thread->ended = false;
		keep(thread, record);
		break;
	case RECORD_THREAD_NAME:
		rename_thread(thread, record);
		break;
	case RECORD_METHOD:
	case RECORD_SUM:
	case RECORD_THROTTLED:
	case RECORD_FILTER:
	case RECORD_MODULE:
	case RECORD_PROCESS:
	case RECORD_RANK:
	case RECORD_GROUP:
	case RECORD_GRID:
	case RECORD_NEIGHBOURS:
	case RECORD_NOTE:
	case RECORD_HANG:
	case RECORD_COLLECTOR:
	case RECORD_CLOCK:
	case RECORD_OUTCOME:
	case RECORD_SCHEDULING:
	case RECORD_ASLEEP:
	case RECORD_KERNEL_NAME:
	case RECORD_TRACE_ENDS:
	case RECORD_PROCESS_GONE:
	case RECORD_COUNTER:
	case RECORD_FORMULA:
	case RECORD_RESOURCE:
		keep(thread, record);
		break;
	default:
		break;
	}
}

static void survey_thread_record(struct thread *thread, enum record_kind kind,
				 const uint64_t *field)
{
	if (kind == RECORD_SPAN_END && field[1] && thread->in_leaf_span)
		vector_push(&thread->vain_spans, thread->span_count);
	thread->in_leaf_span = kind == RECORD_SPAN_BEGIN;
	thread->span_count += kind == RECORD_SPAN_BEGIN;
	if (kind == RECORD_SPAN_END || kind == RECORD_JOIN ||
	    (kind == RECORD_SIGNAL && !field[1]) || (kind == RECORD_TEAM_BEGIN && !field[2]))
		return;
	use_path(thread, field[1]);
	thread->spans++;
}

/* A record after THREAD_END shows that the thread went on, as it does when an exec fails. */
static ALWAYS_INLINE void survey_record(struct thread *thread, const struct record *record,
					size_t size)
{
	if (record->kind == RECORD_LEAVE) {
		thread->call_bytes += size;
		thread->in_call = false;
	} else if (record->kind == RECORD_ENTER) {
		struct path *path =
			&thread->paths.items[thread_path_index(thread, record->field[0])];
		if (unlikely(path->name && is_region_step(path->module)))
			return;
		path->used = path->is_place = true;
		thread->latest_call = record->field[0];
		thread->latest_call_ticks = record->ticks;
		thread->calls++;
		thread->call_bytes += size;
		thread->in_call = true;
		thread->ended = false;
	} else if (record->kind == RECORD_SAMPLE) {
		struct path *path = use_path(thread, record->field[0]);
		thread->latest_sample = record->field[0];
		thread->latest_sample_ticks = record->ticks;
		path->samples++;
		path->cpu_us += record->field[1];
		thread->has_free_sample |= !thread->in_call && !path->name;
		thread->ended = false;
	} else if (record->kind == RECORD_REQUEST_DONE || record->kind == RECORD_RECEIVE_DONE) {
		thread->call_bytes += size;
		if (unlikely(record->field[1]))
			keep(thread, record);
	} else if (is_thread_record(record->kind)) {
		thread->call_bytes += size;
		survey_thread_record(thread, record->kind, record->field);
	} else if (record->kind == RECORD_POLLS) {
		use_path(thread, record->field[1]);
		thread->polls += record->field[2];
		thread->call_bytes += size;
	} else if (record->kind < RECORD_POLLS || record->kind > RECORD_FILE_ACCESS) {
		struct record copy = *record; /* so that the original can live in registers */
		survey_rare_record(thread, &copy);
	} else {
		thread->call_bytes += size;
	}
}

/* What changes with every record is kept in variables, so that it can stay in registers. */
static void survey_chunk(struct thread *thread, struct stream_reader *reader)
{
	struct cursor cursor = reader->cursor;
	uint64_t records = 0, last_ticks = thread->last_ticks;
	struct record record;

	for (const uint8_t *start = cursor.at; decode_record(&reader->decoder, &cursor, &record);
	     start = cursor.at) {
		survey_record(thread, &record, cursor.at - start);
		last_ticks = MAX(last_ticks, record.ticks);
		records++;
	}
	reader->cursor = cursor;
	thread->last_ticks = last_ticks;
	thread->records += records;
}

static void survey_stream(struct thread *shared, const struct data_file *file)
{
	struct thread thread = *shared; /* its neighbours in memory belong to other workers */
	struct stream_reader reader;

	thread.first_ticks = UINT64_MAX;
	vector_extend(&thread.paths, FIRST_RECORDED_PATH);
	stream_reader_start(&reader, file, thread.stream);
	while (stream_reader_advance(&reader))
		survey_chunk(&thread, &reader);
	if (thread.in_leaf_span)
		vector_push(&thread.vain_spans, thread.span_count);

	const struct kept_record *begin = thread_find(&thread, RECORD_THREAD_BEGIN);
	if (begin) {
		thread.first_ticks = begin->ticks;
		thread.role = begin->field[2];
	}
	thread.first_ticks = MIN(thread.first_ticks, thread.last_ticks);
	thread.gaps = reader.gaps;
	forget_survived_fault(&thread);
	*shared = thread;
}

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
