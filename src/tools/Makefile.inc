include src/tools/oshrun/Makefile.inc
