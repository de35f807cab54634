#include "collect/remote.h"

#include <errno.h>
#include <sys/uio.h>

#include "collect/proc.h"
#include "runtime/unwind/unwind.h"

enum { FRAME_SEARCH_BYTES = 256 << 10 };

struct remote_image {
	struct image image;
	uintptr_t link;
	uint32_t module; /* NONE until a stack shows it */
};

struct remote_stacks {
	struct unwinder unwinder;
	struct served *served;
	pid_t tid;
	uint32_t unloads;
	bool list_is_fresh;
	VEC(struct remote_image) images;
	struct reader scratch;
	struct stack_frame frames[STACK_KEEP_LIMIT];
};

enum thread_activity remote_activity(pid_t pid, pid_t tid, struct blocked_at *at)
{
	struct proc_file file;
	char *rest = file.text;

	if (!proc_read(&file, pid, tid, "syscall")) {
		/* The files of a thread that is ending belong to root. */
		bool is_refused = errno == EPERM || errno == EACCES;

		return is_refused && proc_read(&file, pid, tid, "statm") && file.text[0] != '0'
			       ? THREAD_IS_HIDDEN
			       : THREAD_IS_GONE;
	}
	if (has_prefix(file.text, "running"))
		return THREAD_RUNS;
	/* The line ends with the two that matter. */
	*at = (struct blocked_at){0};
	while ((rest = strchr(rest, ' ')))
		*at = (struct blocked_at){at->pc, strtoull(++rest, NULL, 16)};
	return at->pc ? THREAD_IS_BLOCKED : THREAD_IS_GONE;
}

static bool copy_block(void *context, uintptr_t address, void *block)
{
	const struct remote_stacks *remote = context;
	struct iovec to = {block, READER_BLOCK_BYTES}, from = {(void *)address, READER_BLOCK_BYTES};

	return process_vm_readv(remote->tid, &to, 1, &from, 1, 0) == READER_BLOCK_BYTES;
}

static struct remote_image *listed_image(struct remote_stacks *remote, uintptr_t address)
{
	vec_each(listed, &remote->images)
		if (image_holds(&listed->image, address))
			return listed;
	return NULL;
}

static void list_images(struct remote_stacks *remote)
{
	struct loader loader = remote->served->target.shm->loader;
	uintptr_t link = loader.first_link;
	struct image image;

	reader_reset(&remote->scratch, 0, 0);
	for (size_t i = 0; link && i < IMAGE_LIMIT; i++) {
		if (image_read(&remote->scratch, &loader, link, &image) &&
		    !listed_image(remote, image.start))
			*vec_add(&remote->images) = (struct remote_image){image, link, NONE};
		link = image_next_link(&remote->scratch, link);
	}
	remote->list_is_fresh = true;
}

static const struct image *find_image(void *context, uintptr_t address, uint32_t *number)
{
	struct remote_stacks *remote = context;
	struct remote_image *found = listed_image(remote, address);

	if (!found && !remote->list_is_fresh) {
		list_images(remote);
		found = listed_image(remote, address);
	}
	*number = found ? found - remote->images.at + 1 : 0;
	return found ? &found->image : NULL;
}

static uint32_t module_of(struct remote_stacks *remote, const struct stack_frame *frame)
{
	struct remote_image *listed = frame->module ? &remote->images.at[frame->module - 1] : NULL;

	if (!listed || listed->module != NONE)
		return listed ? listed->module : NONE;

	char path[PATH_MAX];

	image_name(&remote->scratch, listed->link, path, sizeof(path));
	if (path[0] != '/')
		proc_mapped_path(remote->tid, listed->image.start, listed->image.first_mapping_end,
				 path);
	return listed->module = modules_add(remote->served, &listed->image, path);
}

static struct remote_stacks *ready_remote(struct served *served, pid_t tid)
{
	struct remote_stacks *remote = served->stacks;
	uint32_t unloads = served->target.shm->unloads;

