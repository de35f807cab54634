# Naming the samples of a large C++ program, and the views of MPI on a large job.
# shellcheck disable=SC2154 # the harness sets median and peak

# large_program UNITS HOT: over 100 MB of debug information; the time goes to HOT of the units.
large_program() {
	local i
	g++ -O2 -g -fno-gnu-unique -c -o unit.o "$BENCH/large_unit.cpp"
	ld -r --force-group-allocation -o whole.o unit.o
	for ((i = 0; i < $1; i++)); do
		objcopy --redefine-sym "unit=unit$i" --keep-global-symbol "unit$i" whole.o "unit$i.o"
	done
	{
		seq -f 'double unit%g(int);' 0 $(($1 - 1))
		echo 'int main(void) { double sum = 0; for (int i = 0; i < 400 / '"$2"'; i++) {'
		seq -f 'sum += unit%g(8000);' 0 $(($2 - 1))
		echo '} return sum < 0; }'
	} >main.c
	gcc -O2 -g -c main.c
	g++ -o large main.o unit[0-9]*.o
}

bench_names() {
	need g++ addr2line
	local hot
	for hot in 5 100; do
		rm -rf hpcprof.data
		large_program 100 $hot
		hpcprof run -q ./large
		rm hpcprof.data/*/*.names
		# perf and pprof get their lines and inlined functions from addr2line.
		awk -F'\t' '$1 == "module" && $4 ~ /^\// { path[$2] = $4 }
			$1 == "frame" && $4 in path { wanted[$4] = wanted[$4] " " $5 }
			END { for (id in wanted) print "addr2line -fiC -e", path[id], wanted[id] }' \
			hpcprof.data/*/*.prof >peer.sh
		measure seconds ours 'hpcprof report --view lines' addr2line 'sh peer.sh'
		row "name a large C++ program, $hot of 100 units hot" s "${median[ours]}" \
			addr2line "${median[addr2line]}" 2x "${peak[ours]}"
	done
}

bench_names_libc() {
	local id debug
	id=$(readelf -n "$(cc -print-file-name=libc.so.6)" | awk '/Build ID/ { print $3 }')
	debug=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[ -e "$debug" ] || { echo "(skipped: libc6-dbg is not installed)" && exit 0; }
	cc -O2 -o inflate "$BENCH/cost_inflate.c" -lelf
	hpcprof run -q -o named sh -c 'seq 300000 | sort -g >/dev/null'
	cp -r named unnamed
	rm unnamed/*/*.names
	measure seconds named 'hpcprof report named' unnamed 'hpcprof report unnamed' floor "./inflate $debug"
	row "name a program, with libc's compressed debug file" ms \
		"$(calc "1000 * (${median[unnamed]} - ${median[named]})")" "floor: zlib alone" "$(calc "1000 * ${median[floor]}")" ""
}

bench_hang() {
	awk -v ranks=10000 -v job=ring -f "$PROGRAMS/mpi/large_job.awk"
	measure seconds hang 'hpcprof report --view hang job' advice 'hpcprof report --view advice job'
	row "hang view, 10,000 ranks" s "${median[hang]}" "" "" '<5, 500 MB peak' "${peak[hang]}"
	row "advice, 10,000 ranks" s "${median[advice]}" "" "" '<5, 500 MB peak' "${peak[advice]}"
}
