# HY_UCX
# Finds UCX's headers, which are optional unless --with-ucx asks for them. The library is opened at
# run time, as UCX_LIBRARY, which is empty without them. Also
# sets UCX_CFLAGS, UCX_SUMMARY and the conditional HAVE_UCX.
AC_DEFUN([HY_UCX], [
AC_ARG_WITH([ucx], [AS_HELP_STRING([--with-ucx=DIR],
    [use the UCX under DIR; --without-ucx builds for one node @<:@default: look for its headers@:>@])])
UCX_LIBRARY=libucp.so.0
UCX_CFLAGS=
hy_ucx_prefix=
AS_CASE([$with_ucx],
    [no], [],
    [yes|""], [hy_ucx_prefix=`$PKG_CONFIG --variable=prefix ucx 2>/dev/null`],
    [hy_ucx_prefix=$with_ucx])
AS_IF([test -n "$hy_ucx_prefix" && test "$hy_ucx_prefix" != /usr], [
    UCX_CFLAGS="-isystem $hy_ucx_prefix/include"
    for hy_libdir in "$hy_ucx_prefix/lib" "$hy_ucx_prefix/lib64"; do
        test -e "$hy_libdir/libucp.so.0" && UCX_LIBRARY=$hy_libdir/libucp.so.0
    done])

hy_has_ucx=no
AS_IF([test "$with_ucx" = no], [UCX_SUMMARY="no (--without-ucx), so jobs have one node"], [
    hy_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $UCX_CFLAGS"
    AC_MSG_CHECKING([for UCX 1.13 or later])
    AC_COMPUTE_INT([hy_ucx_minor], [UCP_API_MINOR], [[#include <ucp/api/ucp.h>]], [hy_ucx_minor=0])
    test "$hy_ucx_minor" -ge 13 && hy_has_ucx=yes
    test -z "$UCX_CFLAGS" || test -e "$hy_ucx_prefix/include/ucp/api/ucp.h" || hy_has_ucx=no
    AC_MSG_RESULT([$hy_has_ucx])
    CPPFLAGS=$hy_saved_CPPFLAGS
    AS_IF([test "$hy_has_ucx" = yes], [UCX_SUMMARY="1.$hy_ucx_minor, opened as $UCX_LIBRARY"],
        [test -z "$with_ucx"],
        [UCX_SUMMARY="no (the headers of 1.13 or later were not found), so jobs have one node"],
        [AC_MSG_ERROR([UCX 1.13 or later was not found; install libucx-dev, or pass its prefix to --with-ucx])])])

test "$hy_has_ucx" = yes || UCX_LIBRARY=
AC_SUBST([UCX_CFLAGS])
AC_SUBST([UCX_LIBRARY])
AM_CONDITIONAL([HAVE_UCX], [test "$hy_has_ucx" = yes])
])
