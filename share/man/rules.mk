# The commands' pages come from the binary's own tables, and the formats' from their specifications.
MAN_DIR := $(BUILD)/share/man
FORMAT_PAGES := $(patsubst formats/%.md,$(MAN_DIR)/man5/hpcprof-%.5,$(wildcard formats/*.md))

.PHONY: manual
manual: $(MAN_DIR)/man1/hpcprof.1 $(FORMAT_PAGES)

$(MAN_DIR)/man1/hpcprof.1: $(BUILD)/bin/hpcprof
	@mkdir -p $(@D)
	for command in $$($< manual); do $< manual $$command >$(@D)/hpcprof-$$command.1 || exit; done
	$< manual hpcprof >$@

$(MAN_DIR)/man5/hpcprof-%.5: formats/%.md share/man/markdown.awk
	@mkdir -p $(@D)
	awk -v name=hpcprof-$* -v release=$(VERSION) -f share/man/markdown.awk $< >$@
