AC_PREREQ([2.69])
AC_INIT([dramtally], [0.1.0])
AC_CONFIG_SRCDIR([preload/common/dump/frame.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_AWK
AC_PROG_SED
m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([pkg-config is missing: install it, and run './autogen.sh' again])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install pkg-config or pkgconf])])

AS_CASE([$host],
	[x86_64-*linux*], [valgrind_arch=amd64],
	[aarch64-*linux*], [valgrind_arch=arm64],
	[AC_MSG_ERROR([dramtally runs on Linux, on x86-64 and AArch64; this is $host])])
AC_SUBST([valgrind_arch])
AM_CONDITIONAL([X86_64], [test "$valgrind_arch" = amd64])

dnl What pkg-config misses may be a library that this one needs, so its words are passed on.
dnl MISSING_LIBRARY(name, its packages, what pkg-config said)
AC_DEFUN([MISSING_LIBRARY],
	[AC_MSG_ERROR([$1 is missing: install $2, or see 'Without root' in README.md
$3])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0], [],
	[MISSING_LIBRARY([hwloc 2], [libhwloc-dev or hwloc-devel], [$HWLOC_PKG_ERRORS])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
	[MISSING_LIBRARY([Jansson], [libjansson-dev or jansson-devel], [$JANSSON_PKG_ERRORS])])
AC_CHECK_HEADER([perfmon/pfmlib.h], [AC_CHECK_LIB([pfm], [pfm_initialize], [PFM_LIBS=-lpfm])])
AS_IF([test -z "$PFM_LIBS"], [MISSING_LIBRARY([libpfm4], [libpfm4-dev or libpfm-devel])])
AC_SUBST([PFM_LIBS])

dnl OPTIONAL_MODULE(name, PREFIX, pkg-config module, what it is for)
AC_DEFUN([OPTIONAL_MODULE], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])], [], [with_$1=check])
	AS_IF([test "$with_$1" != no], [
		PKG_CHECK_MODULES([$2], [$3], [with_$1=yes], [
			AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR(
				[pkg-config finds no '$3': install it with its headers, or leave out '--with-$1'])])
			with_$1=no])])
	AS_IF([test "$with_$1" = yes], [AC_DEFINE([HAVE_$2], [1], [Built with $4])])
	AM_CONDITIONAL([HAVE_$2], [test "$with_$1" = yes])
])
OPTIONAL_MODULE([sqlite], [SQLITE], [sqlite3 >= 3.26], [the ledger of jobs])
OPTIONAL_MODULE([libdw], [LIBDW], [libdw libelf], [the names of functions])
OPTIONAL_MODULE([valgrind], [VALGRIND], [valgrind], [the Valgrind engine of the simulator])
OPTIONAL_MODULE([cmocka], [CMOCKA], [cmocka], [the unit tests])

dnl Zydis has no file for pkg-config. It is opened at run time, by the name that a link would record.
AC_ARG_WITH([zydis], [AS_HELP_STRING([--without-zydis], [leave out the translator, and so --estimate])],
	[], [with_zydis=check])
zydis_soname=
AS_IF([test "$with_zydis" != no && test "$valgrind_arch" = amd64], [
	AC_MSG_CHECKING([for the shared library of Zydis 4])
	libs_without_zydis=$LIBS LIBS="-lZydis $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <Zydis/Zydis.h>]], [[return ZydisDecoderDecodeFull(0, 0, 0, 0, 0);]])],
		[zydis_soname=$(readelf -d conftest$EXEEXT | grep -o 'libZydis\.so[[.0-9]]*')])
	LIBS=$libs_without_zydis
	AC_MSG_RESULT([${zydis_soname:-no}])])
AS_IF([test -n "$zydis_soname"], [
	with_zydis=yes
	AC_DEFINE([HAVE_ZYDIS], [1], [Built with the translator])
	AC_DEFINE_UNQUOTED([ZYDIS_SONAME], ["$zydis_soname"], [The name by which to open Zydis])],
	[test "$with_zydis" = yes], [AC_MSG_ERROR(
	[the translator needs x86-64 and a shared Zydis 4: install libzydis-dev or zydis-devel, or leave out '--with-zydis'])],
	[with_zydis=no])
AM_CONDITIONAL([HAVE_ZYDIS], [test "$with_zydis" = yes])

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
  translator (Zydis)      $with_zydis
  simulator (Valgrind)    $with_valgrind
  ledger (SQLite)         $with_sqlite
  function names (libdw)  $with_libdw
  unit tests (cmocka)     $with_cmocka
])
