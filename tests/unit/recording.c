#include "recording.h"

#include "check.h"
#include "format/experiment.h"

#define UNIX_START UINT64_C(1700000000000000000)

struct recording *recording_new(void)
{
	struct recording *r = allocate(1, sizeof *r);
	struct manifest manifest = { "launch", "./app", "slurm 7", UNIX_START };

	r->directory = scratch_directory();
	r->launch = manifest.launch;
	r->at = r->payload;
	assert_succeeds(manifest_write(&manifest, r->directory));
	return r;
}

void recording_free(struct recording **recording)
{
	recording_finish(*recording);
	scratch_remove(&(*recording)->directory);
	free((*recording)->file_path);
	free(*recording);
}

long record_flush(struct recording *r)
{
	static const uint8_t zeros[CHUNK_ALIGNMENT];
	struct chunk_header *header = &r->header;
	long position = ftell(r->file);

	header->size = r->at - r->payload;
	if (!header->size)
		return position;
	header->magic = CHUNK_MAGIC;
	header->checksum = chunk_checksum(header, r->payload);
	fwrite(header, sizeof *header, 1, r->file);
	fwrite(r->payload, 1, header->size, r->file);
	fwrite(zeros, 1, chunk_padding(header), r->file);
	header->offset += header->size;
	r->at = r->payload;
	return position;
}

void record_damage(struct recording *r, long position)
{
	assert_int_equal(fseek(r->file, position, SEEK_SET), 0);
	int byte = fgetc(r->file);
	assert_int_equal(fseek(r->file, position, SEEK_SET), 0);
	fputc(~byte, r->file);
	assert_int_equal(fseek(r->file, 0, SEEK_END), 0);
}

const char *recording_finish(struct recording *r)
{
	if (r->file) {
		record_flush(r);
		assert_int_equal(fclose(take(&r->file)), 0);
	}
	return r->directory;
}

void record_bytes(struct recording *r, enum record_kind kind, struct record_fields fields,
		  const void *bytes, size_t size)
{
	if (RECORD_TIMED_KINDS & RECORD_BIT(kind))
		fields.value[0] += RECORDING_START;
	r->latest_request += starts_request(kind);
	r->at = encode_record(r->at, &r->history, kind, fields, bytes, size);
}

void record_plain(struct recording *r, enum record_kind kind, struct record_fields fields)
{
	record_bytes(r, kind, fields, NULL, 0);
}

static void start_block(struct recording *r, uint64_t time)
{
	r->history = (struct record_history){ 0 };
	r->header.offset = 0;
	record_plain(r, RECORD_RESUME, FIELDS(time, r->latest_request, r->open_call));
}

void record_new_block(struct recording *r, uint64_t time)
{
	record_flush(r);
	r->header.block++;
	start_block(r, time);
}

static void start_stream(struct recording *r, uint32_t process, uint32_t thread, uint64_t time)
{
	record_flush(r);
	r->header = (struct chunk_header){ .process = process, .thread = thread };
	r->path_count = r->latest_request = r->open_call = 0;
	start_block(r, time);
}

void record_collector(struct recording *r, const char *host, uint64_t launcher_rank_plus_1)
{
	static int pid;
	char settings[128];
	int size = snprintf(settings, sizeof settings,
			    "host=%s%cboot=%s%cclock=test%claunch=%s%cfile=%d", host, 0, host, 0, 0,
			    r->launch, 0, ++pid);

	recording_finish(r);
	free(r->file_path);
	r->file_path = text_format("%s/%s-%d" EXPERIMENT_DATA_SUFFIX, r->directory, host, pid);
	r->file = fopen(r->file_path, "w+");
	assert_non_null(r->file);
	start_stream(r, 0, 0, 0);
	record_bytes(r, RECORD_COLLECTOR, FIELDS(250, SAMPLER_CPU_TIMER, launcher_rank_plus_1),
		     settings, size + 1);
}

void record_file(struct recording *r, const char *host, uint64_t end)
{
	record_collector(r, host, 0);
	record_plain(r, RECORD_CLOCK, FIELDS(0, 0, UNIX_START));
	record_plain(r, RECORD_CLOCK, FIELDS(end, end, UNIX_START + end));
	record_plain(r, RECORD_OUTCOME, FIELDS(end));
}

void record_thread(struct recording *r, uint32_t process, uint32_t thread, uint64_t time)
{
	start_stream(r, process, thread, time);
	record_plain(r, RECORD_THREAD_BEGIN, FIELDS(time));
}

void record_device_log(struct recording *r, uint32_t process, uint32_t thread)
{
	start_stream(r, process, thread, 0);
	record_plain(r, RECORD_THREAD_BEGIN, FIELDS(0, 0, THREAD_DEVICE_LOG));
}

void record_process(struct recording *r, uint32_t process, uint64_t time, const char *program,
		    struct record_fields fields)
{
	record_thread(r, process, 0, time);
	record_bytes(r, RECORD_PROCESS, fields, program, strlen(program));
}

void record_rank(struct recording *r, uint32_t rank, uint32_t size, uint64_t world)
{
	uint8_t members[32];
	uint8_t *end = encode_uleb(encode_uleb(encode_uleb(members, 0), size), zigzag_encode(1));

	record_plain(r, RECORD_RANK, FIELDS(rank, size, world));
	record_bytes(r, RECORD_GROUP, FIELDS(1, 1, size), members, end - members);
}

uint32_t record_code(struct recording *r, uint32_t parent, uint32_t module, uint64_t address)
{
	record_plain(r, RECORD_PATH, FIELDS(++r->path_count, parent, module, address));
	return r->path_count;
}

uint32_t record_name(struct recording *r, uint32_t parent, enum path_role role, const char *name)
{
	record_bytes(r, RECORD_NAMED_PATH, FIELDS(++r->path_count, parent, role), name,
		     strlen(name));
	return r->path_count;
}

void record_enter(struct recording *r, uint64_t time, uint32_t path)
{
	r->at = encode_enter(r->at, &r->history, RECORDING_START + time, path);
	r->open_call = path;
}

void record_leave(struct recording *r, uint64_t time)
{
	r->at = encode_leave(r->at, &r->history, RECORDING_START + time);
	r->open_call = 0;
}

void record_sample(struct recording *r, uint64_t time, uint32_t path, uint64_t cpu_us)
{
	r->at = encode_sample(r->at, &r->history, RECORDING_START + time, path, cpu_us);
}

void record_end(struct recording *r, uint64_t time, enum thread_end how)
{
	record_plain(r, RECORD_THREAD_END, FIELDS(time, 0, how));
}
