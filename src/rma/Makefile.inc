libinternal_la_SOURCES += \
	src/rma/access.h \
	src/rma/check.c src/rma/check.h \
	src/rma/context.c src/rma/context.h \
	src/rma/local_flush.c src/rma/local_flush.h \
	src/rma/pointer.c src/rma/pointer.h \
	src/rma/route.c src/rma/route.h \
	src/rma/strided.c src/rma/strided.h \
	src/rma/wait_until.c src/rma/wait_until.h \
	src/rma/wait_until_array.c src/rma/wait_until_array.h
