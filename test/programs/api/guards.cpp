// The scope guards, also when an exception passes them.
#include <hpcprof.h>
#include <string>
#include <unistd.h>

static void fails(const hpcprof_task &task)
{
	hpcprof::running_task running(task);
	hpcprof::region region(std::string("thrown ") + "through");
	hpcprof::waiting waiting;

	throw 1;
}

int main()
{
	hpcprof::region whole("whole");

	for (int i = 0; i < 3; i++) {
		hpcprof_task task;

		hpcprof_task_submit(&task, "failing");
		try {
			fails(task);
		} catch (int) {
			usleep(50000);
		}
	}
}
