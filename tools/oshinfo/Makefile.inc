bin_PROGRAMS += bin/oshinfo
bin_oshinfo_SHORTNAME = oshinfo
bin_oshinfo_CPPFLAGS = $(AM_CPPFLAGS) -DHALYARD_LIBRARY $(addprefix -isystem ,$(CUDA_INCLUDE_DIR)) \
	-DHY_LIBDIR='"$(libdir)"' -DHY_HOST='"$(host_triplet)"' -DHY_GENCODE='"$(CUDA_GENCODE)"' -DHY_COMPILER='"$(subst ',,$(subst ",,$(CC) $(CFLAGS)))"'
bin_oshinfo_LDFLAGS = -pthread
bin_oshinfo_LDADD = libinternal.la
bin_oshinfo_SOURCES = tools/oshinfo/gpus.h tools/oshinfo/main.c tools/oshinfo/network.h \
	tools/oshinfo/row.c tools/oshinfo/row.h
if HAVE_CUDA
bin_oshinfo_SOURCES += tools/oshinfo/gpus.c
else
bin_oshinfo_SOURCES += tools/oshinfo/without_cuda.c
endif
if HAVE_UCX
bin_oshinfo_SOURCES += tools/oshinfo/network.c
else
bin_oshinfo_SOURCES += tools/oshinfo/without_ucx.c
endif
