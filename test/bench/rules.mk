.PHONY: bench

$(BUILD)/bench/timed: $(BUILD)/obj/test/bench/timed.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

bench: all unit-tests $(BUILD)/bench/timed
	@HPCPROF_BUILD=$(abspath $(BUILD)) test/bench/run $(ONLY)
