# Unit and property tests: each test/unit/NAME.c is a program, linked with the library, that a
# .bats file runs as $BUILD/test/NAME.
UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/test/%,$(wildcard test/unit/*.c))

.PHONY: test unit-tests
.SECONDARY:
unit-tests: $(UNIT_TESTS)

.SECONDEXPANSION:
$(BUILD)/test/%: $(BUILD)/obj/test/unit/%.o $$(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

test: all unit-tests browser-tools
	HPCPROF_BUILD=$(abspath $(BUILD)) test/run $(TESTS)

.PHONY: lint sanitize
lint: lint-page
	$(MAKE) -s -j$$(nproc) BUILD=$(BUILD)/gcc CC=gcc WERROR=1 all unit-tests
	$(MAKE) -s -j$$(nproc) BUILD=$(BUILD)/clang CC=clang WERROR=1 all unit-tests
	.ci/lint $(PROJECT_FLAGS)

# A finding aborts, so that no test can mistake it for an exit status that it expects.
# ASan is linked statically because the wrapper of a rank starts with the runtime preloaded.
SANITIZED := -O1 -g -fno-sanitize-recover=all
THREADED_TESTS := $(wildcard test/report.bats test/diff.bats test/merge*.bats test/import*.bats test/timeline.bats)
sanitize:
	ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1 \
		$(MAKE) BUILD=$(BUILD)/asan CFLAGS='$(SANITIZED) -fsanitize=address,undefined' \
		LDFLAGS=-static-libasan test
	TSAN_OPTIONS=halt_on_error=1:abort_on_error=1 \
		$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='$(SANITIZED) -fsanitize=thread' LDFLAGS=-static-libtsan \
		test TESTS='$(THREADED_TESTS)'
