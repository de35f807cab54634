# What export.bats and page.bats share.

# Everything that ends a field, a string, an element or a section in some format.
export ODD_NAME=$'a\tb\n"c\';d</script><img src=x onerror="injected=1">]]>&amp;<!--é'
ODD_NAME_ESCAPED=${ODD_NAME//$'\t'/\\t}
export ODD_NAME_ESCAPED=${ODD_NAME_ESCAPED//$'\n'/\\n}

write_shapes() {
	printf '%s\n' 'main;output 10' 'main;output;dot 10' 'main;solve 30' 'main;solve;dot 50' >shapes.folded
}

# write_ring RANKS STEPS: a recorded job in ring/, with three calls a step.
write_ring() {
	mkdir ring
	(cd ring && awk -v ranks="$1" -v steps="$2" -f "$PROGRAMS/export/ring.awk")
}

trace_events() {
	node "$ROOT/test/browser/trace_events.js" "$1"
}

# drive FILE AREA/CHECK [ARGUMENT...]: runs a check of test/browser/checks/ in Chromium. Any error
# in the page, and any request that it makes, fails it.
drive() {
	need node chromium
	[ -d "$ROOT/test/browser/node_modules" ] || skip "'make browser-tools' has not been run"
	timeout 120 node "$ROOT/test/browser/drive.js" "$@"
}
