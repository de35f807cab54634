# Shared by the tests of instrumentation, the API and OpenMP.

# instrument COMPILER SOURCE [FLAG...]: as `compile`, through hpcprof cc. $CC_OPTIONS are its own.
instrument() {
	local compiler=$1 source=$2 name options
	shift 2
	need "$compiler"
	name=$(basename "$source")
	read -ra options <<<"${CC_OPTIONS:-}"
	hpcprof cc "${options[@]}" "$compiler" -O2 -o "${name%.*}" "$PROGRAMS/$source" "$@"
}

# profile [OPTION...] COMMAND...: a quiet run that cannot hang the tests.
profile() {
	timeout 120 hpcprof run -q "$@"
}

# paths [REPORT OPTION...]: the call tree, sorted, as lines of "main/solve/step CALLS".
paths() {
	hpcprof report --view tree --format tsv --no-header --columns name,depth,calls "$@" 2>/dev/null |
		awk -F'\t' '{ path[$2] = ($2 ? path[$2 - 1] "/" : "") $1; print path[$2], $3 }' | LC_ALL=C sort
}

# each_line LINE...: its arguments, one to a line.
each_line() {
	printf '%s\n' "$@"
}

# line_of SOURCE TEXT: FILE:LINE of the first line of test/programs/SOURCE that holds the text.
line_of() {
	echo "$(basename "$1"):$(grep -nF -m1 -- "$2" "$PROGRAMS/$1" | cut -d: -f1)"
}
