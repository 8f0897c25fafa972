script_tests += tests/cluster/rdma.sh tests/cluster/slow_paths.sh tests/cluster/slurm.sh
check_PROGRAMS += tests/cluster/verbs

.PHONY: check-rdma
check-rdma:
	$(MAKE) check TESTS=tests/cluster/rdma.sh TEST_RDMA=all
