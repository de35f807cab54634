#!/usr/bin/env bats
load helpers

project() {
	make -s -C "$ROOT" BUILD="$BUILD" -o tree "$@"
}

@test "an installed tree can be moved to a path with spaces, and uninstall leaves no file" {
	project install DESTDIR="$PWD/stage" PREFIX=/opt/tools
	cp -r stage/opt/tools "my tools"
	project uninstall DESTDIR="$PWD/stage" PREFIX=/opt/tools
	same "$(find stage -not -type d; find stage -name '*hpcprof*')" ""
	compile gcc diff/work.c
	"my tools/bin/hpcprof" run -q ./work 100
	between "$(cell solve total_pct)" 40 100
}

@test "an install has the headers, the Fortran module, the CMake package and hpcprof.pc" {
	need pkg-config
	project install PREFIX="$PWD/old"
	mv old new
	[ -n "$(find new -name 'hpcprof*.f90')" ]
	[ -n "$(find new -iname 'hpcprof*config.cmake')" ]
	read -ra flags <<<"$(PKG_CONFIG_PATH=$PWD/new/lib/pkgconfig pkg-config --cflags hpcprof)"
	gcc "${flags[@]}" -fsyntax-only -x c - <<<'#include <hpcprof.h>'
}

@test "the module file finds a moved tree" {
	need modulecmd
	project install PREFIX="$PWD/old"
	mv old new
	eval "$(MODULEPATH=$PWD/new/share/modulefiles modulecmd bash load hpcprof)"
	same "$(command -v hpcprof)" "$PWD/new/bin/hpcprof"
}

@test "install and uninstall spare HPCToolkit's hpcprof" {
	mkdir -p prefix/bin
	echo other >prefix/bin/hpcprof
	run ! project install PREFIX="$PWD/prefix"
	contains "$output" HPCToolkit
	run ! project uninstall PREFIX="$PWD/prefix"
	same "$(cat prefix/bin/hpcprof) $(find prefix -type f | wc -l)" "other 1"
}

@test "the .deb holds a working tree and names its libraries" {
	need dpkg-deb dpkg-shlibdeps
	project deb
	dpkg-deb -x "$BUILD"/hpcprof_*.deb root
	contains "$(dpkg-deb -f "$BUILD"/hpcprof_*.deb Depends)" libdw1
	root/usr/bin/hpcprof run -q true
	same "$(cell state value --view summary)" finished
}

@test "each command and format has a manual page, with every option of --help" {
	need man
	export MANPATH=$BUILD/share/man MANWIDTH=200
	for command in $(hpcprof manual); do
		run -0 --separate-stderr man --warnings "hpcprof-$command"
		same "$stderr" ""
		for option in $(hpcprof "$command" --help | grep -oE '^  (-., |    )--[a-z-]+' | grep -oE -- '--.*'); do
			contains "$output" "$option"
		done
	done
	for format in "$ROOT"/formats/*.md; do
		run -0 --separate-stderr man --warnings 5 "hpcprof-$(basename "$format" .md)"
		same "$stderr" ""
	done
	contains "$(man hpcprof)" HPCPROF_OPTIONS
}
