example_programs += examples/hello examples/ring examples/jacobi/cpu
examples_jacobi_cpu_SOURCES = examples/jacobi/cpu.c examples/jacobi/problem.c examples/jacobi/problem.h

cuda_programs += examples/ring_cuda examples/jacobi/stream examples/jacobi/kernel examples/moe/moe
cuda_sources += examples/ring_cuda.cu examples/jacobi/stream.cu examples/jacobi/kernel.cu \
	examples/moe/moe.cu
cuda_headers += examples/jacobi/problem.h examples/jacobi/gpu.cuh examples/moe/model.cuh
EXTRA_DIST += examples/jacobi/gpu.cuh examples/moe/model.cuh

examples/ring_cuda examples/moe/moe: %: %-cu.o
examples/jacobi/stream examples/jacobi/kernel: %: %-cu.o examples/jacobi/problem.o

# cg has all its modes where there is CUDA, and is otherwise a copy of cg_cpu.
example_programs += examples/cg/cg_cpu
examples_cg_cg_cpu_SOURCES = examples/cg/cpu.c examples/cg/job.c examples/cg/main.c \
	examples/cg/market.c examples/cg/matrix.c examples/cg/options.c examples/cg/progress.c \
	examples/cg/system.c $(cg_headers)
examples_cg_cg_cpu_LDADD = libhalyard.la -lm
cg_headers = examples/cg/job.h examples/cg/matrix.h examples/cg/options.h examples/cg/solver.h \
	examples/cg/system.h
cg_cuda_headers = examples/cg/gpu.cuh examples/cg/product.cuh examples/cg/sparse_library.h
cg_cuda_sources = examples/cg/gpu.cu examples/cg/kernel.cu examples/cg/product.cu \
	examples/cg/stream.cu examples/cg/sync.cu
cuda_sources += $(cg_cuda_sources)
EXTRA_DIST += $(cg_cuda_headers) examples/cg/sparse_library.c
example_data += examples/cg/cg
CLEANFILES += examples/cg/cg

$(cg_cuda_sources:.cu=-cu.o): $(cg_headers) $(cg_cuda_headers)
if HAVE_CUDA
examples/cg/cg: $(examples_cg_cg_cpu_OBJECTS) $(cg_cuda_sources:.cu=-cu.o) \
	examples/cg/sparse_library.c bin/oshcc | libhalyard.la
	$(AM_V_GEN)bin/oshcc $(warnings) $(CFLAGS) $(LDFLAGS) $(if $(CUSPARSE_LIBS),-DCG_HAS_CUSPARSE) \
		$(filter %.o %.c,$^) $(CUSPARSE_LIBS) -lm -o $@
else
examples/cg/cg: examples/cg/cg_cpu$(EXEEXT)
	$(AM_V_GEN)cp $< $@
endif

example_programs += examples/graph/checkpoint examples/graph/halos examples/graph/receive \
	examples/graph/steps
EXTRA_DIST += examples/graph/example.h
if HAVE_ZLIB
example_programs += examples/graph/inflate
examples_graph_inflate_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)
examples_graph_inflate_LDADD = libhalyard.la $(ZLIB_LIBS)
endif
