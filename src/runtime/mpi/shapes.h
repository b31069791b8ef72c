/* The shapes that functions.def refers to, with the meaning of each one's `variant`. */
#pragma once

#include "runtime/mpi/requests.h"

enum pattern {
	PATTERN_BARRIER,
	PATTERN_GATHER,
	PATTERN_SCATTER,
	PATTERN_ALLREDUCE,
	PATTERN_SCAN,
	PATTERN_EXSCAN,
	PATTERN_ALLGATHER,
	PATTERN_ALLTOALL,
	PATTERN_ALLTOALLV,
	PATTERN_REDUCE_SCATTER,
	PATTERN_NEIGHBOURS,
};

enum direction {
	DIRECTION_PUT,
	DIRECTION_GET,
	DIRECTION_BOTH
};

typedef int shape(struct call *call);

/* world.c */
shape shape_init, shape_finalize, shape_abort, shape_session_init, shape_session_finalize;

/* messages.c */
shape shape_send; /* enum send_mode */
shape shape_receive, shape_post_receive, shape_exchange, shape_start_exchange;
shape shape_probe, shape_receive_matched;
void exchange_record_end(struct call *call, struct request_state state, enum request_end how,
			 const int *status);

/* requests.c and completion.c */
shape shape_start, shape_cancel, shape_request_free;
shape shape_complete; /* enum request_fate */

/* collectives.c and communicators.c */
shape shape_collective;		 /* enum pattern */
shape shape_create_communicator; /* enum creation */
shape shape_name_communicator;

/* windows.c */
shape shape_create_window, shape_free_window, shape_fence;
shape shape_transfer;		    /* enum direction */
shape shape_epoch, shape_lock_step; /* enum window_step */

/* files.c */
shape shape_open_file, shape_share_file, shape_close_file;
shape shape_access_file; /* REQUEST_READ or REQUEST_WRITE */
void file_record_end(struct call *call, struct request_state state, enum request_end how,
		     const int *status);
