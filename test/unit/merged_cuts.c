/* merged_cuts FILE: cuts it at every byte. Each piece must be refused, or be known as cut. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "format/input.h"

static bool is_marked(const struct run *run)
{
	bool marked = false;

	vec_each(process, &run->processes)
		marked |= (*process)->cut;
	return marked;
}

int main(int argc, char **argv)
{
	int file = argc == 2 ? open(argv[1], O_RDONLY) : -1, piece = memfd_create("piece", 0);
	ssize_t size = sendfile(piece, file, NULL, 1 << 20), partial = 0;
	char path[32];

	snprintf(path, sizeof(path), "/dev/fd/%d", piece);
	for (ssize_t length = size; length >= 0 && ftruncate(piece, length) == 0; length--) {
		struct selection selection = {.totals_suffice = length % 2,
					      .keep_paths = length % 4 == 0};
		struct error err;
		struct run *run = input_load((char *[]){path}, 1, &selection, &err);

		/* Without its last line end a text is still whole. */
		if (length == size ? !run || is_marked(run)
				   : run && !is_marked(run) && length < size - 1) {
			printf("at %zd of %zd bytes: %s\n", length, size,
			       run ? "wrongly marked" : err.message);
			return 1;
		}
		partial += run != NULL;
		run_free(run);
	}
	printf("%zd of %zd pieces were read\n", partial, size);
	return partial < size / 4;
}
