libinternal_la_SOURCES += \
	src/memory/allocator.c src/memory/allocator.h \
	src/memory/audit.c src/memory/audit.h \
	src/memory/bounce.c src/memory/bounce.h \
	src/memory/gaps.c src/memory/gaps.h \
	src/memory/headroom.c src/memory/headroom.h \
	src/memory/heap.c src/memory/heap.h \
	src/memory/host_heap.c src/memory/host_heap.h \
	src/memory/image.c src/memory/image.h \
	src/memory/local.c src/memory/local.h \
	src/memory/memfd.c src/memory/memfd.h \
	src/memory/region.c src/memory/region.h \
	src/memory/statics.c src/memory/statics.h
