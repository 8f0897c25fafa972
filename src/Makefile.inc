# All of the library's code. Unit tests link it, to reach the names that libhalyard hides.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_CPPFLAGS = $(AM_CPPFLAGS) -DHALYARD_LIBRARY
# Aligned, the fast path of a small routine is one fetch of instructions.
libinternal_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -ftree-vectorize -falign-functions=64
libinternal_la_LIBADD = $(PMIX_LIBS) $(HWLOC_LIBS)
libinternal_la_LDFLAGS =
libinternal_la_SHORTNAME = hy
libinternal_la_SOURCES =

include src/api/Makefile.inc
include src/graph/Makefile.inc
include src/sf/Makefile.inc
include src/runtime/Makefile.inc
include src/coll/Makefile.inc
include src/gpu/Makefile.inc
include src/rma/Makefile.inc
include src/team/Makefile.inc
include transports/Makefile.inc
include src/memory/Makefile.inc
include src/boot/Makefile.inc
include src/diag/Makefile.inc
include src/util/Makefile.inc
