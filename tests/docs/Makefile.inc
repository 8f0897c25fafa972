script_tests += tests/docs/links.sh tests/docs/man.sh tests/docs/programs.sh \
	tests/docs/reference.sh tests/gpu/docs.sh
EXTRA_DIST += tests/docs/blocks.sh
