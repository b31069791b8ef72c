#include "analysis/causes/backward.h"

#include "analysis/causes/delays.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "crew/parcel.h"

enum {
	/* In one process. More would only wait for the charging, and each has pages of its own. */
	METER_LIMIT = 8,
};

/* A stretch of the log, latest first. */
struct batch {
	VECTOR(struct logged_wait) waits;
	VECTOR(location_id) keys; /* by wait: NO_LOCATION if it needs no excess */
	index_list order; /* of those that do, by location. Each meter has an equal share. */
	struct excess_list *lists; /* by meter */
};

struct backward_pass {
	struct ledger *ledger;
	struct study *study;
	size_t batch_waits;
	struct batch *measured, *other; /* the latter is charged, and then filled anew */

	/* Each process has as many meters. A leader's stay unused, as it has the charging to do. */
	uint32_t meters_per_process, first_meter, meter_count;
	struct excess_meter *meters; /* this process's */

	/* The leader's, if they are wanted. */
	struct delays *delays;
	struct path_walk *path;
};

static void fill(const struct backward_pass *pass, struct batch *batch)
{
	const struct study *study = pass->study;
	size_t count = MIN(pass->ledger->log.count, pass->batch_waits);

	vector_reserve(&batch->waits, count);
	vector_reserve(&batch->keys, count);
	batch->waits.count = batch->keys.count = count;
	for (size_t i = 0; i < count; i++) {
		struct logged_wait *logged = &batch->waits.items[i];
		ledger_unlog(pass->ledger, logged);
		batch->keys.items[i] =
			!study->options->skip_causes && wait_needs_excess(pass->ledger, logged)
				? wait_location(&logged->wait)
				: NO_LOCATION;
	}
	order_by_location(&batch->order, batch->keys.items, count, study->location_count);
}

/* Where in the batch's order a meter's share begins. */
static size_t share_start(const struct backward_pass *pass, const struct batch *batch,
			  uint32_t number)
{
	return batch->order.count * (number - MIN(pass->first_meter, number)) /
	       (pass->meter_count - pass->first_meter);
}

static void measure(const struct backward_pass *pass, uint32_t own_index)
{
	const struct crew *crew = pass->study->options->crew;
	const struct batch *batch = pass->measured;
	uint32_t number = (crew ? crew->member : 0) * pass->meters_per_process + own_index;
	size_t end = share_start(pass, batch, number + 1);
	struct excess_list list = batch->lists[number]; /* its neighbours are other threads' */

	list.excesses.count = list.terms.count = 0;
	vector_reserve(&list.terms, 1);
	for (size_t i = share_start(pass, batch, number); i < end; i++)
		excess_measure(&pass->meters[own_index],
			       ordered_item(batch->waits.items, &batch->order, i), &list);
	batch->lists[number] = list;
}

static void charge(const struct backward_pass *pass, const struct batch *batch)
{
	static const struct term no_terms[1];
	struct measurement {
		const struct excess *excess;
		const struct term *terms;
	};
	scoped(free_pointer) struct measurement *by_wait =
		allocate(batch->waits.count, sizeof *by_wait);
	size_t done = 0;

	for (const struct excess_list *list = batch->lists; done < batch->order.count; list++)
		vector_each(excess, &list->excesses)
			by_wait[batch->order.items[done++]] = (struct measurement){
				excess, list->terms.items ? list->terms.items + excess->first_term
							  : no_terms
			};
	for (size_t i = 0; i < batch->waits.count; i++)
		if (by_wait[i].excess)
			delays_charge(pass->delays, &batch->waits.items[i].wait, by_wait[i].excess,
				      by_wait[i].terms);
	progress_advance(batch->waits.count);
}

/* What runs side by side. */
enum task {
	TASK_CHARGE,
	TASK_PATH,
	FIRST_METER_TASK
};

