/* Takes from one stream all but its events. */

#include "import/native/counters.h"
#include "import/native/regions.h"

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

void survey_stream(struct thread *shared, const struct data_file *file)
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
