/* How a crew divides work, and hands on what came of it. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "crew/crew.h"
#include "crew/parcel.h"

static size_t share_start(const struct crew *crew, size_t count, uint32_t member)
{
	return (count * member + crew->size - 1) / crew->size;
}

struct share {
	void (*work)(void *context, size_t index, unsigned worker);
	void *context;
	size_t start;
};

static void work_on_share(void *context, size_t index, unsigned worker)
{
	const struct share *share = context;

	share->work(share->context, share->start + index, worker);
}

void crew_for(const struct crew *crew, size_t count, unsigned jobs,
	      void (*work)(void *context, size_t index, unsigned worker), void *context)
{
	struct share share = { work, context, crew ? share_start(crew, count, crew->member) : 0 };
	size_t end = crew ? share_start(crew, count, crew->member + 1) : count;

	progress_narrow(end - share.start, count);
	parallel_for(end - share.start, jobs, work_on_share, &share);
}

struct shipment {
	struct crew *crew;
	size_t count;
	void (*ship)(void *context, size_t index, struct parcel *parcel);
	void *context;
};

static void ship_share(const struct shipment *shipment, struct parcel *parcel)
{
	struct crew *crew = shipment->crew;
	size_t count = shipment->count;

	if (!parcel->stream)
		parcel_fail(parcel);
	parcel_value(parcel, &count);
	if (count != shipment->count)
		crew_fail(crew, error_new("the processes of the launch see different inputs"));
	for (size_t index = share_start(crew, count, parcel->sender);
	     index < share_start(crew, count, parcel->sender + 1); index++)
		shipment->ship(shipment->context, index, parcel);
	if (fclose(parcel->stream))
		parcel_fail(parcel);
}

/* Both files are closed before the parcel gets its name, which is what NFS needs. */
static void send_parcel(const struct shipment *shipment, const char *path)
{
	struct crew *crew = shipment->crew;
	scoped(free_pointer) char *draft = text_format("%s.draft", path);
	struct parcel parcel = { fopen(draft, "wxe"), false, crew->member, crew };

	ship_share(shipment, &parcel);
	crew_reopen_annex(crew, crew->member);
	if (rename(draft, path))
		parcel_fail(&parcel);
}

static void receive_parcel(const struct shipment *shipment, uint32_t sender, const char *path)
{
	struct crew *crew = shipment->crew;
	int descriptor = crew_await_file(crew, path);

	crew_reopen_annex(crew, sender);
	ship_share(shipment, &(struct parcel){ fdopen(descriptor, "r"), true, sender, crew });
}

/* A member starts with its own parcel, so that none waits for one that is held back. */
void crew_ship(struct crew *crew, enum audience audience, size_t count,
	       void (*ship)(void *context, size_t index, struct parcel *parcel), void *context)
{
	struct shipment shipment = { crew, count, ship, context };

	if (!crew)
		return;
	crew->exchanges++;
	for (uint32_t turn = 0; turn < crew->size; turn++) {
		uint32_t sender = (crew->member + turn) % crew->size;
		if (share_start(crew, count, sender) == share_start(crew, count, sender + 1) ||
		    (audience == TO_LEADER && crew_leads(crew) == !turn))
			continue;
		scoped(free_pointer) char *path = text_format(
			"%s/parcel-%" PRIu32 "-%" PRIu32, crew->directory, crew->exchanges, sender);
		if (turn)
			receive_parcel(&shipment, sender, path);
		else
			send_parcel(&shipment, path);
		if (turn && audience == TO_LEADER)
			unlink(path);
	}
}

struct gathering {
	void (*ship)(void *context, size_t index, struct parcel *parcel);
	void (*use)(void *context, size_t index);
	void *context;
};

static void ship_and_use(void *context, size_t index, struct parcel *parcel)
{
	const struct gathering *gathering = context;

	gathering->ship(gathering->context, index, parcel);
	if (parcel->is_incoming)
		gathering->use(gathering->context, index);
}

void crew_gather(struct crew *crew, size_t count,
		 void (*ship)(void *context, size_t index, struct parcel *parcel),
		 void (*use)(void *context, size_t index), void *context)
{
	size_t own_count = crew ? share_start(crew, count, 1) : count;

	for (size_t index = 0; crew_leads(crew) && index < own_count; index++)
		use(context, index);
	crew_ship(crew, TO_LEADER, count, ship_and_use, &(struct gathering){ ship, use, context });
}

static void ship_number(void *number, size_t index UNUSED, struct parcel *parcel)
{
	parcel_bytes(parcel, number, sizeof(uint64_t));
}

void crew_announce(struct crew *crew, uint64_t *value)
{
	crew_broadcast(crew, ship_number, value);
}

struct opinion {
	uint64_t value;
	const char *what;
};

static void ship_opinion(void *context, size_t index UNUSED, struct parcel *parcel)
{
	const struct opinion *own = context;
	uint64_t value = own->value;

	parcel_value(parcel, &value);
	if (value != own->value)
		crew_fail(parcel->crew,
			  error_new("the processes of the launch differ in %s", own->what));
}

void crew_agree(struct crew *crew, uint64_t value, const char *what)
{
	if (!crew)
		return;
	crew_ship(crew, TO_LEADER, crew->size, ship_opinion, &(struct opinion){ value, what });
	crew_announce(crew, &value);
}
