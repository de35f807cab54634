#include "launch/identity.h"

#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "collect/proc.h"
#include "launch/system.h"

/* Slurm numbers its batch, extern and interactive steps from here up. */
#define SLURM_SPECIAL_STEPS INT64_C(0xfffffff0)

enum { ANCESTORS_SEARCHED = 16 };

/* The inner launcher comes first: mpirun's ranks also carry the Slurm variables of its daemon. */
static const struct {
	const char *rank, *size;
} rank_variables[] = {
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
	{"PMI_RANK", "PMI_SIZE"},
	{"PMIX_RANK", "PMIX_SIZE"},
	{"PALS_RANKID", "PMI_SIZE"},
	{"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
	{"ALPS_APP_PE", "PMI_SIZE"},
	{"PMI_ID", "PMI_SIZE"},
};

static const char *text_of(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

/* -1 unless the variable holds a number. */
static int64_t number_of(const char *name)
{
	const char *text = text_of(name);
	char *end;
	int64_t number = strtoll(text, &end, 10);

	return end == text || *end || number < 0 ? -1 : number;
}

/* A digest, because Open MPI's key is a secret, and others' ids are no file names. */
PRINTF_LIKE(3)
static void name_launch(struct identity *identity, const char *kind, const char *format, ...)
{
	struct strbuf key = {0};
	va_list args;

	va_start(args, format);
	strbuf_vformat(&key, format, args);
	va_end(args);
	snprintf(identity->launch, sizeof(identity->launch), "%s-%012jx", kind,
		 (uintmax_t)(hash_bytes(key.data, key.length) >> 16));
	strbuf_release(&key);
}

static void name_open_mpi_launch(struct identity *identity)
{
	const char *space = text_of("PMIX_NAMESPACE"), *at = strrchr(space, '@');
	/* Worlds count from 1: after the @ in Open MPI 5, in the low half of a number before it. */
	long world = at ? strtol(at + 1, NULL, 10) : strtol(space, NULL, 10) & 0xffff;

	identity->spawn = MAX(world - 1, 0);
	name_launch(identity, "mpirun", "%s %s %s %jd", space, text_of("OMPI_MCA_ess_base_jobid"),
		    text_of("OMPI_MCA_orte_precondition_transports"), (intmax_t)identity->ranks);
}

static const char *argument_after(const struct strbuf *words, const char *option)
{
	const char *found = memmem(words->data, words->length, option, strlen(option) + 1);

	return found ? found + strlen(option) + 1 : NULL;
}

/* Hydra sets no job id, but all its proxies are told the same port of mpiexec. */
static bool name_hydra_launch(struct identity *identity)
{
	struct strbuf words = {0};
	const char *port = NULL;
	pid_t pid = getppid();

	for (int i = 0; i < ANCESTORS_SEARCHED && pid > 1 && !port; i++, pid = proc_parent(pid))
		if (strstr(system_read(&words, "/proc/%d/cmdline", pid), "pmi_proxy"))
			port = argument_after(&words, "--control-port");
	if (port) {
		const char *group = argument_after(&words, "--pgid");

		identity->spawn = group ? strtol(group, NULL, 10) : 0;
		/* Newer ones have the first world's proxy start the spawned ranks too. */
		if (!identity->spawn && number_of("PMI_SPAWNED") > 0)
			identity->spawn = 1;
		name_launch(identity, "mpiexec", "%s %ld %jd", port, identity->spawn,
			    (intmax_t)identity->ranks);
	}
	strbuf_release(&words);
	return port;
}

static bool name_launch_by(struct identity *identity, const char *kind, const char *variable)
{
	if (*text_of(variable))
		name_launch(identity, kind, "%s %jd", text_of(variable), (intmax_t)identity->ranks);
	return *identity->launch;
}

/* A batch script and an interactive shell have SLURM_PROCID too, but are no ranks. */
static struct identity slurm_identity(void)
{
	struct identity identity = {.rank = -1};
	int64_t step = number_of("SLURM_STEP_ID"), restarts = number_of("SLURM_RESTART_COUNT");
	int64_t tasks = number_of("SLURM_STEP_NUM_TASKS");

	if (tasks < 0)
		tasks = number_of("SLURM_NTASKS");
	if (step < 0 || step >= SLURM_SPECIAL_STEPS || (getenv("SLURM_PTY_PORT") && tasks == 1))
		return identity;
	identity.rank = number_of("SLURM_PROCID");
	identity.ranks = MAX(tasks, 0);
	int length = snprintf(identity.launch, sizeof(identity.launch), "slurm-%jd.%jd",
			      (intmax_t)MAX(number_of("SLURM_JOB_ID"), 0), (intmax_t)step);

	if (restarts > 0)
		snprintf(identity.launch + length, sizeof(identity.launch) - length, "-restart%d",
			 (int)restarts);
	return identity;
}

/* Whether the PMI or PMIx variables come from srun itself. */
static bool slurm_speaks_pmi(void)
{
	if (*text_of("PMIX_NAMESPACE"))
		return has_prefix(text_of("PMIX_NAMESPACE"), "slurm.");
	return *text_of("SLURM_JOB_ID") &&
	       has_prefix(text_of("PMI_JOBID"), text_of("SLURM_JOB_ID"));
}

struct identity identity_of_self(void)
{
	struct identity identity = {.rank = -1}, slurm = slurm_identity();

	for (size_t i = 0; i < COUNT_OF(rank_variables) && identity.rank < 0; i++) {
		identity.rank = number_of(rank_variables[i].rank);
		identity.ranks = MAX(number_of(rank_variables[i].size), 0);
	}
	if (identity.rank < 0)
		return slurm;
	if (getenv("OMPI_COMM_WORLD_RANK")) {
		name_open_mpi_launch(&identity);
		return identity;
	}
	if (name_hydra_launch(&identity) ||
	    name_launch_by(&identity, "mpiexec", "I_MPI_HYDRA_UUID") ||
	    name_launch_by(&identity, "mpirun", "MPIRUN_ID"))
		return identity;
	/* Started alone, Open MPI gives itself a PMIx rank, which its children then inherit. */
	if (slurm_speaks_pmi() || (!identity.ranks && getenv("OMPI_NUM_APP_CTX")))
		return slurm;
	if (!identity.ranks && getenv("FLUX_JOB_SIZE"))
		identity.ranks = MAX(number_of("FLUX_JOB_SIZE"), 0);
	if (name_launch_by(&identity, "pals", "PALS_APID") ||
	    name_launch_by(&identity, "alps", "ALPS_APP_ID") ||
	    name_launch_by(&identity, "flux", "FLUX_JOB_ID") ||
	    name_launch_by(&identity, "pmix", "PMIX_NAMESPACE") ||
	    name_launch_by(&identity, "pmi", "PMI_JOBID") ||
	    name_launch_by(&identity, "pmi", "PMI_PORT"))
		return identity;
	if (slurm.rank >= 0)
		memcpy(identity.launch, slurm.launch, sizeof(identity.launch));
	else if (identity.ranks)
		name_launch(&identity, "pmi", "%s %d %jd", system_host(), getsid(0),
			    (intmax_t)identity.ranks);
	return identity;
}
