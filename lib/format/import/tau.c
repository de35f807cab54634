/* tau.c: TAU's profiles. A process has a file for each thread and metric. */
#include <math.h>

#include "format/import/tau_tree.h"
#include "format/importer.h"

static bool recognises(const char *name, const char *start, size_t length)
{
	struct text text = {start, length}, line, metric;
	int64_t rows;

	(void)name;
	return text_take_line(&text, &line) && tau_parse_banner(line, &rows, &metric);
}

static bool parse_name(const char *path, struct import_identity *identity)
{
	struct text name = text_file_name(path);

	return text_drop_prefix(&name, "profile.") && text_take_digits(&name, &identity->rank) &&
	       text_drop_prefix(&name, ".") && text_take_digits(&name, &identity->context) &&
	       text_drop_prefix(&name, ".") && text_take_digits(&name, &identity->thread) &&
	       !name.length;
}

static int identify(struct lines *file, struct import_identity *identity, struct error *err)
{
	struct text start = {file->next, file->end - file->next}, line, metric = {"", 0};
	struct text folder = {file->name, text_file_name(file->name).at - file->name};
	const char *subfolder = text_find(folder, "MULTI__");
	int64_t rows;

	if (text_take_line(&start, &line))
		tau_parse_banner(line, &rows, &metric);
	/* The first metric is the one that reports show, so time goes first. */
	identity->part = xformat("%d%.*s", !tau_metric_is_time(metric) + !text_is(metric, "TIME"),
				 (int)metric.length, metric.at);
	if (!parse_name(file->name, identity)) {
		identity->context = identity->thread = 0;
		return importer_identify_by_name(file, identity, err);
	}
	if (subfolder && strchr(subfolder, '/') == text_end(folder) - 1)
		folder = text_before(folder, subfolder);
	identity->origin = xformat("%.*sprofile.%%", (int)folder.length, folder.at);
	return 0;
}

static int64_t number_attribute(const struct tau_file *tau, const char *name, int decimals,
				struct process *process)
{
	const char *text = tau_attribute(tau, name, &process->arena);
	int64_t value;

	return text && text_number((struct text){text, strlen(text)}, decimals, &value) ? value : 0;
}

static void add_metadata(const struct tau_file *tau, struct process *process)
{
	static const char *const infos[][2] = {{"Command Line", "command"}, {"CPU Type", "cpu"}};
	const char *value;

	for (size_t i = 0; i < COUNT_OF(infos); i++)
		if ((value = tau_attribute(tau, infos[i][0], &process->arena)))
			process_set_info(process, infos[i][1], value);
	if ((value = tau_attribute(tau, "Hostname", &process->arena)))
		process->head.host = value;
	if ((value = tau_attribute(tau, "Executable", &process->arena)))
		process->head.program = basename(value);
	process->head.pid = number_attribute(tau, "pid", 0, process);
	process->head.start_unix_ns =
		MAX(number_attribute(tau, "Starting Timestamp", 3, process), 0);
}

/* TAU_COMM_MATRIX gives an event for each destination. */
static void add_peer(const struct user_event *event, struct process *process)
{
	struct text name = {event->name, strlen(event->name)};
	double bytes = round(event->mean * (double)event->count);
	int64_t peer;

	if (!text_drop_prefix(&name, "Message size sent to node ") ||
	    !(name = text_trim(name), text_take_digits(&name, &peer)) || name.length || bytes < 0 ||
	    bytes > (double)IMPORT_AMOUNT_LIMIT)
		return;
	*vec_add(&process->mpi_peers) = (struct mpi_peer){
		.thread = event->thread,
		.peer = peer,
		.sent_messages = event->count,
		.sent_bytes = (uint64_t)bytes,
		.last_send = NONE,
	};
}

/* Leaves out markers of extremes, and "EVENT : PATH", which restate other events. */
static void add_events(const struct tau_file *tau, struct process *process, uint32_t thread)
{
	struct strtab names = {0};

	vec_each(event, &tau->events)
		strtab_string(&names, event->name);
	vec_each(event, &tau->events) {
		struct text name = {event->name, strlen(event->name)};
		bool restates = text_starts(name, "[GROUP=MAX_MARKER]") ||
				text_starts(name, "[GROUP=MIN_MARKER]");
		const char *colon = strstr(name.at, " : ");

		if (colon) {
			struct text plain = text_trim(text_before(name, colon));

			restates |= strtab_find(&names, plain.at, plain.length) != NONE;
		}
		if (restates)
			continue;
		event->thread = thread;
		event->name = arena_string(&process->arena, event->name);
		*vec_add(&process->user_events) = *event;
		add_peer(event, process);
	}
	strtab_release(&names);
}

static int read_tau(struct lines *file, struct import *import, struct error *err)
{
	struct process *process = import->process;
	struct tau_file tau;
	uint32_t thread = 0;
	int status = tau_file_read(&tau, file, err);
	bool first_of_thread;

	while (thread < process->threads.count &&
	       process->threads.at[thread].tid != import->identity->thread)
		thread++;
	first_of_thread = thread == process->threads.count;
	if (status == 0) {
		if (first_of_thread) {
			vec_add(&process->threads)->tid = import->identity->thread;
			add_events(&tau, process, thread);
		}
		if (first_of_thread && !thread)
			add_metadata(&tau, process);
		tau_add_costs(&tau, process, thread, first_of_thread && tau.is_time);
		process->head.wall_ns =
			MAX(process->head.wall_ns, process->threads.at[thread].wall_ns);
		importer_note_end(file, import, tau.cut);
		process->cut |= tau.cut;
		if (tau.had_negative)
			process_warn(process, "TAU wrote negative values, which count as 0");
	}
	tau_file_release(&tau);
	return status;
}

REGISTER(importer, tau) = {
	.name = "tau",
	.recognises = recognises,
	.identify = identify,
	.read = read_tau,
};
