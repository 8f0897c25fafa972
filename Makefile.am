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

EXTRA_DIST = LICENSE README.md quickstart docs src/tools/oshcc.in
CLEANFILES =

# ---- Headers

include_HEADERS = include/pshmem.h include/shmem.h include/shmemx.h include/shmemx_mpi.h
mppincludedir = $(includedir)/mpp
mppinclude_HEADERS = include/mpp/pshmem.h include/mpp/shmem.h include/mpp/shmemx.h
compatincludedir = $(pkgincludedir)/compat
compatinclude_HEADERS = include/compat/nvshmem.h include/compat/nvshmemx.h
pkginclude_HEADERS = \
	include/halyard/deprecated.h \
	include/halyard/generic_types.h \
	include/halyard/generics.h \
	include/halyard/graphs.h \
	include/halyard/inline.h \
	include/halyard/interface.h \
	include/halyard/launch.h \
	include/halyard/operations.h \
	include/halyard/overloads.h \
	include/halyard/promoted.h \
	include/halyard/routines.h \
	include/halyard/types.h \
	include/halyard/unbind.h \
	include/halyard/volatile.h
deviceincludedir = $(pkgincludedir)/device
deviceinclude_HEADERS = \
	device/include/halyard/device/access.cuh \
	device/include/halyard/device/barrier.cuh \
	device/include/halyard/device/bind.h \
	device/include/halyard/device/check.cuh \
	device/include/halyard/device/collective.h \
	device/include/halyard/device/collectives.cuh \
	device/include/halyard/device/copy.cuh \
	device/include/halyard/device/group.cuh \
	device/include/halyard/device/grouped.cuh \
	device/include/halyard/device/inbox.cuh \
	device/include/halyard/device/layout.h \
	device/include/halyard/device/lock.cuh \
	device/include/halyard/device/memory.cuh \
	device/include/halyard/device/orders.h \
	device/include/halyard/device/pack.cuh \
	device/include/halyard/device/poll.cuh \
	device/include/halyard/device/proxy.cuh \
	device/include/halyard/device/report.cuh \
	device/include/halyard/device/standard.cuh \
	device/include/halyard/device/state.cuh \
	device/include/halyard/device/team.cuh \
	device/include/halyard/device/wait.cuh
public_headers = $(include_HEADERS) $(compatinclude_HEADERS) $(pkginclude_HEADERS) \
	$(deviceinclude_HEADERS)

# ---- The library

lib_LTLIBRARIES = libhalyard.la
libhalyard_la_SOURCES =
libhalyard_la_LIBADD = libinternal.la
# Never unloaded: its fork and exit handlers outlive any dlclose.
libhalyard_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -pthread

include src/Makefile.inc

# ---- Tools. Those in bin/ work in the build tree.

include src/tools/Makefile.inc

noinst_SCRIPTS = bin/oshcc bin/oshc++
bin_SCRIPTS = src/tools/oshcc src/tools/oshc++
CLEANFILES += $(noinst_SCRIPTS) $(bin_SCRIPTS)

# $(call write_wrapper,include folders,library folder,folder of NVSHMEM's names)
write_wrapper = $(MKDIR_P) $(@D) && $(SED) \
	-e 's|[@]NAME@|$(@F)|; s|[@]VERSION@|$(VERSION)|; s|[@]CC@|$(CC)|; s|[@]CXX@|$(CXX)|' \
	-e 's|[@]INCLUDE_DIRS@|$(1)|; s|[@]LIBRARY_DIR@|$(2)|; s|[@]COMPAT_DIR@|$(3)|' \
	-e 's|[@]STATIC_LIBS@|$(PMIX_LIBS) $(HWLOC_LIBS) $(LIBS) -pthread|' \
	-e 's|[@]NVCC@|$(NVCC)|; s|[@]CUDA_GENCODE@|$(CUDA_GENCODE)|' \
	-e 's|[@]CUDA_INCLUDE_DIR@|$(CUDA_INCLUDE_DIR)|; s|[@]CUDA_LIBRARY_DIR@|$(CUDA_LIBRARY_DIR)|' \
	$< >$@.new && chmod +x $@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }

bin/oshcc bin/oshc++: src/tools/oshcc.in Makefile
	$(AM_V_GEN)$(call write_wrapper,$(abspath $(srcdir)/include):$(abspath $(srcdir)/device/include),$(abs_builddir)/.libs,$(abspath $(srcdir)/include/compat))

# The names that other libraries have for oshc++.
cxx_aliases = oshCC oshcxx
noinst_SCRIPTS += $(addprefix bin/,$(cxx_aliases))
$(addprefix bin/,$(cxx_aliases)): | bin/oshc++
	$(AM_V_GEN)ln -sf oshc++ $@
install-exec-hook:
	for name in $(cxx_aliases); do ln -sf oshc++ "$(DESTDIR)$(bindir)/$$name" || exit; done
uninstall-hook:
	for name in $(cxx_aliases); do rm -f "$(DESTDIR)$(bindir)/$$name" || exit; done

# Made anew each time, because `make install prefix=DIR` may name another place.
src/tools/oshcc src/tools/oshc++: src/tools/oshcc.in always
	$(AM_V_at)$(call write_wrapper,$(includedir),$(libdir),$(compatincludedir))
.PHONY: always
always:

# ---- Examples, benchmarks and tests. Programs with CUDA code are built as a user would, by oshcc.

LDADD = libhalyard.la
AM_LDFLAGS = -no-install
noinst_PROGRAMS =
cuda_programs =
cuda_tests =
cuda_sources =
cuda_headers =

include examples/Makefile.inc
include bench/Makefile.inc
include tests/Makefile.inc

EXTRA_DIST += $(cuda_sources)
cuda_objects = $(cuda_sources:.cu=-cu.o)
CLEANFILES += $(cuda_programs) $(cuda_tests) $(cuda_objects)

if HAVE_CUDA
all-local: $(cuda_programs)
check_DATA = $(cuda_tests)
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
