# The hook that wraps ranks is a preloaded library of its own, since `stat` needs it without the
# runtime. It is freestanding so that the compiler does not turn its loops into calls.
HOOK_SOURCE := lib/launch/hook/hook.c
HOOK := $(BUILD)/lib/hpcprof/libhpcprof-launch.so
LIBRARY_SOURCES := $(filter-out $(HOOK_SOURCE),$(LIBRARY_SOURCES))

all: $(HOOK)

$(HOOK): $(HOOK_SOURCE) lib/runtime/layout/place.h
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(RUNTIME_CFLAGS) -ffreestanding \
		$(RUNTIME_LDFLAGS) -Wl,-z,initfirst -o $@ $<
