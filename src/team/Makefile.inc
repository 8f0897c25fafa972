libinternal_la_SOURCES += \
	src/team/heap_limit.c src/team/heap_limit.h \
	src/team/leaders.c src/team/leaders.h \
	src/team/rendezvous.c src/team/rendezvous.h \
	src/team/signature.c src/team/signature.h \
	src/team/sync.c src/team/sync.h \
	src/team/team.c src/team/team.h
