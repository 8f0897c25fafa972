noinst_PROGRAMS += bench/host bench/network
cuda_programs += bench/copy bench/copy_sweep bench/gpu bench/gpu_hop bench/proxy
cuda_sources += bench/copy.cu bench/copy_sweep.cu bench/gpu.cu bench/gpu_hop.cu bench/proxy.cu
cuda_headers += bench/copies.cuh bench/timing.h
bench/gpu-cu.o: private cuda_flags = --nvshmem
bench/copy: bench/copy-cu.o
bench/copy_sweep: bench/copy_sweep-cu.o
bench/gpu: bench/gpu-cu.o
bench/gpu_hop: bench/gpu_hop-cu.o
bench/proxy: bench/proxy-cu.o

EXTRA_DIST += bench/copies.cuh bench/rounds.h bench/timing.h bench/versus-nvshmem bench/versus-openmpi
