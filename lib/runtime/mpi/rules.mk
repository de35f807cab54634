# MPI's part of the runtime is a library of its own, since exporting MPI's names would disturb
# programs that only probe for them. It needs no MPI to build.
# hiding.c reads the number of symbols from the older kind of hash table.
MPI_RUNTIME_OBJECTS := $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(wildcard lib/runtime/mpi/*.c))

all: $(BUILD)/lib/hpcprof/libhpcprof-mpi.so

$(BUILD)/lib/hpcprof/libhpcprof-mpi.so: $(MPI_RUNTIME_OBJECTS) $(BUILD)/lib/hpcprof/libhpcprof.so
	$(CC) $(RUNTIME_LDFLAGS) -Wl,-soname,libhpcprof-mpi.so -Wl,-z,defs -Wl,-rpath,'$$ORIGIN' \
		-Wl,--hash-style=both -o $@ $^ $(RUNTIME_LIBRARIES)
