# The ways in which Makefiles link NVSHMEM. MPI_CFLAGS may name a folder with another shmem.h.
includes = $(MPI_CFLAGS) -I$(NVSHMEM_HOME)/include
minor = $(shell awk '$$2 == "NVSHMEM_VENDOR_MINOR_VERSION" { print $$3 }' \
	$(NVSHMEM_HOME)/include/non_abi/nvshmem_version.h)

all: one_library by_path two_libraries host_only

ring.o: ring.cu
	$(NVCC) $(NVCCFLAGS) -dc $(includes) $< -o $@
one_library: ring.o
	$(NVCC) $(NVCCFLAGS) $< -L$(NVSHMEM_HOME)/lib -lnvshmem -o $@
by_path: ring.o
	$(NVCC) $(NVCCFLAGS) $< $(NVSHMEM_HOME)/lib/libnvshmem.a -o $@
two_libraries: ring.o
	$(NVCC) $(NVCCFLAGS) $< -L$(NVSHMEM_HOME)/lib -lnvshmem_host -lnvshmem_device -o $@
host_only: host_only.c
	$(CC) $(includes) -I$(CUDA_INCLUDE_DIR) -DMINOR_AS_READ=$(minor) $< -L$(NVSHMEM_HOME)/lib -lnvshmem_host -ldl -o $@
