bin_PROGRAMS = bin/oshrun
bin_oshrun_CPPFLAGS = $(AM_CPPFLAGS) -DHY_LIBDIR='"$(libdir)"'
bin_oshrun_SHORTNAME = oshrun
bin_oshrun_LDFLAGS =
bin_oshrun_LDADD = $(PMIX_LIBS) $(HWLOC_LIBS)
bin_oshrun_SOURCES = \
	tools/oshrun/binding.c tools/oshrun/binding.h \
	tools/oshrun/command_mpirun.c tools/oshrun/command_mpirun.h \
	tools/oshrun/command_srun.c tools/oshrun/command_srun.h \
	tools/oshrun/count.c tools/oshrun/count.h \
	tools/oshrun/delegate.c tools/oshrun/delegate.h \
	tools/oshrun/folder.c tools/oshrun/folder.h \
	tools/oshrun/global_exit.c tools/oshrun/global_exit.h \
	tools/oshrun/hosts.c tools/oshrun/hosts.h \
	tools/oshrun/job.c tools/oshrun/job.h \
	tools/oshrun/launcher.c tools/oshrun/launcher.h \
	tools/oshrun/machine.c tools/oshrun/machine.h \
	tools/oshrun/main.c \
	tools/oshrun/message.c tools/oshrun/message.h \
	tools/oshrun/mps.c tools/oshrun/mps.h \
	tools/oshrun/options.c tools/oshrun/options.h \
	tools/oshrun/output.c tools/oshrun/output.h \
	tools/oshrun/placement.c tools/oshrun/placement.h \
	tools/oshrun/process.c tools/oshrun/process.h \
	tools/oshrun/profiler.c tools/oshrun/profiler.h \
	tools/oshrun/program.c tools/oshrun/program.h \
	tools/oshrun/reaper.c tools/oshrun/reaper.h \
	tools/oshrun/server.c tools/oshrun/server.h \
	tools/oshrun/slurm.c tools/oshrun/slurm.h \
	tools/oshrun/status_table.c tools/oshrun/status_table.h \
	tools/oshrun/words.c tools/oshrun/words.h \
	src/diag/status_table.c src/util/clock.c src/diag/abort_word.c src/util/parse.c src/diag/report.c \
	src/util/environment.c src/util/gpus.c src/util/pe_list.c src/util/system.c src/util/topology.c
