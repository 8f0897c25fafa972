example_programs += bench/buffers bench/graph bench/host bench/network bench/network_collectives \
	bench/progress
bench_graph_SOURCES = bench/graph.c bench/graph_collectives.c bench/graph_hiding.c bench/graph_bench.h
gpu_benchmarks = bench/bandwidth bench/copy bench/copy_sweep bench/forest bench/gpu bench/gpu_hop \
	bench/pingpong bench/proxy bench/stream_collectives
cuda_programs += $(gpu_benchmarks)
cuda_sources += $(gpu_benchmarks:=.cu)
cuda_headers += bench/copies.cuh bench/timing.h
bench/gpu-cu.o: private cuda_flags = --nvshmem
$(gpu_benchmarks): %: %-cu.o

EXTRA_DIST += bench/copies.cuh bench/plot_collectives.py bench/plot_pingpong.py bench/plots.py \
	bench/rounds.h bench/timing.h bench/versus-nvshmem bench/versus-openmpi bench/versus-sync
