libinternal_la_SOURCES += \
	src/api/nvshmem/access.c src/api/nvshmem/access.h \
	src/api/nvshmem/common.c \
	src/api/nvshmem/memory.c \
	src/api/nvshmem/setup.c \
	src/api/nvshmem/status.h \
	src/api/nvshmem/teams.c
nodist_libinternal_la_SOURCES = src/api/nvshmem/typed.c
CLEANFILES += src/api/nvshmem/typed.c
EXTRA_DIST += src/api/nvshmem/typed.awk

src/api/nvshmem/typed.c: src/api/nvshmem/typed.awk $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CC) -E -P $(public_includes) $(srcdir)/include/halyard/nvshmem/typed.h >$@.i && \
		$(AWK) -f $< $@.i >$@.new && rm $@.i && mv $@.new $@
