#!/usr/bin/env bats
# Function names and source lines, and how they outlive the program.
load helpers

SOURCES=$PROGRAMS/symbols

# frames BINARY: address, name, symbol, file, line and flags for every instruction in it.
frames() {
	"${OBJDUMP:-objdump}" -d "$1" | awk -F: '/^ +[0-9a-f]+:/ { print $1 }' |
		"$BUILD/test/resolve" "$1"
}

# names BINARY: each name in it between bars.
names() {
	echo "|$(frames "$@" | cut -f2 | sort -u | tr '\n' '|')"
}

# flags BINARY FUNCTION
flags() {
	frames "$1" | awk -F'\t' -v name="$2" '$2 == name { print $6 }' | sort -u
}

line_of() {
	grep -n "$1" "$SOURCES/inlined.c" | cut -d: -f1
}

# has_inlined_lines BINARY: some instruction is two inlined calls deep, each at the right line.
has_inlined_lines() {
	contains "$(frames "$1" | awk -F'\t' '{ printf "%s %s:%s,", $2, $4, $5 }')" \
		"hot $SOURCES/inlined.c:$(line_of 'calls middle'),middle $SOURCES/inlined.c:$(
			line_of 'calls innermost'
		),innermost $SOURCES/inlined.c:$(line_of 'the hot line'),"
}

split_debug_file() {
	objcopy --only-keep-debug "$1" "$1.debug"
	strip "$1"
	objcopy --add-gnu-debuglink="$1.debug" "$1"
}

# The run in this folder names the first build's functions and lines.
has_original_names() {
	between "$(cell hot total_pct)" 80 100
	same "$(cell innermost line --view lines | head -1)" "$(line_of 'the hot line')"
	lacks "$(hpcprof report 2>&1)" rebuilt
}

# run_and_kill_all: leaves the run of a program that was killed together with hpcprof.
run_and_kill_all() {
	setsid hpcprof run -q ./inlined forever 3>&- &
	local group=$! tries
	for ((tries = 0; tries < 200; tries++)); do
		[ -z "$(cell innermost self_s)" ] || break
		sleep 0.1
	done
	kill -KILL -- "-$group"
	wait "$group" || true
}

