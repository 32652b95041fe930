#!/usr/bin/env bats
# What "dramtally run" says of a command that it cannot profile, or that left no record.
# shellcheck disable=SC2016 # the commands expand their own variables

load ../lib/common

# build NAME [FLAG...]: a main() that returns 5, linked as the flags say.
build() {
	echo 'int main(void) { return 5; }' | cc -x c -o "$1" "${@:2}" - && chmod +x "$1"
}

write_failing_script() {
	printf '#!/bin/sh\nexit 5\n' >failing
	chmod +x failing
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# blames_the_launcher openmpi|mpich
blames_the_launcher() {
	need_mpi "$1"
	run ! dramtally run "$MPIRUN" -n 1 ./misspelt
	# MPICH's launcher sometimes dies of SIGPIPE instead.
	[[ $output =~ "$MPIRUN "("failed with status $status"|"was killed by signal "[^,]*)", so the program may never have started" ]]
	lacks "$output" "used MPI"
}

@test "a shared library is called one, with or without libraries of its own" {
	ulimit -c 0
	build alone.so -shared -fPIC -nostdlib
	build linked.so -shared -fPIC -Wl,--no-as-needed -Wl,-e,main -lm
	for library in alone.so linked.so; do
		run ! dramtally run "./$library"
		contains "$output" "./$library is a shared library"
		lacks "$output" "statically"
	done
}

@test "a library that is not executable gets no advice to make it so" {
	build library.so -shared -fPIC
	chmod -x library.so
	run -126 dramtally run ./library.so
	contains "$output" "is a shared library"
	lacks "$output" chmod
}

@test "a library is blamed behind a wrapper that fails, and not as an argument" {
	ulimit -c 0
	build library.so -shared -fPIC
	run ! dramtally run nice ./library.so
	contains "$output" "nothing was recorded: ./library.so is a shared library"
	run -0 dramtally run nice ls ./library.so
	contains "$output" "nothing was recorded"
	lacks "$output" "shared library"
	write_failing_script
	run -5 dramtally run ./failing ./library.so
	contains "$output" "./failing failed with status 5"
}

@test "a static PIE is statically linked, even under the loader's name" {
	build ld-linux-app -fPIE -static-pie || skip "needs a static libc"
	run -5 dramtally run ./ld-linux-app
	contains "$output" "./ld-linux-app is statically linked"
}

@test "a program that the loader is told to run is recorded, whatever the loader is called" {
	need readelf
	compile bound cc bound.c -fopenmp
	cp "$(readelf -l bound | sed -n 's/.*interpreter: \(.*\)]/\1/p')" loader
	run -0 dramtally run ./loader ./bound compute
	contains "$output" "completed"
	lacks "$output" "./loader is"
}

@test "an object file is called one, and is not given to a shell" {
	build main.o -c
	run -126 dramtally run ./main.o
	contains "$output" "./main.o is an object file"
	contains "$output" "Exec format error"
}

@test "a program for another architecture is called one" {
	build foreign
	# As e_machine: a number that no processor, and so no emulator, has.
	overwrite foreign 18 '\xf0\x7f'
	run -126 dramtally run ./foreign
	contains "$output" "./foreign is built for another architecture"
}

@test "a 32-bit program is called one" {
	build narrow
	overwrite narrow 4 '\x01'
	run dramtally run ./narrow
	contains "$output" "./narrow is a 32-bit program"
}

@test "a program that is cut short is called damaged" {
	build whole
	for bytes in 20 100; do
		head -c "$bytes" whole >part
		chmod +x part
		run -126 dramtally run ./part
		contains "$output" "./part is cut short"
	done
}

@test "a script with no #! line still runs" {
	echo 'exit 7' >script
	chmod +x script
	run -7 dramtally run ./script
}

@test "when Open MPI cannot start the program, that is the reason given" {
	blames_the_launcher openmpi
}

@test "when MPICH cannot start the program, that is the reason given" {
	blames_the_launcher mpich
}

@test "a script that fails at once is said to have failed" {
	write_failing_script
	run -5 dramtally run ./failing
	contains "$output" "nothing was recorded: ./failing failed with status 5, so"
	lacks "$output" "used MPI"
}

@test "a command that is killed at once is said to have been killed" {
	run -137 dramtally run sh -c 'kill -KILL $$'
	contains "$output" "nothing was recorded: sh was killed by signal 9"
	lacks "$output" "used MPI"
}

@test "a command that succeeds without doing work is told what counts as work" {
	run -0 dramtally run true
	contains "$output" "no program here used MPI"
}
