/* step_maker.h: turns one process's events into steps. */
#pragma once

#include "model/timeline/steps.h"

struct step_list {
	struct step *at;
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
/* Makes room for that many more, and returns the place of the first. */
struct step *step_list_room(struct step_list *steps, size_t more);
