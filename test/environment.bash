# What the tests and the benchmark run in.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${HPCPROF_BUILD:-$ROOT/build}
export ROOT BUILD
export PROGRAMS=$ROOT/test/programs FIXTURES=$ROOT/test/fixtures SHARED=$ROOT/../shared
export PATH=$BUILD/bin:$PATH
unset HPCPROF_OPTIONS COLUMNS NO_COLOR
# How hpcprof was built must not reach the projects that the tests build.
unset CFLAGS CXXFLAGS FFLAGS LDFLAGS MAKEFLAGS MFLAGS MAKELEVEL

# Both MPIs stay in shared memory, and Open MPI accepts root and more ranks than cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
export OMPI_MCA_mpi_yield_when_idle=1 UCX_TLS=self,sm