@test "symbols are spelt as their authors wrote them" {
	while read -r symbol name; do
		same "$("$BUILD/test/resolve" -s "$symbol")" "$name"
	done <<-'EOF'
		_ZN9LAMMPS_NS9PairLJCut7computeEii LAMMPS_NS::PairLJCut::compute(int, int)
		_ZN1a1bEi.isra.0.cold a::b(int)
		_Z5twiceIiET_S0_ twice<int>(int)
		_Z1fIiESt6vectorIT_SaIS1_EEv f<int>()
		_ZN12_GLOBAL__N_11fIiEEvv (anonymous namespace)::f<int>()
		_ZN1AltERKS_ A::operator<(A const&)
		_ZlsIiER1AS1_T_ operator<< <int>(A&, int)
		_ZNK1AcviEv A::operator int() const
		_Znwm operator new(unsigned long)
		_Z4nameB5cxx11v name()
		_ZZ4mainENKUliE_clEi main::{lambda(int)#1}::operator()(int) const
		_ZThn8_N1A1fEv non-virtual thunk to A::f()
		_Znot_mangled _Znot_mangled
		__physics_MOD_advance physics::advance
		__physics_MOD_advance._omp_fn.3 physics::advance
		__grid.halo_MOD_swap grid::halo::swap
		physics_mp_advance_ physics::advance
		_QMphysicsPadvance physics::advance
		_QPlegacy legacy
		dgemm_ dgemm
		MAIN__ MAIN
		solve.constprop.0.isra.0 solve
		solve.lto_priv.0 solve
		main.omp_outlined_debug__ main
		memcpy@@GLIBC_2.14 memcpy
		runtime.mallocgc runtime.mallocgc
	EOF
}

@test "inlined functions have their own frames and lines, from gcc and clang" {
	for compiler in gcc clang; do
		for debug in -gdwarf-4 -gdwarf-5 -gz -gsplit-dwarf; do
			compile $compiler symbols/inlined.c $debug
			has_inlined_lines inlined
		done
	done
}

@test "overloads stay apart, and a function has one name whether inlined or not" {
	local name
	for compiler in g++ clang++; do
		compile $compiler symbols/shapes.cpp -fopenmp
		run -0 names shapes
		for name in 'Mesh::refine(int)' 'Mesh::refine(double)' 'Mesh::label() const' \
			'twice<int>(int)' 'sweep(int)'; do
			contains "$output" "|geometry::$name|"
		done
		lacks "$output" _omp_
		lacks "$output" .omp
		same "$(flags shapes 'geometry::(anonymous namespace)::local(geometry::Mesh const&, unsigned long, char const*)')" $'0\n8'
	done
}

@test "Fortran procedures have their modules, and the program its name" {
	compile gfortran symbols/solver.f90 -fopenmp -fno-inline
	run -0 names solver
	for name in weather legacy physics::advance physics::advance::smooth; do
		contains "$output" "|$name|"
	done
	lacks "$output" _omp_fn

	compile gfortran symbols/solver.f90 -fopenmp -fno-inline -g0
	run -0 names solver
	for name in MAIN legacy physics::advance smooth; do
		contains "$output" "|$name|"
	done
}

@test "a C function keeps its trailing underscore" {
	compile gcc symbols/inlined.c -DHOT=hot_ -g0
	contains "$(names inlined)" '|hot_|'
}

@test "a stripped function is named by its start, never after its neighbour" {
	compile gcc symbols/neighbours.c -shared -fPIC -fno-toplevel-reorder
	read -r start size _ < <(nm -S neighbours | grep ' hidden')
	strip neighbours
	for offset in 0 5 $((16#$size - 1)); do
		same "$("$BUILD/test/resolve" neighbours "$(printf %x $((16#$start + offset)))" | cut -f2)" \
			"$(printf 'neighbours+0x%x' $((16#$start)))"
	done
	contains "$(names neighbours)" '|exported_after|exported_before|'
}

@test "stubs are named after the function that they lead to" {
	for flags in '' '-Wl,-z,now' '-fcf-protection -Wl,-z,ibtplt'; do
		[[ $flags != -fcf* || $(uname -m) == x86_64 ]] || continue
		# shellcheck disable=SC2086
		compile gcc symbols/inlined.c $flags
		contains "$(names inlined)" '|clock@plt|'
	done
}

@test "an AArch64 binary's stubs and inlined functions are named" {
	compile aarch64-linux-gnu-gcc symbols/inlined.c
	export OBJDUMP=aarch64-linux-gnu-objdump
	contains "$(names inlined)" '|clock@plt|'
	has_inlined_lines inlined
}

@test "the vDSO's functions are named" {
	# shellcheck disable=SC2046
	contains "$("$BUILD/test/resolve" '[vdso]' $(printf '%x ' $(seq 0 4 8192)) | cut -f2)" clock_gettime
}

@test "code without -g or without optimisation is flagged" {
	for compiler in gcc clang; do
		compile $compiler symbols/inlined.c
		same "$(flags inlined hot)" 0
		compile $compiler symbols/inlined.c -g0
		same "$(flags inlined hot)" 2
		compile $compiler symbols/inlined.c -O0
		same "$(flags inlined hot)" 4
	done
}

@test "a separate debug file is found by its link, with a build id or without" {
	for id in sha1 none; do
		compile gcc symbols/inlined.c -Wl,--build-id=$id
		split_debug_file inlined
		has_inlined_lines inlined
		mkdir -p .debug
		mv inlined.debug .debug
		has_inlined_lines inlined
	done
}

@test "another build's debug file is not used" {
	for id in sha1 none; do
		compile gcc symbols/inlined.c -DHOT=rebuilt -Wl,--build-id=$id
		objcopy --only-keep-debug inlined other.debug
		compile gcc symbols/inlined.c -Wl,--build-id=$id
		split_debug_file inlined
		cp other.debug inlined.debug
		run -0 names inlined
		lacks "$output" rebuilt
		contains "$output" '|inlined+0x'
	done
}

@test "debug information that dwz shared between binaries is followed" {
	need dwz
	compile gcc symbols/inlined.c
	cp inlined twin
	dwz -m shared.debug -M shared.debug inlined twin
	has_inlined_lines inlined
	rm shared.debug
	contains "$(names inlined)" '|hot|'
}

@test "names and lines outlive a rebuild and a deletion, and no binary is left in the run (R2)" {
	compile gcc symbols/inlined.c
	hpcprof run -q ./inlined
	same "$(find hpcprof.data -name binaries)" ""
	compile gcc symbols/inlined.c -DHOT=rebuilt -O1
	has_original_names
	rm inlined
	has_original_names
}

@test "a killed run's names outlive overwriting the program in place (R2)" {
	for id in sha1 none; do
		compile gcc symbols/inlined.c -DHOT=rebuilt -Wl,--build-id=$id
		mv inlined other
		compile gcc symbols/inlined.c -Wl,--build-id=$id
		run_and_kill_all
		until cp other inlined; do sleep 0.1; done
		has_original_names
		rm -r hpcprof.data
	done
}

@test "a killed run keeps a large program and its separate debug file (R2)" {
	compile gcc symbols/inlined.c
	split_debug_file inlined
	head -c 8M /dev/zero >>inlined
	run_and_kill_all
	until truncate -s 0 inlined inlined.debug; do sleep 0.1; done
	has_original_names
}

@test "with neither names nor the binary, code is shown by address, with a warning (R2)" {
	compile gcc symbols/inlined.c
	hpcprof run -q ./inlined
	rm hpcprof.data/*/*.names
	has_original_names
	compile gcc symbols/inlined.c -DHOT=rebuilt
	run -0 hpcprof report
	contains "$output" inlined+0x
	contains "$output" 'is gone or has changed'
	lacks "$output" rebuilt
}

@test "a names file reads with CRLF, counts up to a cut, and names a damaged line" {
	compile gcc symbols/inlined.c
	hpcprof run -q ./inlined
	rm inlined
	file=$(echo hpcprof.data/*/*.names)
	cp "$file" whole
	sed 's/$/\r/' whole >"$file"
	has_original_names
	head -n -1 whole >"$file"
	has_original_names
	contains "$(hpcprof report)" 'cut short'
	sed '3s/\t0\t/\tx\t/' whole >"$file"
	run -2 hpcprof report
	contains "$output" ".names:3: expected a count, got 'x'"
}

@test "the specification's example reads, and is in canonical form" {
	"$BUILD/test/resolve" -n "$ROOT/formats/example.names" >written
	diff <(tail -n +2 "$ROOT/formats/example.names") <(tail -n +2 written)
}

@test "on a machine without libdw the program runs, and the run keeps what naming needs" {
	compile cc sampling/processes.c -D_GNU_SOURCE
	mkdir broken && touch broken/libdw.so.1
	LD_LIBRARY_PATH=$PWD/broken run -0 hpcprof run ./processes works
	contains "$output" "functions have no names: cannot load $PWD/broken/libdw.so.1"
	rm processes
	between "$(cell work total_pct)" 90 100
}

@test "long naming and reading show their progress on a terminal, and nowhere else" {
	need script
	compile cc sampling/processes.c -D_GNU_SOURCE
	compile cc symbols/hasty_clock.c -shared -fPIC
	export ASAN_OPTIONS=verify_asan_link_order=0
	both="export LD_PRELOAD=$PWD/hasty_clock; hpcprof run -q ./processes spawns; hpcprof report"
	run -0 script -qec "$both" /dev/null
	contains "$output" $'\rhpcprof: naming functions 100%'
	contains "$output" $'\rhpcprof: reading 100%'
	run -0 sh -c "$both"
	lacks "$output" $'\r'
}
