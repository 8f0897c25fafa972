# What oshrun --profile preloads. It does not link the library, since launchers and scripts load it too.
if SHARED
lib_LTLIBRARIES += libhalyard-profile.la
endif
libhalyard_profile_la_SHORTNAME = profile
libhalyard_profile_la_CPPFLAGS = $(AM_CPPFLAGS) -DHALYARD_LIBRARY $(addprefix -isystem ,$(CUDA_INCLUDE_DIR))
libhalyard_profile_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libhalyard_profile_la_LDFLAGS = -module -shared -avoid-version -pthread
libhalyard_profile_la_SOURCES = \
	src/tools/profile/call.c src/tools/profile/call.h \
	src/tools/profile/forests.c \
	src/tools/profile/gather.c src/tools/profile/gather.h \
	src/tools/profile/lifecycle.c \
	src/tools/profile/output.c src/tools/profile/output.h \
	src/tools/profile/page.c \
	src/tools/profile/profile.c src/tools/profile/profile.h \
	src/tools/profile/ranges.c src/tools/profile/ranges.h \
	src/tools/profile/recorder.c src/tools/profile/recorder.h \
	src/tools/profile/share.h \
	src/tools/profile/summary.c \
	src/tools/profile/text.c src/tools/profile/text.h \
	src/tools/profile/trace.c \
	src/util/clock.c src/util/system.c
nodist_libhalyard_profile_la_SOURCES = src/tools/profile/wrappers.c
CLEANFILES += src/tools/profile/wrappers.c
EXTRA_DIST += src/tools/profile/wrappers.awk

src/tools/profile/wrappers.c: src/tools/profile/wrappers.awk $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CC) -E -P -DHALYARD_LIBRARY $(public_includes) $(srcdir)/include/shmemx.h >$@.i && \
		$(AWK) -f $< $@.i >$@.new && rm $@.i && mv $@.new $@
