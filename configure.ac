AC_PREREQ([2.69])
AC_INIT([dramtally], [0.1.0])
AC_CONFIG_SRCDIR([preload/dump/frame.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_AWK
AC_PROG_SED
PKG_PROG_PKG_CONFIG

AS_CASE([$host],
	[x86_64-*linux*], [valgrind_arch=amd64],
	[aarch64-*linux*], [valgrind_arch=arm64],
	[AC_MSG_ERROR([dramtally runs on Linux, on x86-64 and AArch64; this is $host])])
AC_SUBST([valgrind_arch])
AM_CONDITIONAL([X86_64], [test "$valgrind_arch" = amd64])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0], [],
	[AC_MSG_ERROR([hwloc 2 is missing: install libhwloc-dev or hwloc-devel])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
	[AC_MSG_ERROR([Jansson is missing: install libjansson-dev or jansson-devel])])
AC_CHECK_LIB([pfm], [pfm_initialize], [AC_SUBST([PFM_LIBS], [-lpfm])],
	[AC_MSG_ERROR([libpfm4 is missing: install libpfm4-dev or libpfm-devel])])

dnl OPTIONAL_MODULE(name, PREFIX, pkg-config module, what it is for)
AC_DEFUN([OPTIONAL_MODULE], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])], [], [with_$1=check])
	AS_IF([test "$with_$1" != no], [
		PKG_CHECK_MODULES([$2], [$3], [with_$1=yes], [
			AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 needs $3])])
			with_$1=no])])
	AS_IF([test "$with_$1" = yes], [AC_DEFINE([HAVE_$2], [1], [Built with $4])])
	AM_CONDITIONAL([HAVE_$2], [test "$with_$1" = yes])
])
OPTIONAL_MODULE([sqlite], [SQLITE], [sqlite3 >= 3.26], [the ledger of jobs])
OPTIONAL_MODULE([libdw], [LIBDW], [libdw], [the names of functions])
OPTIONAL_MODULE([valgrind], [VALGRIND], [valgrind], [the simulator])
OPTIONAL_MODULE([cmocka], [CMOCKA], [cmocka], [the unit tests])

AC_ARG_ENABLE([fuzzing], [AS_HELP_STRING([--enable-fuzzing], [build the libFuzzer targets])])
AM_CONDITIONAL([FUZZING], [test "$enable_fuzzing" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wvla -Wundef -Wformat=2 -Wno-format-nonliteral"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings"
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-unused-parameter -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_RESULT([
  dramtally $VERSION

  prefix                  $prefix
  compiler                $CC $CFLAGS
  simulator (Valgrind)    $with_valgrind
  ledger (SQLite)         $with_sqlite
  function names (libdw)  $with_libdw
  unit tests (cmocka)     $with_cmocka
])
