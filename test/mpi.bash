# For the tests of what is measured of MPI. They read the records, so that no view stands between.
# TEST_MPIS may name other installations by their prefixes: TEST_MPIS='openmpi /opt/mpich-5'.
read -ra MPIS <<<"${TEST_MPIS:-openmpi mpich}"

# mpi_tool TOOL: that tool of the MPI in $mpi.
mpi_tool() {
	if [[ $mpi == */* ]]; then echo "$mpi/bin/$1"; else echo "$1.$mpi"; fi
}

# on_each_mpi FUNCTION: runs it with $mpi set to each in turn, in a folder of its own.
on_each_mpi() {
	for mpi in "${MPIS[@]}"; do
		need "$(mpi_tool mpicc)"
		echo "with $mpi:"
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
		"$1"
	done
}

# launch RANKS COMMAND...: profiles it; the options in $OPTIONS go to hpcprof.
launch() {
	local ranks=$1
	shift
	rm -rf hpcprof.data
	timeout 120 hpcprof "${WRAPPER:-run}" -q "${OPTIONS[@]}" "$(mpi_tool mpirun)" -np "$ranks" "$@"
}

# built PROGRAM: its path, compiled once for all the tests of a file.
built() {
	local program=$BATS_FILE_TMPDIR/$1-${mpi//\//-}
	[ -x "$program" ] ||
		{ "$(mpi_tool "${TEST_MPICC:-mpicc}")" -O1 -g -w -pthread -o "$program.$$" "$PROGRAMS/mpi/$1.c" &&
			mv "$program.$$" "$program"; }
	echo "$program"
}

# scenario RANKS PROGRAM NAME
scenario() {
	launch "$1" "$(built "$2")" "$3"
}

has_mpi4() {
	echo '#include <mpi.h>' | "$(mpi_tool mpicc)" -dM -E -x c - | grep -E 'define MPI_VERSION +[4-9]' >/dev/null
}

# records KIND RANK FIELD...: those fields of each record of a rank, or of all ranks in order if RANK
# is *. A frame or path shows as its last name, and a communicator as its name.
records() {
	local kind=$1 rank=$2
	shift 2
	# shellcheck disable=SC2086 # the rank may be a pattern
	awk -F'\t' -v kind="$kind" -v wanted="$*" '
		NR == FNR {
			if ($0 ~ /^RECORD\(/) { inside = index($0, "RECORD(" kind ",") == 1; n = 1 + /NUMBERED/ }
			else if (inside && match($0, /[A-Z]+\([a-z_, ]+\)/)) {
				words = split(substr($0, RSTART, RLENGTH - 1), word, /[(, ]+/)
				column[word[words]] = ++n
				if (word[1] == "REF") target[n] = word[2]
			}
			next
		}
		$1 == "frame" { name["frame", $2] = $6 }
		$1 == "path" { name["path", $2] = name["frame", $4] }
		$1 == "mpi_comm" { name["mpi_comm", $2] = $4 }
		$1 == kind {
			count = split(wanted, field, " ")
			for (i = 1; i <= count; i++) {
				if (!(c = column[field[i]])) exit 2
				value = c > NF ? 0 : (target[c], $c) in name ? name[target[c], $c] : $c
				printf "%s%s", value, i < count ? " " : "\n"
			}
		}' "$ROOT/lib/model/records/mpi.def" hpcprof.data/*[0-9a-f]/rank$rank-*.prof
}

# totals FUNCTION RANK FIELD...: the sums of those fields of its calls.
totals() {
	local function=$1 rank=$2
	shift 2
	records mpi_call "$rank" path "$@" | awk -v pattern="^MPI_($function)\$" -v count=$# '
		$1 ~ pattern { for (i = 1; i <= count; i++) sum[i] += $(i + 1) }
		END { for (i = 1; i <= count; i++) printf "%.0f%s", sum[i], i < count ? " " : "\n" }'
}

# traffic FUNCTION RANK: calls, then messages and bytes sent, then those received.
traffic() {
	totals "$1" "$2" calls sent_messages sent_bytes received_messages received_bytes
}

# moved FUNCTION: "sent/received" in bytes, for each of three ranks.
moved() {
	local rank
	for rank in 0 1 2; do totals "$1" $rank sent_bytes received_bytes; done | tr ' \n' '/ ' | xargs
}

peers() {
	records mpi_peer "$1" peer sent_messages sent_bytes received_messages received_bytes | paste -sd,
}

# line_of TEXT FILE
line_of() {
	grep -nF -m1 -- "$1" "$PROGRAMS/mpi/$2" | cut -d: -f1
}
