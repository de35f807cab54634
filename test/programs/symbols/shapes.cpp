// Overloads, templates, file-local functions and an OpenMP region.
#include <cstddef>
#include <string>

static volatile double sink;

namespace geometry
{
struct Mesh {
	__attribute__((noinline)) void refine(int levels)
	{
		sink = levels;
	}
	__attribute__((noinline)) void refine(double size)
	{
		sink = size + 1;
	}
	__attribute__((noinline)) std::string label() const
	{
		return std::to_string(sink);
	}
};

template <typename T> __attribute__((noinline)) T twice(T value)
{
	sink = value;
	return value * 2;
}

namespace
{
inline __attribute__((always_inline)) void local(const Mesh &, std::size_t count, const char *text)
{
	sink = sink * count + *text;
}
} // namespace

// Its address is taken, so it has a symbol as well as an inlined copy.
void (*volatile local_pointer)(const Mesh &, std::size_t, const char *) = local;

__attribute__((noinline)) void sweep(int count)
{
#pragma omp parallel for
	for (int i = 0; i < count; i++)
		sink = sink + i;
}
} // namespace geometry

int main(int argc, char **argv)
{
	geometry::Mesh mesh;

	mesh.refine(argc);
	mesh.refine(argc * 0.5);
	geometry::local(mesh, argc, argv[0]);
	geometry::sweep(argc);
	return geometry::twice(argc) + mesh.label().empty();
}
