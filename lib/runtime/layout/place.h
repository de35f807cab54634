/*
 * place.h: the variables by which wrappers find each other, and a digest of the place in a job that
 * an environment gives. The hook includes this, so it calls no function of libc.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "runtime/layout/link.h"

#define PLAN_VARIABLE "HPCPROF_PLAN" /* see plan_encode() */
#define PLACE_VARIABLE "HPCPROF_PLACE" /* the digest of the place that has a wrapper already */
#define CONTROL_VARIABLE "HPCPROF_CONTROL" /* the socket that the API connects to under stat */

/* NULL if the variable is unset. */
static inline char *environment_find(char *const *environment, const char *name)
{
	for (; *environment; environment++) {
		size_t i = 0;

		while (name[i] && (*environment)[i] == name[i])
			i++;
		if (!name[i] && (*environment)[i] == '=')
			return *environment + i + 1;
	}
	return NULL;
}

/* 0 if no launcher has left a rank in the environment. */
static inline uint32_t place_digest(char *const *environment)
{
	static const char *const names[] = {"OMPI_COMM_WORLD_RANK",
					    "PMIX_RANK",
					    "PMIX_NAMESPACE",
					    "PMI_RANK",
					    "PMI_ID",
					    "PMI_SPAWNED",
					    "HYDI_CONTROL_FD",
					    "MV2_COMM_WORLD_RANK",
					    "PALS_RANKID",
					    "PALS_APID",
					    "ALPS_APP_PE",
					    "FLUX_TASK_RANK",
					    "FLUX_JOB_ID",
					    "SLURM_PROCID",
					    "SLURM_STEP_ID"};
	uint32_t digest = 0;

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		for (const char *value = environment_find(environment, names[i]); value && *value;
		     value++)
			digest = ((digest ^ (uint32_t)(*value + 256 * i)) * 16777619) | 1U << 31;
	return digest;
}
