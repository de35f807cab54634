/*
 * resolve BINARY [ADDRESS...]: prints what stands at each hexadecimal address, or at each on
 * standard input: one line per inlined function, of address, name, symbol, file, line and flags.
 * resolve -s SYMBOL...: prints how each symbol is spelt.
 * resolve -n FILE: reads a names file, and writes it again.
 */
#include <inttypes.h>
#include <stdio.h>

#include "symbols/elf_file.h"
#include "symbols/names_store.h"
#include "symbols/spelling.h"

static void print_frames(struct resolver resolver, const struct module *module, const char *text)
{
	uint64_t address = strtoull(text, NULL, 16);
	const struct source_frame *frames;
	size_t count = resolver.resolve(resolver.context, module, address, &frames);

	for (size_t i = 0; i < count; i++)
		printf("%" PRIx64 "\t%s\t%s\t%s\t%u\t%u\n", address, frames[i].name,
		       frames[i].symbol, frames[i].file, frames[i].line, frames[i].flags);
}

static int print_spellings(char **symbols)
{
	struct strbuf name = {0};

	for (; *symbols; symbols++, name.length = 0) {
		spell_symbol(&name, *symbols, true);
		puts(strbuf_text(&name));
	}
	strbuf_release(&name);
	return 0;
}

static int rewrite_names(const char *path)
{
	struct names *names = names_new();
	struct strbuf text = {0};
	struct lines lines;
	struct error err;

	if (lines_open(&lines, path, &err) < 0 || names_read(names, &lines, &err) < 0) {
		say("%s", err.message);
		exit(2);
	}
	vec_each(named, &names->binaries)
		vec_each(entry, &(*named)->addresses)
			entry->was_asked = true;
	names_write(names, &text);
	fputs(strbuf_text(&text), stdout);
	strbuf_release(&text);
	lines_close(&lines);
	names_free(names);
	return 0;
}

int main(int argc, char **argv)
{
	char id[BINARY_ID_BYTES], line[64];
	struct elf_file file;

	if (argc > 1 && !strcmp(argv[1], "-s"))
		return print_spellings(argv + 2);
	if (argc == 3 && !strcmp(argv[1], "-n"))
		return rewrite_names(argv[2]);
	if (argc < 2 || !elf_file_open(&file, argv[1], NULL))
		return 2;
	elf_file_id(&file, id);
	elf_file_close(&file);

	struct names *names = names_new();
	struct module module = {id, argv[1]};

	for (int i = 2; i < argc; i++)
		print_frames(names_resolver(names), &module, argv[i]);
	while (argc == 2 && fgets(line, sizeof(line), stdin))
		print_frames(names_resolver(names), &module, line);
	names_free(names);
	return 0;
}
