libinternal_la_SOURCES += \
	src/boot/boot.c src/boot/boot.h \
	src/boot/explain.c src/boot/explain.h \
	src/boot/id_addresses.c src/boot/id_addresses.h \
	src/boot/id_client.c src/boot/id_client.h \
	src/boot/id_server.c src/boot/id_server.h \
	src/boot/id_wire.c src/boot/id_wire.h \
	src/boot/init_attr.c src/boot/init_attr.h \
	src/boot/job.c src/boot/job.h \
	src/boot/loaded_mpi.c src/boot/loaded_mpi.h \
	src/boot/placement.c src/boot/placement.h \
	src/boot/pmix.c src/boot/pmix.h \
	src/boot/rank_owner.c src/boot/rank_owner.h \
	src/boot/ring.c src/boot/ring.h
