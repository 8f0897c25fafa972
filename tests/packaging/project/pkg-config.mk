# make -f pkg-config.mk [NVCC=nvcc] [STATIC=yes]
ifdef STATIC
halyard_libs = $(patsubst -lhalyard,-l:libhalyard.a,$(shell pkg-config --static --libs halyard))
else
halyard_libs = $(shell pkg-config --libs halyard) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir halyard)
endif
gencode = $(shell pkg-config --variable=cuda_gencode halyard)

all: on_cpu $(if $(NVCC),on_gpu on_gpu_nvshmem)

package = halyard
on_gpu_nvshmem.o: package = halyard-nvshmem

%.o: %.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags $(package)) -c $<
%.o: %.cu
	$(NVCC) $(gencode) $(shell pkg-config --cflags $(package)) -c $<

on_cpu: on_cpu.o neighbour.o
	$(CC) $(CFLAGS) $^ $(halyard_libs) -o $@
on_gpu on_gpu_nvshmem: %: %.o neighbour.o
	$(NVCC) -forward-unknown-to-host-compiler $(gencode) $(CFLAGS) $^ $(halyard_libs) -o $@
