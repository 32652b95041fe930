#!/usr/bin/env bats
# Installed in any of the ways that users have, and away from the checkout, it runs its main job.
# The builds are unoptimised, to be quick.

load ../lib/common

setup_file() {
	need make tar
	mkdir "$BATS_FILE_TMPDIR/release"
	cd "$BATS_FILE_TMPDIR/release" || return
	"$SOURCE/configure" -q CFLAGS=-O0 >/dev/null
	# This also builds from the tarball, tests, installs, uninstalls and cleans up.
	make -s distcheck AM_DISTCHECK_CONFIGURE_FLAGS="-q CFLAGS=-O0" \
		TEST_FLAGS="tests/unit/wire_test ../../tests/jobs/what-is-recorded.bats" >distcheck.log 2>&1 ||
		fail "$(tail -n 40 distcheck.log)"
	RELEASE=$PWD
	export RELEASE
}

# main_job BIN: natively and simulated, with nothing of the build tree within reach.
main_job() {
	need_mpi
	"$MPICC" -O2 -fopenmp -DSWAP "$SOURCE/docs/example/heat.c" -o heat
	export OMP_NUM_THREADS=1
	rm -rf dramtally-out
	"$MPIRUN" -n 2 "$1/dramtally" run ./heat 8 3
	"$MPIRUN" -n 2 "$1/dramtally" simulate --cache 1M ./heat 8 3
	"$1/dramtally" report --format json >report.json
	# 2 ranks x 3 sweeps x 129 rows x 4094 points x 5 FLOPs, and 24 bytes a point.
	holds report.json '.job.state == "completed" and .job.ranks == 2 and
		(.metrics.flops | if .quality == "simulated" then .value | near(15843780; 0.001) else counted end) and
		(.metrics.dram_bytes | if .quality == "simulated" then .value | near(76050144; 0.03) else counted end) and
		.metrics.dram_bytes_per_second.value > 0 and .metrics.cycles.reason != "probe_failed"'
}

@test "make distcheck passes" {
	contains "$(<"$RELEASE/distcheck.log")" "ready for distribution"
}

@test "the tarball has every file that git tracks" {
	git -C "$SOURCE" ls-files ':!.ci' ':!.gitignore' >tracked || skip "needs a checkout"
	tar -tzf "$RELEASE"/dramtally-*.tar.gz | cut -d/ -f2- | sort >shipped
	grep -qx Makefile.am tracked
	run -0 comm -23 <(sort tracked) shipped
	[[ -z $output ]]
}

@test "from the tarball, under a home directory, moved, and uninstalled" {
	tar -xzf "$RELEASE"/dramtally-*.tar.gz
	(cd dramtally-*/ && ./configure -q CFLAGS=-O0 --prefix="$OLDPWD/home/local" \
		--libdir="$OLDPWD/home/local/lib64" && make -s install) >/dev/null
	mv dramtally-*/ sources
	main_job home/local/bin
	mv home "moved home"
	main_job "moved home/local/bin"
	mv "moved home" home
	make -s -C sources uninstall >/dev/null
	run -0 find home ! -type d
	[[ -z $output ]]
}

@test "from a clone, with PREFIX and DESTDIR given to make" {
	git clone -q "file://$SOURCE" clone || skip "needs a checkout"
	(cd clone && ./autogen.sh && ./configure -q CFLAGS=-O0 &&
		make -s install PREFIX=/opt/tools DESTDIR="$OLDPWD/stage") >/dev/null 2>&1
	rm -rf clone
	[[ $(ls stage) == opt ]]
	main_job stage/opt/tools/bin
}

@test "from a Debian package" {
	need dh dpkg-buildpackage
	DEB_BUILD_OPTIONS="noopt noautodbgsym" make -s -C "$RELEASE" deb >deb.log 2>&1 || fail "$(tail -n 40 deb.log)"
	dpkg-deb --extract "$RELEASE"/dramtally_*.deb root
	contains "$(dpkg-deb --field "$RELEASE"/dramtally_*.deb Depends)" libhwloc
	contains "$(dpkg-deb --info "$RELEASE"/dramtally_*.deb triggers)" ldconfig
	[[ -f root/usr/share/doc/dramtally/docs/user/tutorial.md ]]
	cmp root/usr/share/doc/dramtally/docs/{,user/}tutorial.md
	[[ -f root/usr/share/man/man1/dramtally-report.1.gz ]]
	[[ -f root/usr/share/bash-completion/completions/dramtally ]]
	main_job root/usr/bin
}
