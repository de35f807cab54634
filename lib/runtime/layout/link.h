/*
 * link.h: how a process reaches its collector, which listens on two abstract sockets.
 *
 * Connecting to the first announces a new program; the answer is a greeting, with the shared memory
 * if the program is to be measured. Connecting to the second asks the collector to look at the
 * shared memory now; it hangs up when it has. The program sends nothing, so it cannot stall the
 * collector.
 */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#define COLLECTOR_VARIABLE "HPCPROF_COLLECTOR"
#define SPAWN_VARIABLE "HPCPROF_SPAWN"

enum link_kind { LINK_ANNOUNCE, LINK_CALL, LINK_KINDS };
enum { LINK_NAME_LIMIT = 100 };

/* The release stays first in every release, so that a mismatch can be told. */
struct greeting {
	char release[32];
	unsigned long size_bytes;
};

/* Returns the address's length, or 0 if the name is too long. */
static inline socklen_t link_address(struct sockaddr_un *address, const char *name,
				     enum link_kind kind)
{
	size_t length = 0;

	address->sun_family = AF_UNIX;
	address->sun_path[0] = '\0';
	for (; name[length]; length++) {
		if (length == LINK_NAME_LIMIT)
			return 0;
		address->sun_path[1 + length] = name[length];
	}
	if (kind == LINK_CALL)
		address->sun_path[1 + length++] = '+';
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

/* Each of the preloaded libraries states its release in a note, within its first page. */
#define RELEASE_MARK "hpcprof runtime "
#define STATE_RELEASE \
	static const struct { \
		unsigned name_bytes, text_bytes, type; \
		char name[8], text[48]; \
	} release_note __attribute__((used, section(".note.hpcprof"), aligned(4))) = { \
		8, 48, 1, "hpcprof", RELEASE_MARK HPCPROF_RELEASE}
