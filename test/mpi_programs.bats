#!/usr/bin/env bats
# MPI from other languages, beside other tools, and in real programs.
# shellcheck disable=SC2317,SC2030,SC2031,SC2034,SC2154 # on_each_mpi calls check and sets $mpi

load helpers
load mpi

check_fortran() {
	compile "$(mpi_tool mpifort)" mpi/sends.F90 "${flags[@]}"
	same "$(launch 4 ./sends | xargs)" "4 4 4 4"
	same "$(traffic Send '*'), $(traffic Irecv '*')" "100 100 1200 0 0, 100 0 0 100 1200"
	same "$(traffic 'Bcast|Allreduce' 3)" "2 0 16 0 16"
	same "$(totals '.*' '*' calls)" 316
	same "$(cell MPI_Send line --view sites)" "$(line_of 'the send' sends.F90)"
	same "$(cell MPI_Waitall line --view sites)" "$(line_of 'the wait' sends.F90)"
	same "$(cell MPI_Bcast line --view sites)" "$(line_of 'the section' sends.F90)"
	contains "$(cell MPI_Init file --view sites)" sends.F90
}

@test "mpif.h is counted once, at the program's own lines (M1, M2)" {
	flags=(-fallow-argument-mismatch -w)
	on_each_mpi check_fortran
}

@test "so is the module mpi (M2)" {
	flags=(-DUSE_MPI)
	on_each_mpi check_fortran
}

@test "so is the module mpi_f08, without ierror (M3)" {
	flags=(-DUSE_F08)
	on_each_mpi check_fortran
}

@test "mpi4py is counted (M6)" {
	mpi=openmpi
	need mpirun.openmpi
	/usr/bin/python3 -c 'import mpi4py' || skip "python3-mpi4py is not installed"
	same "$(launch 2 /usr/bin/python3 "$PROGRAMS/mpi/sends.py" | tr -d '\n')" 22
	contains "$(traffic Irecv 1)" "100 0 0 100 1200"
	between "$(totals Send 0 calls)" 100 102
}

@test "mpi4py is counted without a launcher, and where it is hidden the report says what to do" {
	/usr/bin/python3 -c 'import mpi4py' || skip "python3-mpi4py is not installed"
	printf '%s\n' 'from mpi4py import MPI' 'for _ in range(7): MPI.COMM_WORLD.Barrier()' >barriers.py
	timeout 60 hpcprof run -q /usr/bin/python3 barriers.py
	same "$(cell MPI_Barrier calls --view mpi)" 7
	timeout 60 hpcprof run -q --rate 2000 /usr/bin/python3 -c 'import barriers'
	contains "$(COLUMNS=400 hpcprof report --view mpi)" 'hpcprof run --mpi'
}

@test "an MPI loaded privately is measured, and a plugin keeps its own stub (M6, M21)" {
	check() {
		compile cc mpi/loader.c -ldl
		compile cc mpi/plugin.c -DSTUB -shared -fPIC && mv plugin stub
		compile "$(mpi_tool mpicc)" mpi/plugin.c -shared -fPIC
		same "$(launch 1 ./loader ./stub ./plugin | xargs)" "30 0"
		same "$(totals Barrier 0 calls), $(totals Init 0 calls)" "3, 1"
	}
	on_each_mpi check
}

@test "an MPI of an unknown kind gets calls, times and a note" {
	compile cc mpi/loader.c -ldl
	compile cc mpi/plugin.c -DSTUB -DUNKNOWN -shared -fPIC
	same "$(hpcprof run -q --mpi ./loader ./plugin)" 30
	same "$(cell MPI_Barrier calls --view mpi)" 3
	contains "$(hpcprof report --view mpi 2>&1)" "is of an unknown kind"
}

@test "a program finds only the functions that its MPI has (M21)" {
	check() {
		compile cc mpi/loader.c -ldl
		compile "$(mpi_tool mpicc)" mpi/versions.c -shared -fPIC -Wl,-z,now && mv versions plugin
		compile "$(mpi_tool mpicc)" mpi/versions.c -fPIC -ldl
		expected=$(timeout 60 "$(mpi_tool mpirun)" -np 1 ./versions)
		same "$(launch 1 ./versions)" "$expected"
		OPTIONS=(--mpi)
		same "$(launch 1 ./loader ./plugin | cut -c-5)" "${expected:0:5}"
		same "$(totals Init 0 calls)" 1
	}
	on_each_mpi check
}

