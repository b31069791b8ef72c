#include "analysis/profile/worker_sleep.h"

#include <math.h>

/* A node's time in the runtime, and what samples and sleeps account for. */
struct stay {
	node_id node;
	double unexplained; /* negative if they account for too much */
	double blocked, runnable;
};

static double time_in_runtime(const struct study *study, const struct track *track, node_id node)
{
	bool wholly = node_frame(&study->result->tree, node)->paradigm == PARADIGM_OPENMP;

	return track_amount(track, wholly ? METRIC_TIME : METRIC_TEAM_MANAGEMENT, node);
}

static void move_off_cpu(struct track *track, node_id node, double blocked, double runnable)
{
	track_count(track, METRIC_BLOCKED_TIME, node, blocked);
	track_count(track, METRIC_RUNNABLE_TIME, node, runnable);
}

void worker_sleep_share_out(const struct study *study, struct track *track)
{
	scoped(vector_release) VECTOR(struct stay) stays = { 0 };
	double surplus = 0, lack = 0;

	if (!study->trace->sampled || !track->teamwork.is_worker)
		return;
	vector_each(time, &track->amounts) {
		double ticks =
			time->metric == METRIC_TIME ? time_in_runtime(study, track, time->node) : 0;
		if (ticks <= 0)
			continue;
		struct stay stay = {
			time->node, .blocked = track_amount(track, METRIC_BLOCKED_TIME, time->node),
			.runnable = track_amount(track, METRIC_RUNNABLE_TIME, time->node)
		};
		double on_cpu = MIN(track_amount(track, METRIC_CPU_TIME, time->node), time->value);
		stay.unexplained = MIN(time->value - on_cpu - stay.blocked - stay.runnable, ticks);
		*(stay.unexplained < 0 ? &surplus : &lack) += fabs(stay.unexplained);
		vector_push(&stays, stay);
	}

	double moved = MIN(surplus, lack), blocked = 0, runnable = 0;
	if (moved <= 0)
		return;
	vector_each(stay, &stays)
		if (stay->unexplained < 0) {
			double part = MIN(-stay->unexplained * moved / surplus /
						  (stay->blocked + stay->runnable),
					  1);
			move_off_cpu(track, stay->node, -part * stay->blocked,
				     -part * stay->runnable);
			blocked += part * stay->blocked;
			runnable += part * stay->runnable;
		}
	vector_each(stay, &stays)
		if (stay->unexplained > 0)
			move_off_cpu(track, stay->node, blocked * stay->unexplained / lack,
				     runnable * stay->unexplained / lack);
}
