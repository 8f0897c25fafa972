libinternal_la_SOURCES += \
	src/diag/abort.c src/diag/abort.h \
	src/diag/abort_word.c src/diag/abort_word.h \
	src/diag/deadlock.c src/diag/deadlock.h \
	src/diag/exit_handshake.c src/diag/exit_handshake.h \
	src/diag/global_exit.c src/diag/global_exit.h \
	src/diag/report.c src/diag/report.h \
	src/diag/stall.c src/diag/stall.h \
	src/diag/status.c src/diag/status.h \
	src/diag/status_table.c src/diag/status_table.h \
	src/diag/terminate.c src/diag/terminate.h \
	src/diag/timeout.c src/diag/timeout.h \
	src/diag/wait.c src/diag/wait.h \
	src/diag/wait_record.c src/diag/wait_record.h
