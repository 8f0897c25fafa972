# What oshrun --profile preloads. It does not link the library, since launchers and scripts load it too.
if SHARED
lib_LTLIBRARIES += libhalyard-profile.la
endif
libhalyard_profile_la_SHORTNAME = profile
libhalyard_profile_la_CPPFLAGS = $(AM_CPPFLAGS) -DHALYARD_LIBRARY $(addprefix -isystem ,$(CUDA_INCLUDE_DIR))
libhalyard_profile_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libhalyard_profile_la_LDFLAGS = -module -shared -avoid-version -pthread
libhalyard_profile_la_SOURCES = \
	tools/profile/call.c tools/profile/call.h \
	tools/profile/forests.c \
	tools/profile/gather.c tools/profile/gather.h \
	tools/profile/lifecycle.c \
	tools/profile/output.c tools/profile/output.h \
	tools/profile/page.c tools/profile/page.h \
	tools/profile/pe_profile.h \
	tools/profile/profile.c tools/profile/profile.h \
	tools/profile/ranges.c tools/profile/ranges.h \
	tools/profile/recorder.c tools/profile/recorder.h \
	tools/profile/summary.c tools/profile/summary.h \
	tools/profile/text.c tools/profile/text.h \
	tools/profile/trace.c tools/profile/trace.h \
	src/util/clock.c src/util/system.c
nodist_libhalyard_profile_la_SOURCES = tools/profile/wrappers.c
CLEANFILES += tools/profile/wrappers.c
EXTRA_DIST += tools/profile/wrappers.awk

tools/profile/wrappers.c: tools/profile/wrappers.awk $(public_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CC) -E -P -DHALYARD_LIBRARY $(public_includes) $(srcdir)/include/shmemx.h >$@.i && \
		$(AWK) -f $< $@.i >$@.new && rm $@.i && mv $@.new $@
