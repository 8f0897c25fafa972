bin_PROGRAMS += bin/oshtest
bin_oshtest_SHORTNAME = oshtest
bin_oshtest_CPPFLAGS = $(AM_CPPFLAGS)
# `make install prefix=DIR` links nothing again, so it looks beside its own folder too.
bin_oshtest_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../$(notdir $(libdir))'
bin_oshtest_LDADD = libhalyard.la
bin_oshtest_SOURCES = src/util/clock.c src/util/parse.c \
	tools/oshtest/buffers.c tools/oshtest/buffers.h \
	tools/oshtest/callers.h tools/oshtest/cpu.c \
	tools/oshtest/findings.c tools/oshtest/findings.h \
	tools/oshtest/main.c \
	tools/oshtest/options.c tools/oshtest/options.h \
	tools/oshtest/ordering.c tools/oshtest/ordering.h \
	tools/oshtest/progress.c tools/oshtest/progress.h \
	tools/oshtest/report.c tools/oshtest/report.h \
	tools/oshtest/rows.c tools/oshtest/rows.h \
	tools/oshtest/speed.c tools/oshtest/speed.h
if HAVE_CUDA
bin_oshtest_LDADD += tools/oshtest/gpu-cu.o $(addprefix -L,$(CUDA_LIBRARY_DIR)) \
	-lcudart_static -ldl -lrt -lpthread -lstdc++ -lm
bin_oshtest_DEPENDENCIES = libhalyard.la tools/oshtest/gpu-cu.o
else
bin_oshtest_SOURCES += tools/oshtest/without_cuda.c
bin_oshtest_DEPENDENCIES = libhalyard.la
endif

tool_cuda_sources = tools/oshtest/gpu.cu
tools/oshtest/gpu-cu.o: tools/oshtest/callers.h
