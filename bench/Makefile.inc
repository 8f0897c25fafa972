noinst_PROGRAMS += bench/host
cuda_programs += bench/gpu_hop
cuda_sources += bench/gpu_hop.cu
cuda_headers += bench/timing.h
bench/gpu_hop: bench/gpu_hop-cu.o

EXTRA_DIST += bench/rounds.h bench/timing.h bench/versus-openmpi
