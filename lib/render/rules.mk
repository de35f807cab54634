# The compiler's lists of dependencies leave out what embedded.h has the assembler include.
$(call objects_of,lib/render/page.c lib/render/flame_svg.c): $(wildcard lib/render/page/*)
