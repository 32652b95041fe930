#!/usr/bin/env bats
# How ./quickstart gets its packages where there is no apt, on a machine without make and autoconf.

load ../lib/common

setup() {
	enter_scratch
	mkdir bin
	ln -s "$(command -v cat)" "$(command -v cc)" "$(command -v pkg-config)" bin
	ln -s /bin/true bin/automake
}

# offer_dnf COMMAND...: a dnf that notes its arguments, and installs only these commands.
offer_dnf() {
	need_root
	cat >bin/dnf <<-END
		#!/bin/sh
		echo "\$@" >asked
		for command in $*; do /bin/ln -s /bin/true bin/\$command; done
	END
	chmod +x bin/dnf
}

packages() {
	PATH=$PWD/bin "$SOURCE/tests/packages" build checkout "$@"
}

@test "dnf is asked for what is missing, by its own names, and not a second time" {
	offer_dnf make autoreconf c++
	run -0 packages test
	contains "${lines[0]}" "Installing with dnf: make autoconf "
	contains "$(<asked)" " install make autoconf "
	contains "$(<asked)" " gcc-c++ "
	lacks "$(<asked)" hwloc
	contains "$output" "Going on without them."

	rm asked
	run -0 packages
	[[ -z $output && ! -e asked ]]
}

@test "what the build needs and dnf cannot find is named, with where to look" {
	offer_dnf make
	run -1 packages
	contains "$output" $'could not be installed:\n    autoconf\n'
	contains "$output" "CRB and EPEL"
}

@test "with neither apt nor dnf, the packages are listed" {
	run -1 packages
	contains "$output" $'\n    make autoconf\n'
	contains "$output" "Without root"
}