static void run_task(void *context, size_t task, unsigned worker UNUSED)
{
	struct backward_pass *pass = context;

	if (task >= FIRST_METER_TASK) {
		measure(pass, task - FIRST_METER_TASK);
	} else if (task == TASK_CHARGE) {
		if (pass->delays)
			charge(pass, pass->other);
		fill(pass, pass->other);
	} else if (pass->path) {
		critical_path_follow(pass->path, pass->measured->waits.items,
				     pass->measured->waits.count);
	}
}

static void list_release(struct excess_list *list)
{
	vector_release(&list->excesses);
	vector_release(&list->terms);
}

static void ship_list(void *context, size_t number, struct parcel *parcel)
{
	struct excess_list *list = &((struct batch *)context)->lists[number];

	if (parcel->is_incoming)
		list_release(list);
	parcel_vector(parcel, &list->excesses);
	parcel_vector(parcel, &list->terms);
}

/* One more than there are threads, which fills the gap that the shorter tasks leave. */
static uint32_t agree_on_meters(const struct analysis_options *options)
{
	unsigned jobs = parallel_jobs(options->jobs);
	uint64_t count = jobs == 1 || options->crew ? jobs : jobs + 1;

	crew_announce(options->crew, &count);
	return MIN(count, METER_LIMIT);
}

static void pass_init(struct backward_pass *pass, struct ledger *ledger, struct batch batches[2])
{
	struct study *study = ledger->study;
	const struct analysis_options *options = study->options;
	uint32_t processes = options->crew ? options->crew->size : 1;
	uint32_t meters = agree_on_meters(options);

	*pass = (struct backward_pass){
		ledger,
		study,
		.batch_waits = MAX(batch_size(study->location_count), batch_size(0) * processes),
		.measured = &batches[0],
		.other = &batches[1],
		.meters_per_process = meters,
		.first_meter = processes > 1 ? meters : 0,
		.meter_count = meters * processes,
		.meters = allocate(meters, sizeof *pass->meters),
	};
	for (int i = 0; i < 2; i++)
		batches[i] = (struct batch){ .lists = allocate(pass->meter_count,
							       sizeof(struct excess_list)) };
	for (uint32_t i = 0; i < meters; i++)
		excess_meter_init(&pass->meters[i], ledger);
	if (study_leads(study) && !options->skip_causes)
		pass->delays = delays_start(ledger);
	if (study_leads(study) && !options->skip_critical_path)
		pass->path = critical_path_start(ledger);
}

static void batch_release(struct batch *batch, uint32_t meter_count)
{
	for (uint32_t i = 0; i < meter_count; i++)
		list_release(&batch->lists[i]);
	free(batch->lists);
	vector_release(&batch->waits);
	vector_release(&batch->keys);
	vector_release(&batch->order);
}

static void pass_release(struct backward_pass *pass)
{
	for (uint32_t i = 0; i < pass->meters_per_process; i++)
		excess_meter_release(&pass->meters[i]);
	free(pass->meters);
	batch_release(pass->measured, pass->meter_count);
	batch_release(pass->other, pass->meter_count);
}

struct path_part *look_back(struct ledger *ledger)
{
	struct study *study = ledger->study;
	struct batch batches[2];
	struct backward_pass pass;

	pass_init(&pass, ledger, batches);
	progress_begin("finding causes", ledger->log.count);
	fill(&pass, pass.measured);
	while (pass.measured->waits.count || pass.other->waits.count) {
		struct batch *measured = pass.measured;
		parallel_for(FIRST_METER_TASK + pass.meters_per_process, study->options->jobs,
			     run_task, &pass);
		if (study->spill.failure)
			break;
		crew_ship(study->options->crew, TO_LEADER, pass.meter_count, ship_list, measured);
		pass.measured = pass.other;
		pass.other = measured;
	}
	pass_release(&pass);
	if (pass.delays)
		delays_finish(pass.delays);
	return pass.path ? critical_path_finish(pass.path) : NULL;
}
