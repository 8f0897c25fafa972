lib_LTLIBRARIES = libneighbour.la
libneighbour_la_SOURCES = neighbour.c neighbour.h

LDADD = libneighbour.la
bin_PROGRAMS = on_cpu

if CUDA
bin_PROGRAMS += on_gpu on_gpu_nvshmem
on_gpu_SOURCES = on_gpu.cu
on_gpu_nvshmem_SOURCES = on_gpu_nvshmem.cu
endif

.cu.o:
	$(CC) --nvshmem $(CFLAGS) -c $< -o $@
