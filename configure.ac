AC_PREREQ([2.69])
AC_INIT([Halyard], [0.2.0], [], [halyard])
AC_CONFIG_SRCDIR([include/shmem.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])
AC_SUBST([enable_shared])
AC_SUBST([enable_static])
AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])
PKG_PROG_PKG_CONFIG

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([Halyard runs on Linux only])])

HY_DEPENDENCY([pmix], [PMIX], [4.0], [PMIx_Init], [pmix_server.h], [libpmix-dev])
HY_DEPENDENCY([hwloc], [HWLOC], [2.0], [hwloc_topology_init], [hwloc.h], [libhwloc-dev])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([openpty], [util])
HY_UCX
HY_CUDA
HY_CLANG

dnl For one example. The library does not use it.
PKG_CHECK_MODULES([ZLIB], [zlib], [have_zlib=yes], [have_zlib=no])
AM_CONDITIONAL([HAVE_ZLIB], [test "$have_zlib" = yes])

HY_TOOL_NAMES

AC_ARG_ENABLE([examples], [AS_HELP_STRING([--disable-examples],
    [leave compiling the examples and benchmarks to make check])])
AM_CONDITIONAL([EXAMPLES], [test "$enable_examples" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

dnl The build that make distcheck starts must find the same dependencies.
m4_foreach_w([hy_name], [pmix hwloc ucx cuda cuda-arch], [
    hy_value=$AS_TR_SH([with_]hy_name)
    test -z "$hy_value" || AS_VAR_APPEND([AM_DISTCHECK_CONFIGURE_FLAGS], [" '--with-hy_name=$hy_value'"])])
AC_SUBST([AM_DISTCHECK_CONFIGURE_FLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<EOF

$PACKAGE_STRING
  prefix     $prefix
  compilers  $CC $CFLAGS; $CXX for oshc++
  PMIx       $PMIX_SUMMARY
  hwloc      $HWLOC_SUMMARY
  UCX        $UCX_SUMMARY
  CUDA       $CUDA_SUMMARY
  Triton     $CLANG_SUMMARY

EOF
