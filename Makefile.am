# Each directory's local.am adds its files to the targets declared here. The build tree is laid out
# like a prefix (bin/, lib/, libexec/), so its programs run without being installed.

# "make install PREFIX=DIR" needs no rebuild, since the parts find each other by relative paths.
prefix = $(if $(filter command line,$(origin PREFIX)),$(PREFIX),@prefix@)

AM_CPPFLAGS = -include config.h -I$(srcdir) -I. \
	$(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS) $(LIBDW_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(WARNING_CFLAGS)
AM_LDFLAGS = -pthread -Wl,--as-needed -Wl,--gc-sections -Wl,-z,relro -Wl,-z,now
ARFLAGS = cr

BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = .ci/layers .clang-format .clang-tidy LICENSE LICENSE.GPL autogen.sh docs quickstart
EXTRA_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
pkglibexec_PROGRAMS =
dist_pkgdata_DATA =
include_HEADERS =

# What both sides share: it needs libc alone.
noinst_LIBRARIES = libshared.a
libshared_a_SOURCES =
SHARED_LIBS = libshared.a -ldl

# The preloaded library is linked as a program is: it has no versions to manage and nothing links
# against it, so libtool would add only wrapper scripts.
preloadexecdir = $(libdir)
preloadexec_PROGRAMS = lib/libdramtally.so
lib_libdramtally_so_SOURCES =
lib_libdramtally_so_LDFLAGS = $(AM_LDFLAGS) -shared -Wl,-soname,libdramtally.so -Wl,-z,nodelete
lib_libdramtally_so_CPPFLAGS = $(AM_CPPFLAGS)
# Before glibc 2.34, some of the functions that the library stands in front of are in these two.
lib_libdramtally_so_LDFLAGS += -Wl,--no-as-needed
lib_libdramtally_so_LDADD = libguest.a -ldl -lpthread

# The library has a C library of its own (preload/lib/libc), and its own build of the shared code.
# These flags come last, since the options that they undo would lead into glibc or libgcc.
noinst_LIBRARIES += libguest.a
libguest_a_SOURCES = $(libshared_a_SOURCES)
libguest_a_CPPFLAGS = $(AM_CPPFLAGS)
guest_targets = lib/libdramtally.so libguest.a
$(guest_targets): override CFLAGS += -Wp,-U_FORTIFY_SOURCE -fno-exceptions -fno-lto

noinst_LIBRARIES += libpost.a
libpost_a_SOURCES =
POST_LIBS = libpost.a libsupport.a $(SHARED_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) $(LIBDW_LIBS) -lm
if HAVE_ZYDIS
POST_LIBS += libdecode.a -ldl
endif

bin_PROGRAMS = bin/dramtally
bin_dramtally_SOURCES = post/main.c
bin_dramtally_LDADD = $(POST_LIBS)

include preload/common/base/local.am
include preload/common/plan/local.am
include preload/common/cache/local.am
include preload/common/translation/local.am
include preload/common/dump/local.am
include preload/common/settings/local.am
include preload/common/counters/local.am
include preload/common/support/local.am
include preload/lib/libc/local.am
include preload/lib/os/local.am
include preload/lib/bind/local.am
include preload/lib/api/local.am
include preload/lib/threads/local.am
include preload/lib/node/local.am
include preload/lib/profile/local.am
include preload/lib/sources/local.am
include preload/lib/regions/local.am
include preload/lib/runtime/local.am
include preload/decode/local.am
include preload/translator/local.am
include preload/libexec/table/local.am
include preload/libexec/probe/local.am
include preload/libexec/broker/local.am
include preload/libexec/simulator/local.am
include preload/install/site/local.am
include preload/install/packaging/local.am
include mpi/local.am
include omp/local.am
include post/util/local.am
include post/slurm/local.am
include post/dumps/local.am
include post/symbols/local.am
include post/calibrate/local.am
include post/model/local.am
include post/loops/local.am
include post/analysis/common/local.am
include post/analysis/code/local.am
include post/analysis/node/local.am
include post/analysis/job/local.am
include post/analysis/simulated/local.am
include post/analysis/findings/local.am
include post/analysis/verdict/local.am
include post/analysis/runs/local.am
include post/analysis/load/local.am
include post/audit/local.am
include post/output/local.am
include post/ledger/local.am
include post/accounting/local.am
include post/feeds/local.am
include post/live/local.am
include post/site/local.am
include post/cli/local.am
include post/launch/local.am
include post/commands/local.am
include docs/local.am
include tests/local.am
include tests/bench/local.am
include tests/fuzz/local.am
include tests/probe/local.am
include tests/unit/local.am
