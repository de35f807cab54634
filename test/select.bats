#!/usr/bin/env bats
# TAU's selection files, at run time and built into a program.

load helpers
load programs/instrument/helpers

# section NAME PATTERN...: writes one to standard output.
section() {
	local name=$1
	shift
	each_line "BEGIN_$name" "$@" "END_$name"
}

# The functions of the last run, in one line.
functions() {
	hpcprof report --format tsv --no-header --columns name 2>/dev/null | LC_ALL=C sort | paste -sd' '
}

# hooks FUNCTION PROGRAM: how many hooks the function's code calls.
hooks() {
	objdump -d "--disassemble=$1" "$2" | grep -c __cyg_profile_func || true
}

@test "an excluded function's time and calls go to its first instrumented caller" {
	instrument gcc instrument/calls.c
	section EXCLUDE_LIST helper tiny >select.tau
	run -3 profile --select select.tau ./calls 2000000
	same "$(paths)" "$(each_line 'main 1' 'main/inlined 7' 'main/middle 1' 'main/middle/leaf 5' 'main/tiny_but_wanted 7')"
	between "$(cell middle self_s)" 0.05 3
	lacks "$(hpcprof report)" "matched nothing"
}

@test "an include list takes only what it names, and exclusion wins" {
	instrument gcc instrument/calls.c
	{ section INCLUDE_LIST main 'tiny#' 'le?f' && section EXCLUDE_LIST '"#wanted"'; } >select.tau
	run -3 profile --select select.tau ./calls
	same "$(paths)" "$(each_line 'main 1' 'main/leaf 5' 'main/tiny 1000')"
}

@test "a pattern matches the symbol, the shown name, or a declaration as TAU writes it" {
	instrument g++ instrument/throws.cpp
	section EXCLUDE_LIST _Z9rethrowerv 'shapes::afterwards(int)' 'void thrower(int)' >select.tau
	profile --select select.tau ./throws
	same "$(functions)" "catcher() main shapes::afterwards(double)"
	instrument gfortran instrument/solver.f90
	for patterns in "__grid_MOD_relax touch_" "grid::relax touch" "GRID::RELAX TOUCH"; do
		section EXCLUDE_LIST "${patterns% *}" "${patterns#* }" >select.tau
		profile --select select.tau ./solver
		same "$(functions)" "main solver"
	done
}

@test "file lists work at run time and at compile time" {
	hpcprof cc gcc -O2 -c "$PROGRAMS/instrument/plugin.c"
	printf 'void entry(void);\nint main(void) { entry(); }\n' >start.c
	hpcprof cc gcc -O2 start.c plugin.o -o start
	section FILE_EXCLUDE_LIST 'plug*.c' >exclude.tau
	section FILE_INCLUDE_LIST 'instrument/*.c' >include.tau
	profile --select exclude.tau ./start
	same "$(functions)" "main"
	profile --select include.tau ./start
	same "$(functions)" "entry plugin"
	hpcprof cc --select exclude.tau gcc -O2 -c "$PROGRAMS/instrument/plugin.c"
	lacks "$(nm plugin.o)" __cyg_profile
	hpcprof cc --select include.tau gcc -O2 start.c "$PROGRAMS/instrument/plugin.c" -o start
	profile ./start
	same "$(functions)" "entry plugin"
}

@test "a selection given to cc needs no option at run time, and spares longer names" {
	section EXCLUDE_LIST tiny helper inlined >select.tau
	for compiler in clang gcc; do
		CC_OPTIONS="--select select.tau" instrument "$compiler" instrument/calls.c -Wall -Werror
		run -3 profile ./calls
		same "$(functions)" "leaf main middle tiny_but_wanted"
		lacks "$(hpcprof report)" "matched nothing"
	done
	same "$(hooks helper calls) $(hooks leaf calls)" "0 2"
}

@test "cc removes the hooks from C++ and Fortran, and keeps an overload that is wanted" {
	section EXCLUDE_LIST 'catcher()' 'shapes::afterwards(int)' >select.tau
	CC_OPTIONS="--select select.tau" instrument g++ instrument/throws.cpp -flto
	profile ./throws
	same "$(functions)" "main rethrower() shapes::afterwards(double) thrower(int)"
	same "$(hooks _Z7catcherv throws)" 0
	section EXCLUDE_LIST __grid_MOD_relax >select.tau
	CC_OPTIONS="--select select.tau" instrument gfortran instrument/solver.f90 -fno-inline
	profile ./solver
	same "$(functions)" "main solver touch"
	same "$(hooks __grid_MOD_relax solver)" 0
}

