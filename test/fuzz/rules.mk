# `make fuzz` runs each test/fuzz/NAME.c under libFuzzer, ASan and UBSan for FUZZ_SECONDS, starting
# from test/fixtures/NAME if there is one. FUZZERS picks some. Findings land in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard test/fuzz/*.c)))
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_RUNS := $(FUZZERS:%=fuzz-%)

.PHONY: fuzz $(FUZZ_RUNS)
fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_RUNS)

.SECONDEXPANSION:
$(BUILD)/fuzzers/%: $(BUILD)/obj/test/fuzz/%.o $$(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(FUZZ_RUNS): fuzz-%: $(BUILD)/fuzzers/%
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(BUILD)/$*- -verbosity=0 \
		-print_final_stats=1 $(BUILD)/corpus/$* $(wildcard test/fixtures/$*)
