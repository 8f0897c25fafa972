bin_PROGRAMS = bin/oshrun
bin_oshrun_CPPFLAGS = $(AM_CPPFLAGS) -DHY_LIBDIR='"$(libdir)"'
bin_oshrun_SHORTNAME = oshrun
bin_oshrun_LDFLAGS =
bin_oshrun_LDADD = $(PMIX_LIBS) $(HWLOC_LIBS)
bin_oshrun_SOURCES = \
	src/tools/oshrun/binding.c src/tools/oshrun/binding.h \
	src/tools/oshrun/bulletin.c src/tools/oshrun/bulletin.h \
	src/tools/oshrun/command.h \
	src/tools/oshrun/command_mpirun.c \
	src/tools/oshrun/command_srun.c \
	src/tools/oshrun/count.c src/tools/oshrun/count.h \
	src/tools/oshrun/folder.c src/tools/oshrun/folder.h \
	src/tools/oshrun/global_exit.c src/tools/oshrun/global_exit.h \
	src/tools/oshrun/handover.c src/tools/oshrun/handover.h \
	src/tools/oshrun/hosts.c src/tools/oshrun/hosts.h \
	src/tools/oshrun/job.c src/tools/oshrun/job.h \
	src/tools/oshrun/keeper.c src/tools/oshrun/keeper.h \
	src/tools/oshrun/launcher.c src/tools/oshrun/launcher.h \
	src/tools/oshrun/machine.c src/tools/oshrun/machine.h \
	src/tools/oshrun/main.c \
	src/tools/oshrun/message.c src/tools/oshrun/message.h \
	src/tools/oshrun/mps.c src/tools/oshrun/mps.h \
	src/tools/oshrun/options.c src/tools/oshrun/options.h \
	src/tools/oshrun/output.c src/tools/oshrun/output.h \
	src/tools/oshrun/placement.c src/tools/oshrun/placement.h \
	src/tools/oshrun/process.c src/tools/oshrun/process.h \
	src/tools/oshrun/profiler.c src/tools/oshrun/profiler.h \
	src/tools/oshrun/program.c src/tools/oshrun/program.h \
	src/tools/oshrun/server.c src/tools/oshrun/server.h \
	src/tools/oshrun/slurm.c src/tools/oshrun/slurm.h \
	src/tools/oshrun/words.c src/tools/oshrun/words.h \
	src/util/bulletin.c src/util/clock.c src/util/ending_word.c src/util/parse.c src/util/report.c \
	src/util/environment.c src/util/gpus.c src/util/system.c src/util/topology.c
