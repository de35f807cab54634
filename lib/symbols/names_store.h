/* names_store.h: the inside of struct names, for the files of this folder alone. */
#pragma once

#include "symbols/binary.h"
#include "symbols/names.h"

struct named_address {
	uint64_t address;
	uint32_t first_frame, frame_count;
	bool was_asked;
};

/* Shares nothing with other binaries, so that each can be resolved on a thread of its own. */
struct named_binary {
	const char *id;
	VEC(struct named_address) addresses;
	struct idmap address_ids;
	VEC(struct source_frame) frames;
	struct strtab strings;

	struct binary *binary; /* NULL until it is needed, and if it is not to be found */
	struct strtab tried_paths;
	size_t tried_folders;
	bool was_prepared;
};

struct names {
	struct strtab folders, ids;
	VEC(struct named_binary *) binaries; /* numbered as the ids are */
	struct strtab warnings, strings;
	VEC(struct source_frame) answer;
};

struct named_binary *names_binary(struct names *names, const char *id);

/* Copies the frames. Of two accounts of one address, the fuller stays. */
struct named_address *named_binary_store(struct named_binary *named, uint64_t address,
					 const struct source_frame *frames, size_t count);

/* Finds or resolves an address, and marks it as asked for. NULL if the binary is missing. */
struct named_address *named_binary_ask(struct named_binary *named, const struct names *names,
				       const struct module *module, uint64_t address);

struct addresses {
	uint64_t *at;
	size_t count, capacity;
};

/* The same for many, which it sorts. Returns whether any was found. */
bool named_binary_ask_all(struct named_binary *named, const struct names *names,
			  const struct module *module, struct addresses *addresses);

/* The paths of the files in a folder that have this suffix, or it and .gz. Release the table. */
int list_files(const char *folder, const char *suffix, struct strtab *paths, struct error *err);