@test "a serial program that probes for MPI finds none (M21)" {
	compile cc mpi/probe.c -ldl
	same "$(hpcprof run -q ./probe)" "absent absent"
	mpi=openmpi
	need mpirun.openmpi
	same "$(launch 1 ./probe)" "absent absent"
}

@test "another tool sees each call, and its own are not the program's (M12)" {
	check() {
		compile "$(mpi_tool mpicc)" mpi/tool.c -shared -fPIC
		after=$(LD_PRELOAD=$PWD/tool scenario 2 messages sizes)
		contains "$after" "the tool saw 11 sends"
		same "$(totals Send '*' calls), $(totals 'Barrier|Allreduce' '*' calls)" "11, 0"
		# shellcheck disable=SC2016 # for the rank's shell
		before=$(launch 2 sh -c 'LD_PRELOAD=$PWD/tool:$LD_PRELOAD exec "$0" sizes' "$(built messages)")
		contains "$before" "the tool saw 11 sends"
		same "$(totals Send '*' calls), $(totals 'Barrier|Allreduce' '*' calls)" "11, 0"
		contains "$(cell MPI_Send file --view sites)" messages.c
		contains "$(hpcprof report --view mpi 2>&1)" "tool sees MPI calls before hpcprof"
	}
	on_each_mpi check
}

@test "a rank that cannot write its profile holds no one up (M11)" {
	check() {
		# shellcheck disable=SC2016 # for the rank's shell
		run -0 timeout 60 "$(mpi_tool mpirun)" -np 2 sh -c '
			[ "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}" = 0 ] && exec hpcprof run -q "$0" sizes
			exec hpcprof run -q -o gone sh -c "rm -r gone; : >gone; sleep 0.3; exec $0 sizes"' "$(built messages)"
		contains "$output" gone
		same "$(totals '.*' 0 calls)" 13
	}
	on_each_mpi check
}

@test "every function of the installed MPIs is wrapped, or known to be left alone" {
	check() {
		library=$(ldd "$(built messages)" | awk '/libmpi(ch|_abi)?\.so/ { print $3 }')
		exported() { nm -D --defined-only "$1" | awk '$3 ~ /^MPI_[A-Z][a-z]/ { print $3 }' | sort -u; }
		exported "$library" >theirs
		exported "$BUILD/lib/hpcprof/libhpcprof-mpi.so" >ours
		between "$(comm -12 theirs ours | wc -l)" 200 1000
		same "$(comm -23 theirs ours | grep -Evxf <(grep '^MPI_' "$FIXTURES/mpi-left-alone.txt"))" ""
	}
	on_each_mpi check
}

@test "each wrapper passes on as many arguments as mpi.h declares" {
	check() {
		echo '#include <mpi.h>' | "$(mpi_tool mpicc)" -E -P -x c - | tr '\n;' ' \n' |
			sed -nE 's/.*int (MPI_[A-Za-z_]+) *\(([^()]*)\).*/\1 \2/p' |
			awk -F, '!/\.\.\./ { split($1, word, " "); print word[1], NF }' | sort -u >declared
		printf '#define ROW(name, class, action, wide, ...) MPI_##name __VA_ARGS__;\n#include "%s"\n' \
			"$ROOT/lib/runtime/layout/mpi_functions.def" | cc -E -P - | tr ';' '\n' |
			awk -F, 'NF && split($1, word, " ") { print word[1], NF }' | sort >wrapped
		between "$(join declared wrapped | wc -l)" 200 1000
		same "$(join declared wrapped | awk '$2 != $3')" ""
	}
	on_each_mpi check
}

@test "LAMMPS makes the calls and sends the bytes that mpiP counts" {
	need lmp mpirun.openmpi
	need_shared
	mpi=openmpi
	launch 2 lmp -in /usr/share/lammps/examples/melt/in.melt -log none -screen none
	same "$(hpcprof report --view mpi --format tsv --columns name,calls,bytes_sent --no-header |
		grep -Ev 'MPI_(Init|Finalize)' | LC_ALL=C sort)" "$(tail -n +2 "$SHARED/bench/melt-2ranks.tsv")"
}

@test "the example of MPI's records reads as its specification says" {
	same "$(cell 0 call --view hang "$ROOT/formats/profile-mpi.example")" MPI_Waitall
	same "$(cell MPI_Issend bytes_sent --view mpi "$ROOT/formats/profile-mpi.example")" 4
}
