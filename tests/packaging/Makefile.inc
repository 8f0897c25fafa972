script_tests += tests/packaging/abi.sh tests/packaging/autotools.sh tests/packaging/cmake.sh \
	tests/packaging/nvshmem.sh tests/packaging/pkg_config.sh
AM_TESTS_ENVIRONMENT += export test_cc='$(CC)' test_nvcc='$(NVCC)' \
	test_renaming='$(transform)' test_libdir='$(libdir)';
EXTRA_DIST += tests/packaging/describe.sh tests/packaging/exports.txt tests/packaging/layout.awk \
	tests/packaging/layout.txt tests/packaging/prefix.sh tests/packaging/project \
	tests/packaging/nvshmem_project tests/packaging/release.sh

.PHONY: pin-abi releasecheck
pin-abi: libhalyard.la bin/oshcc
	$(srcdir)/tests/packaging/describe.sh $(srcdir) . $(srcdir)/tests/packaging

# It builds the library three times more, so `make check` leaves it out.
releasecheck:
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/packaging/release.sh $(AM_DISTCHECK_CONFIGURE_FLAGS)