@test "the report names unsupported sections and patterns that matched nothing" {
	instrument gcc instrument/calls.c
	{
		section EXCLUDE_LIST never_called no_such_function
		section FILE_EXCLUDE_LIST absent.c
		section INSTRUMENT_SECTION 'loops routine="#"'
	} >select.tau
	run -3 profile --select select.tau ./calls
	run -0 env COLUMNS=500 hpcprof report
	contains "$output" "select.tau:8: BEGIN_INSTRUMENT_SECTION is not supported"
	contains "$output" "2 patterns matched nothing: 'no_such_function', 'absent.c'"
	CC_OPTIONS="--select select.tau" run -0 instrument gcc instrument/calls.c
	contains "$output" "BEGIN_INSTRUMENT_SECTION is not supported"
	run -3 profile ./calls
	contains "$(COLUMNS=500 hpcprof report)" "2 patterns matched nothing"
}

@test "a file as people save it reads as a clean one does" {
	instrument gcc instrument/calls.c
	printf '\xef\xbb\xbf# small ones\r\n\r\n  begin_exclude_list \t\r\n\ttiny  \r\n\r\n "helper"\r\nEND_EXCLUDE_LIST # done' >select.tau
	run -3 profile --select select.tau ./calls
	same "$(functions)" "inlined leaf main middle tiny_but_wanted"
	lacks "$(hpcprof report)" "select.tau"
}

@test "a bad file is refused, with its line, before the program starts" {
	refused() {
		printf '%b' "$1" >bad.tau
		run -125 hpcprof run --select bad.tau touch started
		contains "$output" "$2"
		[ ! -e started ]
		run -125 hpcprof cc --select bad.tau gcc -c "$PROGRAMS/instrument/calls.c"
		contains "$output" "$2"
		[ ! -e calls.o ]
	}
	refused 'tiny\n' "bad.tau:1: expected a section"
	refused 'BEGIN_EXCLUDE_LIST\na\nEND_INCLUDE_LIST\n' "bad.tau:3: expected END_EXCLUDE_LIST"
	refused 'BEGIN_EXCLUDE_LIST\nBEGIN_INCLUDE_LIST\n' "bad.tau:2: expected END_EXCLUDE_LIST"
	refused '\nEND_EXCLUDE_LIST\n' "bad.tau:2: END_EXCLUDE_LIST has no BEGIN_EXCLUDE_LIST"
	refused 'BEGIN_EXCLUDE_LIST\n"#a\n' "bad.tau:2: the closing quote"
	refused 'BEGIN_EXCLUDE_LIST\ra\rEND_EXCLUDE_LIST\r' "CR alone"
	refused "BEGIN_EXCLUDE_LIST\n$(printf '%020000d' 0)\n" "bad.tau:2: the line is longer"
	run -125 hpcprof run --select missing.tau true
	contains "$output" missing.tau
}

@test "a real user's file is read, and says what it did not find" {
	need_shared
	instrument gfortran instrument/solver.f90
	profile --select "$SHARED/data/tau/select/zgoubi-select.tau" ./solver
	contains "$(COLUMNS=500 hpcprof report --view summary)" "patterns matched nothing: '*impplt.f'"
}

@test "--suggest-select writes the file that removes the overhead" {
	instrument gcc instrument/calls.c
	for throttle in "" --no-throttle; do
		run -3 profile $throttle ./calls 400000
		hpcprof report --suggest-select >select.tau
		same "$(grep -v '^#' select.tau)" "$(section EXCLUDE_LIST tiny)"
	done
	run -3 profile --select select.tau ./calls 400000
	same "$(functions)" "helper inlined leaf main middle tiny_but_wanted"
	profile true
	run -2 hpcprof report --suggest-select
	contains "$output" "no instrumented calls"
}

@test "patterns match as a plain reference does, and survive being built into a binary" {
	"$BUILD/test/select"
}
