# `make` builds into build/, laid out as an install is. Parts with rules of their own bring a rules.mk.
VERSION := 0.3.0
BUILD := build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -DHPCPROF_RELEASE='"$(VERSION)"' -Ilib -Ishare/include \
	-I$(BUILD)/generated
# libdw and PCRE2 are loaded on first use: see lib/base/lazy.h.
LIBRARIES := -lelf -lz -ldl -lm -pthread

objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIBRARY_SOURCES := $(filter-out lib/runtime/%,$(wildcard lib/*/*.c lib/*/*/*.c))
LIBRARY_OBJECTS = $(call objects_of,$(LIBRARY_SOURCES))
COMMAND_OBJECTS := $(call objects_of,$(wildcard cmd/*.c))

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/bin/hpcprof

include $(wildcard lib/*/rules.mk lib/*/*/rules.mk share/*/rules.mk test/rules.mk test/*/rules.mk)

$(BUILD)/bin/hpcprof: $(COMMAND_OBJECTS) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# The release is compiled in.
$(BUILD)/obj/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
