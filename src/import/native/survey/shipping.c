#include "import/native/survey/shipping.h"

#include "crew/crew.h"
#include "import/native/counters.h"

/* The chunks' places are taken on trust, so the file must be the one that the sender saw. */
static void map_file(struct experiment_file *file, size_t size, struct crew *crew)
{
	struct error *err = mapped_file_open(&file->data.mapping, file->path);

	if (err || file->data.mapping.size != size)
		crew_fail(crew, err ?: error_new("%s is changing", file->path));
}

void ship_file(void *experiment, size_t index, struct parcel *parcel)
{
	struct experiment_file *file = &((struct experiment *)experiment)->files.items[index];
	struct data_file *data = &file->data;

	parcel_error(parcel, &file->failure);
	if (file->failure)
		return;
	parcel_value(parcel, data);
	parcel_vector(parcel, &data->chunks);
	if (parcel->is_incoming)
		map_file(file, data->mapping.size, parcel->crew);

	uintptr_t shift = parcel_shift(parcel, data->mapping.bytes);
	vector_each(chunk, &data->chunks)
		shift_pointer(&chunk->payload, shift);
	if (parcel->is_incoming)
		data_file_gather_streams(data);
}

/* A name lies in the file, or else is a constant of this program. */
static void shift_names(struct thread *thread, struct parcel *parcel)
{
	const struct mapped_file *mapping = &thread->process->collector->file->mapping;
	uintptr_t shift = parcel_shift(parcel, mapping->bytes);
	uintptr_t constant_shift = parcel_shift(parcel, __func__);

	vector_each(path, &thread->paths) {
		uintptr_t offset = (uintptr_t)path->name + shift - (uintptr_t)mapping->bytes;
		shift_pointer(&path->name, offset <= mapping->size ? shift : constant_shift);
	}
	vector_each(record, &thread->kept)
		shift_pointer(&record->blob, shift);
	shift_pointer(&thread->successor.blob, shift);
	shift_pointer(&thread->name.blob, shift);
}

void ship_thread(void *experiment, size_t index, struct parcel *parcel)
{
	struct thread *thread = ((struct experiment *)experiment)->threads.items[index];
	struct process *process = thread->process;
	const struct data_stream *stream = thread->stream;

	parcel_value(parcel, thread);
	thread->process = process;
	thread->stream = stream;
	parcel_vector(parcel, &thread->paths);
	parcel_map(parcel, &thread->path_indices);
	parcel_vector(parcel, &thread->kept);
	parcel_vector(parcel, &thread->vain_spans);
	counts_ship(&thread->counts, parcel);
	shift_names(thread, parcel);
}
