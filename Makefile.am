ACLOCAL_AMFLAGS = -I m4

warnings = -Wall -Wextra -Wshadow
nvcc_warnings =
if WERROR
warnings += -Werror
nvcc_warnings += --Werror=all-warnings
endif

public_includes = -I$(srcdir)/include -I$(srcdir)/device/include
AM_CPPFLAGS = -D_GNU_SOURCE $(public_includes) -I$(srcdir)/src -I$(srcdir)/transports \
	-I$(srcdir)/device $(PMIX_CFLAGS) $(HWLOC_CFLAGS) $(UCX_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(warnings) -Wmissing-prototypes -Wstrict-prototypes

EXTRA_DIST = CHANGELOG.md LICENSE README.md quickstart docs
EXTRA_DIST += MANIFEST.in pyproject.toml setup.py python
CLEANFILES =

# ---- Headers

include_HEADERS = include/pshmem.h include/pshmemx.h include/shmem.h include/shmemx.h \
	include/shmemx_mpi.h
mppincludedir = $(includedir)/mpp
mppinclude_HEADERS = include/mpp/pshmem.h include/mpp/pshmemx.h include/mpp/shmem.h \
	include/mpp/shmemx.h
compatincludedir = $(pkgincludedir)/compat
compatinclude_HEADERS = include/compat/nvshmem.h include/compat/nvshmemx.h
pkginclude_HEADERS = \
	include/halyard/constants.h \
	include/halyard/deprecated.h \
	include/halyard/function_of.h \
	include/halyard/generic_types.h \
	include/halyard/generics.h \
	include/halyard/graphs.h \
	include/halyard/inline.h \
	include/halyard/interface.h \
	include/halyard/interop.h \
	include/halyard/launch.h \
	include/halyard/operations.h \
	include/halyard/overloads.h \
	include/halyard/per_thread.h \
	include/halyard/per_thread_tables.h \
	include/halyard/promoted.h \
	include/halyard/routines.h \
	include/halyard/team_numbers.h \
	include/halyard/types.h \
	include/halyard/unbind.h \
	include/halyard/volatile.h
nvshmemincludedir = $(pkgincludedir)/nvshmem
nvshmeminclude_HEADERS = \
	include/halyard/nvshmem/api.h \
	include/halyard/nvshmem/forms.h \
	include/halyard/nvshmem/runtime.h \
	include/halyard/nvshmem/typed.h \
	include/halyard/nvshmem/types.h \
	include/halyard/nvshmem/version.h
public_headers = $(include_HEADERS) $(compatinclude_HEADERS) $(pkginclude_HEADERS) \
	$(nvshmeminclude_HEADERS) $(deviceinclude_HEADERS)

include device/Makefile.inc
deviceinclude_HEADERS += device/include/halyard/device/nvshmem.cuh

# ---- The library

# current:revision:age, which docs/contributing.md says when to raise.
libtool_version = 1:0:0
version_script = $(srcdir)/packaging/halyard.map

lib_LTLIBRARIES = libhalyard.la
libhalyard_la_SOURCES =
libhalyard_la_LIBADD = libinternal.la
# Never unloaded: its fork and exit handlers outlive any dlclose.
libhalyard_la_LDFLAGS = -version-info $(libtool_version) -Wl,--version-script=$(version_script) \
	-Wl,-z,nodelete -pthread
EXTRA_libhalyard_la_DEPENDENCIES = $(version_script)

include src/Makefile.inc

# ---- Tools. Those in bin/ work in the build tree.

include tools/Makefile.inc

include man/Makefile.inc
include packaging/Makefile.inc
include packaging/nvshmem/Makefile.inc

# All but the examples, the benchmarks and the tests.
.PHONY: tools
tools: $(lib_LTLIBRARIES) $(bin_PROGRAMS) $(noinst_SCRIPTS) nvshmem-prefix

# ---- Examples, benchmarks and tests. Programs with CUDA code are built as a user would, by oshcc.

LDADD = libhalyard.la
AM_LDFLAGS = -no-install
example_programs =
example_data =
cuda_programs =
cuda_tests =
cuda_sources = $(tool_cuda_sources)
cuda_headers =

include examples/Makefile.inc
include bench/Makefile.inc
include tests/Makefile.inc

# The tests run the examples, so `make check` builds them in any case.
noinst_PROGRAMS =
check_DATA =
if EXAMPLES
noinst_PROGRAMS += $(example_programs)
noinst_DATA = $(example_data)
else
check_PROGRAMS += $(example_programs)
check_DATA += $(example_data)
endif

EXTRA_DIST += $(cuda_sources)
cuda_objects = $(cuda_sources:.cu=-cu.o)
CLEANFILES += $(cuda_programs) $(cuda_tests) $(cuda_objects)

if HAVE_CUDA
example_data += $(cuda_programs)
check_DATA += $(cuda_tests)
# They are the slowest to compile, so they start beside the library. Automake must not see the name.
$(addprefix check,-am): $(cuda_objects)
cuda_arch = $(if $(filter tests/%,$@),$(CUDA_TEST_ARCH))

$(cuda_objects): %-cu.o: %.cu $(public_headers) $(cuda_headers) bin/oshcc
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)bin/oshcc -O2 $(warnings) $(nvcc_warnings) $(cuda_arch) $(cuda_flags) -c $< -o $@

$(cuda_programs) $(cuda_tests): bin/oshcc | libhalyard.la
	$(AM_V_GEN)bin/oshcc $(CFLAGS) $(LDFLAGS) $(cuda_arch) $(cuda_flags) \
		$(filter %.o %.cu %.so,$^) -o $@
endif
