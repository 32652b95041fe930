#!/usr/bin/env bats
# Every release reads the dumps of every earlier one. The files in tests/data are never made again.

load ../lib/common

# From the two-socket guest: 4 ranks of 2 threads. Each thread was fed 1,000,000 256-bit double
# operations and 500 scalar single ones. Each of the 6 channels was fed 16,384 reads and 8,192 writes
# on socket 0, and 49,152 and 4,096 on socket 1.
@test "a real dump of format 1 gives the amounts that its job was fed" {
	dramtally report --format json "$SOURCE/tests/data/format-1.dump" >report.json
	holds report.json '.job | .state == "completed" and .ranks == 4 and .threads == 8'
	holds report.json '.metrics.flops | .value == 8 * (4 * 1000000 + 500) and .quality == "measured"'
	holds report.json '[.sockets[].metrics | .dram_read_bytes.value, .dram_write_bytes.value] ==
		([16384, 8192, 49152, 4096] | map(. * 6 * 64))'
	holds report.json '.mpi_calls[0].name == "MPI_Barrier" and .regions[0].count == 4'
	holds report.json 'warns("damaged_dump") | not'
}
