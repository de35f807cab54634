#!/usr/bin/env bats
# The unwinder on its own, the rules for signal handlers, and AArch64 under emulation.
load helpers
load programs/sampling/build

CROSS=aarch64-linux-gnu-gcc
EMULATE=(qemu-aarch64 -L /usr/aarch64-linux-gnu)

# build_comparison COMPILER [FLAG...]
build_comparison() {
	local compiler=$1
	shift
	compile "$compiler" sampling/against_backtrace.c -D_GNU_SOURCE -I"$ROOT/lib" \
		"$ROOT"/lib/runtime/unwind/*.c "$@"
}

@test "the unwinder agrees with backtrace() in stubs, signal frames, realigned stacks and the vDSO" {
	for level in -O2 -O0; do
		build_comparison gcc "$level"
		run -0 timeout 100 ./against_backtrace
		same "$output" "3000 compared, 0 different"
	done
}

@test "it agrees on clang's code, and while the loader binds names lazily" {
	build_comparison clang -fno-pie -no-pie -Wl,-z,lazy
	LD_BIND_NOT=1 run -0 timeout 100 ./against_backtrace
	same "$output" "3000 compared, 0 different"
}

@test "it agrees on AArch64, with signed return addresses" {
	need qemu-aarch64
	build_comparison "$CROSS" -mbranch-protection=standard
	run -0 timeout 200 "${EMULATE[@]}" -cpu max,pauth-impdef=on ./against_backtrace
	same "$output" "3000 compared, 0 different"
}

@test "the runtime samples an AArch64 program with whole stacks" {
	need qemu-aarch64 "$CROSS"
	make -s -j2 -C "$ROOT" CC="$CROSS" CFLAGS=-O2 BUILD="$PWD/arm" \
		"$PWD/arm/lib/hpcprof/libhpcprof.so"
	compile "$CROSS" sampling/stacks.c -D_GNU_SOURCE -mbranch-protection=standard
	profile env -u LD_PRELOAD "${EMULATE[@]}" -cpu max,pauth-impdef=on \
		-E LD_PRELOAD="$PWD/arm/lib/hpcprof/libhpcprof.so" ./stacks handler
	between "$(cell work total_s)" 0.25 0.35
	between "$(cell main total_s)" 0.25 0.35
}

@test "code that the signal handler runs calls nothing that is unsafe there" {
	need nm
	cd "$BUILD/obj/pic/lib/runtime"
	ld -r -o "$BATS_TEST_TMPDIR/handler.o" unwind/*.o sample/{handler,signal,source,timer,tree,weight}.o \
		core/{attach,link,modules}.o trace/trace.o
	run -0 nm -u --format=posix "$BATS_TEST_TMPDIR/handler.o"
	safe='mem(cpy|set|cmp|move)|bcmp|syscall|pthread_self|__errno_location|__stack_chk_\w+|__aarch64_\w+'
	data='_GLOBAL_OFFSET_TABLE_|__libc_stack_end'
	contains "$output" pthread_self
	same "$(grep -Ev "^($safe|$data) " <<<"$output")" ""
}

@test "the runtime needs only the C library, binds at load time and exports only hooks" {
	need readelf nm
	library=$BUILD/lib/hpcprof/libhpcprof.so
	same "$(readelf -d "$library" | grep NEEDED | grep -Ev '\[(libc|libdl|libpthread|ld-linux)')" ""
	contains "$(readelf -d "$library")" BIND_NOW
	lacks "$(nm -D "$library")" __tls_get_addr
	lacks "$(nm -D --defined-only "$library")" unwind
}
