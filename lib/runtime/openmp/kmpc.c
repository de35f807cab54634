/* kmpc.c: notes the body of each region and task that code from clang hands to its runtime. */
#include "runtime/openmp/library.h"

__thread uintptr_t announced_body;

void *__kmpc_omp_task_alloc(void *place, int thread, int flags, size_t task_bytes,
			    size_t shared_bytes, void *body)
{
	void *task = openmp_library(FOR_CLANG, body)
			     ->__kmpc_omp_task_alloc(place, thread, flags, task_bytes, shared_bytes,
						     body);

	announced_body = (uintptr_t)body;
	return task;
}

/* Returns the real __kmpc_fork_call(). */
void *announce_region(void *body);
__attribute__((used)) void *announce_region(void *body)
{
	announced_body = (uintptr_t)body;
	return openmp_library(FOR_CLANG, body)->__kmpc_fork_call;
}

/* __kmpc_fork_call(place, count, body, ...) takes any number of words, which C cannot pass on. */
__asm__(".pushsection .text\n"
	".globl __kmpc_fork_call\n"
	".type __kmpc_fork_call, %function\n"
	".balign 16\n"
	"__kmpc_fork_call:\n"
	".cfi_startproc\n"
#if defined(__x86_64__)
	"endbr64\n"
	".irp name, rdi, rsi, rdx, rcx, r8, r9, rax\n"
	"push %\\name\n"
	".cfi_adjust_cfa_offset 8\n"
	".endr\n"
	"mov %rdx, %rdi\n"
	"call announce_region\n"
	"mov %rax, %r11\n"
	".irp name, rax, r9, r8, rcx, rdx, rsi, rdi\n"
	"pop %\\name\n"
	".cfi_adjust_cfa_offset -8\n"
	".endr\n"
	"jmp *%r11\n"
#else
	"hint 34\n" /* bti c */
	"stp x29, x30, [sp, -80]!\n"
	".cfi_def_cfa_offset 80\n"
	".cfi_offset x29, -80\n"
	".cfi_offset x30, -72\n"
	"stp x0, x1, [sp, 16]\n"
	"stp x2, x3, [sp, 32]\n"
	"stp x4, x5, [sp, 48]\n"
	"stp x6, x7, [sp, 64]\n"
	"mov x0, x2\n"
	"bl announce_region\n"
	"mov x16, x0\n"
	"ldp x0, x1, [sp, 16]\n"
	"ldp x2, x3, [sp, 32]\n"
	"ldp x4, x5, [sp, 48]\n"
	"ldp x6, x7, [sp, 64]\n"
	"ldp x29, x30, [sp], 80\n"
	".cfi_def_cfa_offset 0\n"
	".cfi_restore x29\n"
	".cfi_restore x30\n"
	"br x16\n"
#endif
	".cfi_endproc\n"
	".size __kmpc_fork_call, . - __kmpc_fork_call\n"
	".popsection\n");
