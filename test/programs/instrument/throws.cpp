// Throws and rethrows across functions, and uses the standard library's inline functions.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "spin.h"

static volatile int sink;

KEPT void thrower(int depth)
{
	if (depth)
		thrower(depth - 1);
	if (sink >= 0)
		throw depth;
}

KEPT void rethrower()
{
	try {
		thrower(3);
	} catch (int) {
		sink++;
		throw;
	}
}

namespace shapes
{
KEPT void afterwards(int index)
{
	volatile char room[4096];

	room[index] = 1;
}

KEPT void afterwards(double)
{
	sink++;
}
} // namespace shapes

KEPT void catcher()
{
	for (int i = 0; i < 100; i++) {
		try {
			rethrower();
		} catch (int) {
			shapes::afterwards(i);
		}
		try {
			thrower(0);
		} catch (int) {
		}
	}
	spin(0.2);
}

int main()
{
	std::vector<int> numbers{3, 1, 2};

	catcher();
	shapes::afterwards(1.0);
	std::sort(numbers.begin(), numbers.end());
	std::printf("%d\n", numbers[0]);
}
