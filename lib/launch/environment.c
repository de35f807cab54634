#include "launch/environment.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/strbuf.h"
#include "collect/collector.h"
#include "runtime/layout/place.h"

#define LIBRARY_PREFIX "libhpcprof"
#define RUNTIME_LIBRARY LIBRARY_PREFIX ".so"
#define MPI_LIBRARY LIBRARY_PREFIX "-mpi.so"
#define HOOK_LIBRARY LIBRARY_PREFIX "-launch.so"
/* The loader splits LD_PRELOAD at the first two, and expands what follows the third. */
#define LOADER_SPECIALS " :$"
#define AGENT_END " -"

/* Open MPI 4 and 5 run this in front of each rank. They do not forward LD_PRELOAD over ssh. */
static const char *const agent_variables[] = {"OMPI_MCA_orte_fork_agent",
					      "PRTE_MCA_odls_base_exec_agent"};

static char *library_folder;

const char *environment_binary(void)
{
	static char path[PATH_MAX];

	if (!*path && !realpath("/proc/self/exe", path))
		snprintf(path, sizeof(path), "%s", program_invocation_name);
	return path;
}

/* Replaces the folder by a link with a plain name, in a place that only this user can change. */
static int link_library_folder(struct error *err)
{
	char links[64], target[PATH_MAX] = "";
	struct stat owner;

	snprintf(links, sizeof(links), "/tmp/hpcprof-%u", geteuid());
	char *link = xformat("%s/%jx", links,
			     (uintmax_t)hash_bytes(library_folder, strlen(library_folder)));

	mkdir(links, 0755);
	if (lstat(links, &owner) < 0 || !S_ISDIR(owner.st_mode) || owner.st_uid != geteuid() ||
	    owner.st_mode & (S_IWGRP | S_IWOTH) ||
	    (symlink(library_folder, link) < 0 && errno != EEXIST) ||
	    readlink(link, target, sizeof(target) - 1) < 0 || strcmp(target, library_folder) != 0) {
		free(link);
		return error_set(
			err,
			"LD_PRELOAD cannot hold the space, colon or $ in '%s', and %s is not "
			"a private folder to link it from; move the installation",
			library_folder, links);
	}
	free(library_folder);
	library_folder = link;
	return 0;
}

static int check_library(const char *name, bool has_release, struct error *err)
{
	char *path = xformat("%s/%s", library_folder, name);
	int status = access(path, R_OK) < 0 ? error_errno(err, "the installation lacks %s", path)
		     : has_release          ? collector_check_runtime(path, err)
					    : 0;

	free(path);
	return status;
}

int environment_check(const struct environment *wanted, struct error *err)
{
	if (!wanted->runtime && !wanted->reach_ranks)
		return 0;
	if (!library_folder) {
		const char *binary = environment_binary(), *name = basename(binary);
		const char *bin = name > binary ? memrchr(binary, '/', name - 1 - binary) : NULL;

		library_folder = xformat("%.*s/lib/hpcprof", bin ? (int)(bin - binary) : 0, binary);
	}
	if ((wanted->runtime && check_library(RUNTIME_LIBRARY, true, err) < 0) ||
	    (wanted->mpi && check_library(MPI_LIBRARY, false, err) < 0) ||
	    (wanted->reach_ranks && check_library(HOOK_LIBRARY, false, err) < 0))
		return -1;
	return strpbrk(library_folder, LOADER_SPECIALS) ? link_library_folder(err) : 0;
}

static void set_or_unset(const char *name, const char *value)
{
	if (value && *value)
		setenv(name, value, 1);
	else
		unsetenv(name);
}

static void clear_preloads(void)
{
	const char *preloads = getenv("LD_PRELOAD");
	struct strbuf kept = {0};

	if (!preloads || !strstr(preloads, LIBRARY_PREFIX))
		return;
	char *all = xstrdup(preloads), *rest = all;

	for (const char *library; (library = strsep(&rest, " :"));)
		if (*library && !has_prefix(basename(library), LIBRARY_PREFIX))
			strbuf_format(&kept, "%s%s", kept.length ? ":" : "", library);
	set_or_unset("LD_PRELOAD", strbuf_text(&kept));
	strbuf_release(&kept);
	free(all);
}

void environment_clear(void)
{
	static const char *const own[] = {COLLECTOR_VARIABLE, SPAWN_VARIABLE, PLAN_VARIABLE,
					  PLACE_VARIABLE, CONTROL_VARIABLE};

	clear_preloads();
	for (size_t i = 0; i < COUNT_OF(agent_variables); i++) {
		const char *agent = getenv(agent_variables[i]);
		const char *ours = agent ? strstr(agent, " rank " HPCPROF_RELEASE) : NULL;
		const char *end = ours ? strstr(ours, AGENT_END) : NULL;

		if (end)
			set_or_unset(agent_variables[i],
				     end + strlen(AGENT_END) +
					     strspn(end + strlen(AGENT_END), " "));
	}
	for (size_t i = 0; i < COUNT_OF(own); i++)
		unsetenv(own[i]);
}

/* Puts the text before what the variable holds. */
static void prepend(const char *name, const char *separator, const char *text)
{
	const char *old = getenv(name);
	char *value = old && *old ? xformat("%s%s%s", text, separator, old) : xstrdup(text);

	setenv(name, value, 1);
	free(value);
}

static void preload(const char *library)
{
	char *path = xformat("%s/%s", library_folder, library);

	prepend("LD_PRELOAD", ":", path);
	free(path);
}

static void set_agents(const char *plan)
{
	char *agent = xformat("%s rank %s" AGENT_END, environment_binary(), plan);

	/* Open MPI splits the agent at spaces, and passes it through a shell on other hosts. */
	for (size_t i = 0; i < COUNT_OF(agent_variables); i++)
		if (!strpbrk(environment_binary(), " \t\n\"'`$\\"))
			prepend(agent_variables[i], " ", agent);
	free(agent);
}

void environment_mark_place(void)
{
	char digest[16];

	snprintf(digest, sizeof(digest), "%u", place_digest(environ));
	setenv(PLACE_VARIABLE, digest, 1);
}

void environment_apply(const struct environment *wanted)
{
	environment_clear();
	if (wanted->reach_ranks || (wanted->is_reached && wanted->runtime))
		environment_mark_place();
	if (wanted->reach_ranks) {
		set_agents(wanted->plan);
		preload(HOOK_LIBRARY);
	}
	if (wanted->runtime)
		preload(RUNTIME_LIBRARY);
	if (wanted->mpi)
		preload(MPI_LIBRARY);
	if (wanted->runtime || wanted->reach_ranks) {
		setenv(SPAWN_VARIABLE, environment_binary(), 1);
		setenv(PLAN_VARIABLE, wanted->plan, 1);
	}
	set_or_unset(COLLECTOR_VARIABLE, wanted->collector);
	set_or_unset(CONTROL_VARIABLE, wanted->control);
}
