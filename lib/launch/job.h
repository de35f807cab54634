/*
 * job.h: the run that a wrapper writes to. Wrappers on any number of hosts agree on its folder, and
 * learn which of them finished last, through the folder alone and without waiting for each other.
 */
#pragma once

#include "format/runs.h"
#include "launch/identity.h"
#include "model/process.h"

enum job_role {
	ROLE_OUTER, /* started by the user, around a program, script or launcher */
	ROLE_INNER, /* started by the user's launcher, around one rank */
	ROLE_AGENT, /* put around one rank on behalf of an outer wrapper */
};

/*
 * How agents name their worlds. By default it is after the launch, unless there is just one, or
 * repeats need names that stay the same. Numbers are not the rule because hosts that share no
 * folder could number differently.
 */
#define WORLDS_OF_ONE_LAUNCH "one"
#define WORLDS_OF_INNER "spawned" /* the agent was put in by a rank's call of MPI_Comm_spawn */
#define WORLDS_NUMBERED "numbered"

struct job {
	enum job_role role;
	struct run_entry run; /* its folder is absolute, and its arena owns all the job's strings */
	const char *shown_folder; /* as the user would type it */
	struct identity identity;
	const char *world;
	uint64_t repeat;
	bool one_launch; /* the outer wrapper's command is a launcher */
	const char *naming; /* how agents name their worlds */
	const char *outer_address; /* of the outer wrapper's collector */
	char *lease;
	const struct job *partner; /* under --vs, the other command's */
};

/* Takes the command's place in a job from the environment. It touches no file. */
int job_init(struct job *job, char *const *argv, const char *label, struct error *err);
/* The same for an agent, and it sets the plan. */
int job_decode(struct job *job, const char *encoded, struct error *err);
/* One word that tells an agent the plan and the job; the caller frees it. */
char *job_encode(const struct job *job, const char *address);

/* Creates or joins the run's folder. */
int job_begin(struct job *job, struct error *err);

/* Fills in which job and rank the process belongs to, and the infos. */
void job_describe(const struct job *job, struct process *process);

/* Shows other hosts that the job lives. Call it every LEASE_RENEW_SECONDS. */
void job_renew(const struct job *job);

/* Returns whether this wrapper is the one to close the run. */
bool job_end(struct job *job, bool failed);
