/* step_maker.h: turns one process's events into steps. */
#pragma once

#include "model/timeline/steps.h"

/* Stands for the time of a step that is not the first of its call. */
#define LATER_STEP INT64_MIN

struct step_list {
	struct step *at;
	int64_t *times_ns; /* of each, apart so that a pass over them touches little */
	size_t count, capacity;
};

struct step_maker {
	const struct process *process;
	const uint32_t *node_of_path;
	uint32_t named_paths; /* how many of those there are */
	uint32_t index; /* of the process */
	uint32_t last_thread;
	struct step_wishes wishes;
	bool follows_unfinished;
};

/* False if the process can have no steps that matter. */
bool step_maker_init(struct step_maker *maker, const struct process *process, uint32_t index,
		     struct step_wishes wishes);
/* Appends the steps of a batch. */
void steps_make(struct step_maker *maker, const struct event *events, size_t count,
		struct step_list *steps);
void step_list_reserve(struct step_list *steps, size_t more);
void step_list_append(struct step_list *steps, const struct step_list *from, size_t first,
		      size_t count);
void step_list_release(struct step_list *steps);
