#!/usr/bin/env bats
# The calibration kernels that this machine may be unable to run.

load ../lib/common

@test "the AVX-512 and NEON kernels keep their sums in registers" {
	need aarch64-linux-gnu-gcc x86_64-linux-gnu-gcc
	loop_of() {
		"$1-linux-gnu-gcc" -O2 -Wall -Werror -I"$SOURCE" -S -o - "$SOURCE/post/calibrate/kernels.c" |
			sed -n "/^$2:/,/ret/p"
	}
	loop_of aarch64 neon_double_vector >neon.s
	loop_of x86_64 avx512_double_vector >avx512.s
	[[ $(grep -c 'fmla.*\.2d' neon.s) == 24 && $(grep -c 'vfmadd.*pd.*zmm' avx512.s) == 12 ]]
	run -1 grep -E '\bq[0-9]+, \[sp|zmm.*\(%r[sb]p\)' neon.s avx512.s
}
