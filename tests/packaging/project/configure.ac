AC_INIT([outside], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT([disable-static])

AC_CHECK_HEADER([shmem.h], [], [AC_MSG_ERROR([there is no shmem.h; set CC=oshcc])])
AC_CHECK_FUNC([shmem_init], [], [AC_MSG_ERROR([there is no shmem_init; set CC=oshcc])])
AC_CHECK_FUNC([shmem_no_such_routine], [AC_MSG_ERROR([$CC links anything])])

: >conftest.cu
AM_CONDITIONAL([CUDA], [$CC -E conftest.cu >/dev/null 2>&1])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
