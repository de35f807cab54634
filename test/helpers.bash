# Loaded by every test file. Each test runs in an empty folder of its own, with hpcprof on PATH.
bats_require_minimum_version 1.5.0

# shellcheck source=test/environment.bash
source "$(dirname "${BASH_SOURCE[0]}")/environment.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# need TOOL...: skips the test unless all are installed.
need() {
	local tool
	for tool; do
		command -v "$tool" >/dev/null || skip "$tool is not installed"
	done
}

need_shared() {
	[ -d "$SHARED" ] || skip "../shared is absent"
}

# For tests that cap memory.
need_unsanitized() {
	! grep -q '__[at]san_init' "$BUILD/bin/hpcprof" || skip "a sanitizer needs more address space"
}

# compile COMPILER SOURCE [FLAG...]: builds test/programs/SOURCE here, named without its suffix.
compile() {
	local compiler=$1 source=$2 name
	shift 2
	need "$compiler"
	name=$(basename "$source")
	"$compiler" -O2 -g -I"$ROOT/share/include" -o "${name%.*}" "$PROGRAMS/$source" "$@"
}

# cell ROW COLUMN [REPORT OPTION...]: that column of the rows whose first field is ROW.
cell() {
	local row=$1 column=$2
	shift 2
	hpcprof report --format tsv "$@" 2>/dev/null | ROW=$row awk -F'\t' -v column="$column" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) wanted = i; next }
		wanted && $1 == ENVIRON["ROW"] { print $wanted }'
}

# same ACTUAL EXPECTED
same() {
	[ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2 && return 1; }
}

# between VALUE LOW HIGH
between() {
	awk -v v="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(v ~ /^-?[0-9.e+-]+$/ && v >= low && v <= high) }' ||
		{ printf 'expected %s to %s, got "%s"\n' "$2" "$3" "$1" >&2 && return 1; }
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || { printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}
