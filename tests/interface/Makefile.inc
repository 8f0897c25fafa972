script_tests += tests/interface/registers.sh
EXTRA_DIST += tests/interface/registers.cu
