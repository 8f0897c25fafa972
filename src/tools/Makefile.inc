include src/tools/oshrun/Makefile.inc
include src/tools/oshinfo/Makefile.inc
include src/tools/profile/Makefile.inc
