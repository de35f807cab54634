/* mpi_announce.c: `--announce` prints a line as a rank enters a matching call. */
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pattern.h"
#include "base/strbuf.h"
#include "collect/mpi.h"

void mpi_choose_announced(struct target *target)
{
	const char *expression = target->config->settings.announce;
	struct shm_mpi *shared = mpi_state(target)->shared;
	struct error err; /* the launcher has checked the expression */
	struct pattern *pattern = expression ? pattern_new(expression, &err) : NULL;

	if (!pattern)
		return;
	for (uint32_t id = 0; id < MPI_FUNCTIONS; id++)
		shared->announced[id] = pattern_matches(pattern, mpi_function_name(id));
	shared->announcing = true;
	pattern_free(pattern);
}

static void begin_argument(struct strbuf *line, const char *name)
{
	strbuf_format(line, "%s%s=", line->data[line->length - 1] == '(' ? "" : ", ", name);
}

static void print_data(struct target *target, struct strbuf *line, const char *prefix,
		       int64_t count, shm_offset type)
{
	const char *name = mpi_name(target, target_at(target, type, MPI_NAME_BYTES));

	if (count < 0)
		return;
	begin_argument(line, prefix);
	strbuf_format(line, "%lld %s", (long long)count, *name ? name : "of a derived type");
}

static void print_peer(struct strbuf *line, const char *role, int32_t peer, int32_t tag)
{
	if (peer == MPI_PEER_NONE && tag == MPI_TAG_NONE)
		return;
	begin_argument(line, role);
	if (peer >= 0)
		strbuf_signed(line, peer);
	else
		strbuf_add(line, peer == MPI_PEER_ANY    ? "any"
				 : peer == MPI_PEER_NONE ? "none"
							 : "outside");
	if (tag == MPI_TAG_NONE)
		return;
	begin_argument(line, "tag");
	if (tag == MPI_TAG_ANY)
		strbuf_add(line, "any");
	else
		strbuf_signed(line, tag);
}

/* A launcher forwards each rank's pipe in blocks, and would cut the lines of a full one in two. */
static void let_launcher_catch_up(void)
{
	enum { BACKLOG_BYTES = 2048, NAP_US = 200, MOST_NAPS = 500 };
	struct stat output;
	int pending;

	if (fstat(STDERR_FILENO, &output) < 0 || !S_ISFIFO(output.st_mode))
		return;
	for (int naps = 0; naps < MOST_NAPS && ioctl(STDERR_FILENO, FIONREAD, &pending) == 0 &&
			   pending > BACKLOG_BYTES;
	     naps++)
		usleep(NAP_US);
}

static void print_call(struct target *target, const struct shm_mpi_announcement *entered)
{
	const struct shm_mpi_call *call = mpi_call_at(target, entered->call);
	const char *name = call ? mpi_function_name(mpi_node_function(&call->node)) : NULL;
	const struct mpi_envelope *envelope = &entered->envelope;
	struct strbuf line = {0};

	if (!name)
		return;
	strbuf_format(&line, "rank %lld: %s(", (long long)MAX(target->process->head.rank, 0), name);
	print_data(target, &line, "send", entered->count, entered->type);
	print_peer(&line, mpi_class_of(name) == MPI_CLASS_COLLECTIVE ? "root" : "to", envelope->to,
		   envelope->send_tag);
	print_data(target, &line, "receive", entered->receive_count, entered->receive_type);
	print_peer(&line, "from", envelope->from, envelope->receive_tag);
	if (entered->requests >= 0) {
		begin_argument(&line, "requests");
		strbuf_signed(&line, entered->requests);
	}
	if (call->comm) {
		begin_argument(&line, "comm");
		strbuf_add(&line, mpi_comm_name(target, call->comm));
	}
	let_launcher_catch_up();
	say("%s)", strbuf_text(&line));
	strbuf_release(&line);
}

void mpi_print_announcements(struct target *target)
{
	const struct shm_thread *shared;
	uint64_t dropped = 0;

	for (uint32_t id = 0; (shared = target_thread(target, id)); id++) {
		const struct shm_mpi_thread *thread = mpi_thread(target, shared);
		struct shm_mpi_announcements *ring =
			thread ? target_at(target, thread->announcements, sizeof(*ring)) : NULL;

		if (!ring)
			continue;
		for (int n = 0; n < MPI_ANNOUNCEMENTS && ring->read != ring->written; n++) {
			print_call(target, &ring->ring[ring->read % MPI_ANNOUNCEMENTS]);
			ring->read++;
		}
		dropped += ring->dropped;
	}
	if (dropped && target->ended)
		say("rank %lld: %llu calls were not announced, since printing had stalled",
		    (long long)target->process->head.rank, (unsigned long long)dropped);
}
