#include "runtime/mpi/library.h"

#include <dlfcn.h>

#include "runtime/mpi/hiding.h"

enum { VERSION_MOST_BYTES = 8192 };

struct library mpi;

static const struct dialect open_mpi = {
	.handle_bytes = sizeof(void *),
	.instant_mask = UINTPTR_MAX,
	.in_place = 1,
	.any_source = -1,
	.any_tag = -1,
	.proc_null = -2,
	.root = -4,
	.error_in_status = 18,
	.thread_multiple = 3,
	.cartesian = 1,
	.graph = 2,
	.status_layout = STATUS_OPEN_MPI,
	.status_bytes = 24,
};

static const struct dialect mpich = {
	.handle_bytes = sizeof(int),
	.world = 0x44000000,
	.self = 0x44000001,
	.null_comm = 0x04000000,
	.null_request = 0x2c000000,
	.null_type = 0x0c000000,
	.byte = 0x4c00010d,
	.no_op = 0x5800000e,
	.instant_request = 0x6c000000,
	.instant_mask = ~(word)0xff,
	.ignore_status = 1,
	.in_place = UINTPTR_MAX,
	.any_source = -2,
	.any_tag = -1,
	.proc_null = -1,
	.root = -3,
	.error_in_status = 17,
	.thread_multiple = 3,
	.cartesian = 2,
	.graph = 1,
	.status_layout = STATUS_MPICH,
	.status_bytes = 20,
	.status_source = 8,
};

static const struct dialect standard_abi = {
	.handle_bytes = sizeof(void *),
	.world = 0x101,
	.self = 0x102,
	.null_comm = 0x100,
	.null_request = 0x180,
	.null_type = 0x200,
	.byte = 0x247,
	.no_op = 0x3d,
	.instant_mask = UINTPTR_MAX,
	.in_place = 1,
	.any_source = -1,
	.any_tag = -2,
	.proc_null = -3,
	.root = -4,
	.error_in_status = 19,
	.thread_multiple = 4096,
	.cartesian = 211,
	.graph = 212,
	.status_layout = STATUS_OPAQUE,
	.status_bytes = 32,
};

/* The program may hold its own copy of a library's variable, and then that is the one in use. */
static word variable(void *scope, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	return (word)(address ? address : dlsym(scope, name));
}

static bool is_mpich(const char *version)
{
	return strstr(version, "MPICH") || strstr(version, "MVAPICH") ||
	       strstr(version, "Intel(R) MPI");
}

static struct dialect find_dialect(void *scope, const char *version)
{
	int major = -1, minor;

	if (mpi.Abi_get_version && !mpi.Abi_get_version(&major, &minor) && major == 1)
		return standard_abi;
	if (dlsym(scope, "ompi_mpi_comm_world")) {
		struct dialect dialect = open_mpi;

		dialect.world = variable(scope, "ompi_mpi_comm_world");
		dialect.self = variable(scope, "ompi_mpi_comm_self");
		dialect.null_comm = variable(scope, "ompi_mpi_comm_null");
		dialect.null_request = variable(scope, "ompi_request_null");
		dialect.instant_request = variable(scope, "ompi_request_empty");
		dialect.null_type = variable(scope, "ompi_mpi_datatype_null");
		dialect.byte = variable(scope, "ompi_mpi_byte");
		dialect.no_op = variable(scope, "ompi_mpi_op_no_op");
		return dialect;
	}
	if (is_mpich(version))
		return mpich;
	return (struct dialect){0};
}

/* "MPICH Version:  4.0.2\nMPICH Release date..." gives "MPICH Version: 4.0.2". */
static void copy_headline(char *out, const char *version)
{
	size_t length = 0;

	for (; *version && !strchr(",\n", *version) && length < MPI_NAME_BYTES - 1; version++) {
		if (*version != ' ' && *version != '\t')
			out[length++] = *version;
		else if (length && out[length - 1] != ' ')
			out[length++] = ' ';
	}
}

static void set_up(struct shm_mpi *shared, void *scope)
{
	static char version[VERSION_MOST_BYTES];
	int length;

#define QUERY(name, ...) mpi.name = (__typeof__(mpi.name))dlsym(scope, "PMPI_" #name);
	MPI_QUERIES(QUERY)
#undef QUERY
	/* These came with MPI-3, as did every other query that is made unconditionally. */
	if (mpi.Get_library_version && mpi.Type_size_x &&
	    !mpi.Get_library_version(version, &length))
		mpi.dialect = find_dialect(scope, version);
	mpi.handle_mask = mpi.dialect.handle_bytes == sizeof(int) ? UINT32_MAX : UINTPTR_MAX;
	mpi.spoils_exchanges = is_mpich(version);
	mpi.threaded = true;
	copy_headline(shared->library, version);
	shared->handle_bytes = mpi.dialect.handle_bytes;
	mpi.shared = shared;
}

bool library_adopt(void *scope)
{
	struct rt_thread *thread = rt_thread();
	static atomic_bool claimed;
	shm_offset shared = thread ? atomic_load(&thread->shm->parts[SHM_MPI]) : 0;
	/* A stub has no profiling interface. We do not define this name, so it cannot be ours. */
	void *identity = dlsym(scope, "PMPI_Comm_size");

	if (!identity)
		return false;
	hide_missing_functions(scope);
	if (!shared)
		return false;
	if (!atomic_exchange(&claimed, true))
		set_up(rt_at(thread, shared), scope);
	return mpi.shared && identity == (void *)mpi.Comm_size;
}

/* The standard leaves open whether sends that are complete at once share a handle. */
void library_started(void)
{
	struct dialect *dialect = &mpi.dialect;
	word requests[2] = {0};

	if (dialect->instant_request)
		return;
	for (int i = 0; i < 2; i++)
		mpi.Isend(NULL, 0, dialect->byte, dialect->proc_null, 0, dialect->self,
			  &requests[i]);
	if (requests[0] == requests[1])
		dialect->instant_request = requests[0];
	for (int i = 0; i < 2; i++)
		mpi.Request_free(&requests[i]);
}

/* A rank's child is no rank, and what it inherited points into its parent's memory. */
static void forked(void)
{
	mpi.shared = NULL;
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.forked = forked};

	hpcprof_rt_register(&hooks);
}
