# The preloaded library. It lives inside other people's programs, so it needs libc alone, exports
# only its hooks, binds every name at load time (a signal handler must not enter the loader), and
# takes no sanitizer, whose runtime would have to come first in the program.
RUNTIME_DIR := $(BUILD)/lib/hpcprof
without_sanitizers = $(filter-out -fsanitize% -fno-sanitize% --coverage,$(1))
RUNTIME_CFLAGS = $(call without_sanitizers,$(CFLAGS)) -fPIC -fvisibility=hidden \
	-ftls-model=initial-exec -fasynchronous-unwind-tables -fno-plt -U_FORTIFY_SOURCE
RUNTIME_LDFLAGS = $(call without_sanitizers,$(CFLAGS) $(LDFLAGS)) -shared -Wl,-z,now \
	-Wl,-z,nodelete -Wl,-z,noexecstack -Wl,--build-id -Wl,--as-needed
# Before glibc 2.34 these parts of libc were libraries of their own.
RUNTIME_LIBRARIES := -ldl -pthread

runtime_objects_of = $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(1))
RUNTIME_SOURCES := $(filter-out lib/runtime/mpi/%,$(wildcard lib/runtime/*/*.c))

# The collector walks the stacks of blocked threads with the runtime's unwinder.
LIBRARY_SOURCES += $(wildcard lib/runtime/unwind/*.c)

all: $(if $(RUNTIME_SOURCES),$(RUNTIME_DIR)/libhpcprof.so)

$(RUNTIME_DIR)/libhpcprof.so: $(call runtime_objects_of,$(RUNTIME_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_LDFLAGS) -Wl,-soname,libhpcprof.so -Wl,-z,defs -o $@ $^ $(RUNTIME_LIBRARIES)

$(BUILD)/obj/pic/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(RUNTIME_CFLAGS) -MMD -MP -c -o $@ $<
