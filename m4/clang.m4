# HY_CLANG
# Finds a clang to compile the bitcode that Triton links. Sets CLANG, CLANG_SUMMARY and the
# conditional HAVE_CLANG. Triton cannot read the bitcode of a clang that is newer than its own LLVM.
AC_DEFUN([HY_CLANG], [
AC_ARG_VAR([CLANG], [a clang of release 14 to 21, for Triton's bitcode; `no' leaves that out])
AC_CACHE_CHECK([for a clang of release 14 to 21], [ac_cv_path_CLANG],
    [AC_PATH_PROGS_FEATURE_CHECK([CLANG],
        [clang clang-21 clang-20 clang-19 clang-18 clang-17 clang-16 clang-15 clang-14],
        [AS_CASE([`"$ac_path_CLANG" -dumpversion`:`"$ac_path_CLANG" -print-targets`],
            [[1[4-9].*nvptx64*|2[01].*nvptx64*]],
            [ac_cv_path_CLANG=$ac_path_CLANG ac_path_CLANG_found=:])],
        [ac_cv_path_CLANG=no])])
CLANG=$ac_cv_path_CLANG
AS_IF([test "$CLANG" = no], [CLANG_SUMMARY="no (it needs a clang of release 14 to 21)"],
      [CLANG_SUMMARY="bitcode from $CLANG"])
AM_CONDITIONAL([HAVE_CLANG], [test "$CLANG" != no])
])
