libinternal_la_SOURCES += \
	src/rma/access.h \
	src/rma/check.c src/rma/check.h \
	src/rma/context.c src/rma/context.h \
	src/rma/endpoint.h \
	src/rma/pointer.c src/rma/pointer.h \
	src/rma/request.c src/rma/request.h \
	src/rma/route.c src/rma/route.h \
	src/rma/staged.c src/rma/staged.h \
	src/rma/staging.c src/rma/staging.h \
	src/rma/strided.c src/rma/strided.h \
	src/rma/transports.c src/rma/transports.h \
	src/rma/task.c src/rma/task.h \
	src/rma/wait_until.c src/rma/wait_until.h \
	src/rma/wait_until_array.c src/rma/wait_until_array.h
