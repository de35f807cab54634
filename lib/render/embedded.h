/* embedded.h: the files of lib/render/page/, which the assembler copies into the binary. */
#pragma once

/* Defines `const char NAME[]`: the file's text and a NUL. rules.mk names the objects that use it.
 */
#define EMBED(name, file) \
	extern const char name[] __attribute__((visibility("hidden"))); \
	__asm__(".pushsection .rodata\n" \
		".globl " #name "\n" \
		".hidden " #name "\n" #name ":\n" \
		".incbin \"lib/render/page/" file "\"\n" \
		".byte 0\n" \
		".popsection")
