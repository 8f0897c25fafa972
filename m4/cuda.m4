# HY_CUDA
# Finds the CUDA toolkit, which is optional unless --with-cuda asks for it. Sets NVCC,
# CUDA_INCLUDE_DIR, CUDA_LIBRARY_DIR, CUDA_ARCHITECTURES, CUDA_GENCODE, CUDA_TEST_ARCH, CUSPARSE_LIBS,
# CUDA_SUMMARY and the conditional HAVE_CUDA.
AC_DEFUN([HY_CUDA], [
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
    [use the CUDA toolkit under DIR; --without-cuda builds for CPUs alone @<:@default: look for nvcc@:>@])])
AC_ARG_WITH([cuda-arch], [AS_HELP_STRING([--with-cuda-arch=LIST],
    [the GPUs to compile for, such as 80,90 @<:@default: 80,90,100, as far as nvcc knows them@:>@])])
AC_ARG_VAR([NVCC], [the CUDA compiler])

AS_CASE([$with_cuda],
    [no], [NVCC= CUDA_SUMMARY="no (--without-cuda)"],
    [yes|""], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:${CUDA_HOME:-/usr/local/cuda}/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
: "${CUDA_SUMMARY=no (nvcc was not found)}"

AS_IF([test -n "$NVCC"], [
    hy_release=`"$NVCC" --version | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p'`
    AS_VERSION_COMPARE([$hy_release], [12.0],
        [CUDA_SUMMARY="no ($NVCC is release $hy_release, and 12.0 is the oldest that serves)" NVCC=])])

AS_IF([test -n "$NVCC"], [HY_CUDA_FOLDERS HY_CUDA_ARCHITECTURES
       CUDA_SUMMARY="$hy_release ($NVCC), for$hy_names"],
      [test -n "$with_cuda" && test "$with_cuda" != no],
      [AC_MSG_ERROR([CUDA: $CUDA_SUMMARY; pass the toolkit's folder to --with-cuda])])

AC_SUBST([CUDA_INCLUDE_DIR])
AC_SUBST([CUDA_LIBRARY_DIR])
AC_SUBST([CUSPARSE_LIBS])
AC_SUBST([CUDA_ARCHITECTURES])
AC_SUBST([CUDA_GENCODE])
AC_SUBST([CUDA_TEST_ARCH])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])
])

# Both stay empty for a distribution's toolkit, which is in the compiler's own search paths.
AC_DEFUN([HY_CUDA_FOLDERS], [
hy_top=`"$NVCC" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p'`
hy_top=`cd "${hy_top:-/}" && pwd -P`
for hy_root in "$hy_top" "$hy_top"/targets/*; do
    test -e "$hy_root/include/cuda.h" && CUDA_INCLUDE_DIR=${CUDA_INCLUDE_DIR:-$hy_root/include}
    for hy_libdir in "$hy_root/lib64" "$hy_root/lib"; do
        test -e "$hy_libdir/libcudart_static.a" && CUDA_LIBRARY_DIR=${CUDA_LIBRARY_DIR:-$hy_libdir}
    done
done
hy_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS ${CUDA_INCLUDE_DIR:+-I$CUDA_INCLUDE_DIR}"
AC_CHECK_HEADER([cuda.h], [],
    [AC_MSG_ERROR([$NVCC has no cuda.h beside it; pass --with-cuda=DIR or --without-cuda])])
dnl Only an example uses it, and a small toolkit has none.
AC_CHECK_HEADER([cusparse.h], [CUSPARSE_LIBS=-lcusparse])
CPPFLAGS=$hy_saved_CPPFLAGS
])

# Machine code for each, and the newest's PTX for GPUs to come. The tests are slow to compile, so
# unless a list is given they get only the oldest's code, whose PTX runs on all.
AC_DEFUN([HY_CUDA_ARCHITECTURES], [
hy_known=`"$NVCC" --list-gpu-code`
hy_names= CUDA_ARCHITECTURES=
for hy_arch in `echo "${with_cuda_arch:-80 90 100}" | sed 's/sm_//g; s/\.//g' | tr ',; ' '\n\n\n' | sort -nu`; do
    AS_IF([echo "$hy_known" | grep -qx "sm_$hy_arch"],
        [CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$hy_arch,code=sm_$hy_arch"
         CUDA_ARCHITECTURES=${CUDA_ARCHITECTURES:+$CUDA_ARCHITECTURES }$hy_arch
         hy_names="$hy_names sm_$hy_arch" hy_newest=$hy_arch],
        [test -n "$with_cuda_arch"],
        [AC_MSG_ERROR([$NVCC does not know sm_$hy_arch; choose from: `echo $hy_known`])])
done
CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$hy_newest,code=compute_$hy_newest"
test -n "$with_cuda_arch" || CUDA_TEST_ARCH=-arch=sm_80
])
