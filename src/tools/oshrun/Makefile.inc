bin_PROGRAMS = bin/oshrun
bin_oshrun_LDFLAGS =
bin_oshrun_LDADD = $(PMIX_LIBS) $(HWLOC_LIBS)
bin_oshrun_SOURCES = \
	src/tools/oshrun/binding.c src/tools/oshrun/binding.h \
	src/tools/oshrun/folder.c src/tools/oshrun/folder.h \
	src/tools/oshrun/job.c src/tools/oshrun/job.h \
	src/tools/oshrun/main.c \
	src/tools/oshrun/message.c src/tools/oshrun/message.h \
	src/tools/oshrun/mps.c src/tools/oshrun/mps.h \
	src/tools/oshrun/options.c src/tools/oshrun/options.h \
	src/tools/oshrun/output.c src/tools/oshrun/output.h \
	src/tools/oshrun/process.c src/tools/oshrun/process.h \
	src/tools/oshrun/program.c src/tools/oshrun/program.h \
	src/tools/oshrun/server.c src/tools/oshrun/server.h \
	src/util/parse.c src/util/topology.c
