# HY_TOOL_NAMES
# Messages name the tools as they are installed. If --program-prefix or its kin renames them, this
# defines HY_OSHCC and the like, whose defaults are in src/util/tool_names.h.
AC_DEFUN([HY_TOOL_NAMES], [
dnl Autoconf has doubled the script's dollar signs and backslashes, for make.
hy_renaming=$(AS_ECHO(["$program_transform_name"]) | sed ['s/\([\\$]\)\1/\1/g'])
m4_foreach_w([hy_tool], [oshcc oshinfo oshrun oshtest], [
    hy_installed=`echo hy_tool | sed "$hy_renaming"`
    AS_IF([test "$hy_installed" != hy_tool],
        [AC_DEFINE_UNQUOTED([HY_]m4_toupper(hy_tool), ["$hy_installed"])])])
])