	if (!remote) {
		/* The rule cache is aligned to cache lines. */
		remote = served->stacks =
			aligned_alloc(_Alignof(struct remote_stacks), sizeof(*remote));
		if (!remote)
			return NULL;
		*remote = (struct remote_stacks){{find_image, false, remote}, served};
		reader_init(&remote->scratch, copy_block, remote);
		reader_init(&remote->unwinder.stack, copy_block, remote);
		reader_init(&remote->unwinder.tables, copy_block, remote);
	}
	if (unloads != remote->unloads) {
		remote->unloads = unloads;
		remote->images.count = 0;
		unwind_forget(&remote->unwinder);
	}
	remote->tid = tid;
	remote->list_is_fresh = false;
	reader_reset(&remote->unwinder.stack, 0, 0);
	reader_reset(&remote->unwinder.tables, 0, 0);
	return remote;
}

/* Whether the word above a saved frame pointer could be where this frame's function returns to. */
static bool could_be_frame(struct remote_stacks *remote, const struct stack_frame *frame,
			   uintptr_t fp, bool must_name_function)
{
	uintptr_t address, target;

	if (!reader_word(&remote->unwinder.stack, fp + sizeof(fp), &address))
		return false;
	address = strip_return_address(address);
	return listed_image(remote, address) && follows_call(&remote->scratch, address, &target) &&
	       (target == frame->address - frame->into_function || !must_name_function);
}

/*
 * /proc gives no frame pointer, and the frames so far did not save it. It points below a return
 * address from which the rest of the stack is whole. Dead frames may have left such addresses too,
 * so one that follows a call of this very function is preferred.
 */
static enum unwind_end guess_frame_pointer(struct remote_stacks *remote,
					   const struct registers *stuck, struct stack *stack)
{
	const size_t depth = stack->depth - 1;
	const struct stack_frame frame = stack->frames[depth];
	uintptr_t sp = stuck->values[REGISTER_SP], word;

	for (int named = 1; named >= 0; named--)
		for (uintptr_t fp = sp; fp - sp < FRAME_SEARCH_BYTES &&
					reader_word(&remote->unwinder.stack, fp, &word);
		     fp += sizeof(fp)) {
			struct registers registers = *stuck;

			if (!could_be_frame(remote, &frame, fp, named))
				continue;
			register_set(&registers, REGISTER_FP, fp);
			stack->depth = depth;
			if (unwind(&remote->unwinder, &registers, stack) == UNWIND_WHOLE)
				return UNWIND_WHOLE;
		}
	stack->depth = depth + 1;
	return UNWIND_BROKEN;
}

uint32_t remote_path(struct served *served, pid_t tid, struct blocked_at at, uint32_t path)
{
	struct remote_stacks *remote = ready_remote(served, tid);

	if (!remote)
		return NONE;

	struct stack stack = {remote->frames, 0, COUNT_OF(remote->frames), UINTPTR_MAX};
	struct registers registers = {.pc = at.pc, .interrupted = true};

	register_set(&registers, REGISTER_SP, at.sp);

	enum unwind_end end = unwind(&remote->unwinder, &registers, &stack);

	if (end == UNWIND_BROKEN && !register_is_known(&registers, REGISTER_FP))
		end = guess_frame_pointer(remote, &registers, &stack);
	if (end != UNWIND_WHOLE)
		path = samples_gap(&served->target, path,
				   end == UNWIND_TOO_DEEP ? MARK_CUT : MARK_BROKEN);
	for (size_t i = stack.depth; i-- > 0;) {
		const struct stack_frame *frame = &stack.frames[i];
		uint32_t module = module_of(remote, frame);

		path = i ? modules_extend_path(served, path, module, frame->address)
			 : modules_end_path(served, path, module, frame->address,
					    frame->into_function);
	}
	return path;
}

void remote_release(struct served *served)
{
	if (served->stacks)
		vec_release(&served->stacks->images);
	free(served->stacks);
}
