include tools/oshrun/Makefile.inc
include tools/oshinfo/Makefile.inc
include tools/oshtest/Makefile.inc
include tools/profile/Makefile.inc
