# The wrapper for Chapel's launcher. It finds the binary relative to itself.
CHAPEL_WRAPPER := $(BUILD)/share/hpcprof/chapel/hpcprof-chapel

all: $(CHAPEL_WRAPPER)

$(CHAPEL_WRAPPER): share/chapel/hpcprof-chapel
	install -D -m 755 $< $@
