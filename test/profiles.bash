# Profiles written by hand, whose every figure is known.

# profile FILE [NAME=VALUE...] <<<"main;solve:12 MILLISECONDS [COUNT [THREAD]]"
# NAME is job, world, rank, ranks, repeat, host, state, source, build, tool, start_s or wall_ms.
profile() {
	local file=$1 setting settings=()
	shift
	for setting; do settings+=(-v "$setting"); done
	awk -v job=j -v rank=0 -v ranks=0 -v repeat=0 -v host=node -v state=finished -v source=samples \
		-v build=aa -v tool=run -v start_s=0 "${settings[@]}" -v OFS='\t' '
	function add(kind, text) { records[kind] = records[kind] kind OFS text "\n"; total++ }
	{
		parent = "-"
		for (i = 1; i <= split($1, steps, ";"); i++) {
			split(steps[i], parts, ":")
			if (!(steps[i] in frame))
				add("frame", (frame[steps[i]] = frames++) OFS "code\t-\t0" OFS parts[1] "\t0\tapp.c" OFS parts[2] + 0 OFS "app")
			if (!((parent, steps[i]) in path))
				add("path", (path[parent, steps[i]] = paths++) OFS parent OFS frame[steps[i]])
			parent = path[parent, steps[i]]
		}
		add("cost", $4 + 0 OFS 0 OFS parent OFS ($3 == "" ? int($2 / 4) : $3) OFS sprintf("%.0f", $2 * 1e6))
		busy[$4 + 0] += $2
		sum += $2
		if ($4 > last) last = $4
	}
	END {
		wall = sprintf("%.0f", (wall_ms ? wall_ms : sum) * 1e6)
		for (t = 0; t <= last; t++)
			add("thread", t OFS 100 + t OFS "app" OFS 0 OFS wall OFS sprintf("%.0f", busy[t] * 1e6))
		add("module", 0 OFS build OFS "/opt/app")
		add("metric", 0 OFS source OFS "time\tns")
		add("info", "tool" OFS tool)
		print "hpcprof profile 1 0.1.0"
		print "process", job, repeat, world, rank, ranks, host, 100 + rank, 1700000000 + start_s "000000000", "app", 0, state, wall, sprintf("%.0f", sum * 1e6)
		printf "%s%s%s%s%s%s%s", records["module"], records["frame"], records["path"], records["thread"], records["metric"], records["cost"], records["info"]
		print "end", total
	}' >"$file"
}

# in_terminal COLUMNS COMMAND: what the command shows on a terminal of that width.
in_terminal() {
	TERM=xterm script -qec "stty cols $1; $2" /dev/null | tr -d '\r'
}
