SOAK_RUNS ?= 1000
SOAK_KILLS ?= 200

.PHONY: soak
soak: all
	@HPCPROF_BUILD=$(abspath $(BUILD)) test/soak/run $(SOAK_RUNS) $(SOAK_KILLS)
