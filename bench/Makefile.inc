noinst_PROGRAMS += bench/host bench/network
cuda_programs += bench/gpu bench/gpu_hop bench/proxy
cuda_sources += bench/gpu.cu bench/gpu_hop.cu bench/proxy.cu
cuda_headers += bench/timing.h
bench/gpu-cu.o: private cuda_flags = --nvshmem
bench/gpu: bench/gpu-cu.o
bench/gpu_hop: bench/gpu_hop-cu.o
bench/proxy: bench/proxy-cu.o

EXTRA_DIST += bench/rounds.h bench/timing.h bench/versus-nvshmem bench/versus-openmpi
