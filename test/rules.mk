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
