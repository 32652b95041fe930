/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "preload/common/support/units.h"

/* Every metric, once. docs/reference/metrics.md has the formulas. Values are in base units. */

/* Where a metric has a meaning. Outputs leave it out everywhere else. */
enum level {
	LEVEL_JOB = 1 << 0, /* and step */
	LEVEL_NODE = 1 << 1,
	LEVEL_SOCKET = 1 << 2,
	LEVEL_CHANNEL = 1 << 3,
	LEVEL_RANK = 1 << 4,
	LEVEL_THREAD = 1 << 5,
	LEVEL_REGION = 1 << 6,
	LEVEL_FUNCTION = 1 << 7,
};

#define LEVELS_MACHINE (LEVEL_JOB | LEVEL_NODE | LEVEL_SOCKET)
#define LEVELS_THREADS (LEVELS_MACHINE | LEVEL_RANK | LEVEL_THREAD)
#define LEVELS_CODE (LEVELS_THREADS | LEVEL_REGION | LEVEL_FUNCTION)
#define LEVELS_RANKS (LEVEL_JOB | LEVEL_RANK | LEVEL_THREAD)

/*
 * For ranks, threads, regions and functions the bytes are the threads' own, estimated or
 * simulated, and never the memory controllers'.
 */
/* clang-format off */
#define METRIC_LIST(X) \
	X(DRAM_BYTES, dram_bytes, BYTES, LEVELS_CODE | LEVEL_CHANNEL, "DRAM traffic") \
	X(DRAM_READ_BYTES, dram_read_bytes, BYTES, LEVELS_CODE | LEVEL_CHANNEL, "Read") \
	X(DRAM_WRITE_BYTES, dram_write_bytes, BYTES, LEVELS_CODE | LEVEL_CHANNEL, "Written") \
	X(DRAM_BYTES_PER_SECOND, dram_bytes_per_second, BYTES_PER_SECOND, LEVELS_CODE | LEVEL_CHANNEL, "Bandwidth") \
	X(PEAK_DRAM_BYTES_PER_SECOND, peak_dram_bytes_per_second, BYTES_PER_SECOND, LEVELS_MACHINE, "Peak bandwidth") \
	X(PEAK_INTERVAL_SECONDS, peak_interval_seconds, SECONDS, LEVELS_MACHINE, "Interval of the peak") \
	X(SOCKET_DRAM_BYTES, socket_dram_bytes, BYTES, LEVEL_JOB | LEVEL_NODE | LEVEL_REGION, "Whole sockets' traffic") \
	X(SOCKET_DRAM_READ_BYTES, socket_dram_read_bytes, BYTES, LEVEL_REGION, "Whole sockets' reads") \
	X(SOCKET_DRAM_WRITE_BYTES, socket_dram_write_bytes, BYTES, LEVEL_REGION, "Whole sockets' writes") \
	X(DDR_BYTES, ddr_bytes, BYTES, LEVELS_MACHINE, "DDR traffic") \
	X(HBM_BYTES, hbm_bytes, BYTES, LEVELS_MACHINE, "HBM traffic") \
	X(HBM_BYTES_PER_SECOND, hbm_bytes_per_second, BYTES_PER_SECOND, LEVELS_MACHINE, "HBM bandwidth") \
	X(FLOPS, flops, FLOPS, LEVELS_CODE, "FLOPs") \
	X(FLOPS_PER_SECOND, flops_per_second, FLOPS_PER_SECOND, LEVELS_CODE, "FLOP rate") \
	X(ARITHMETIC_INTENSITY, arithmetic_intensity, INTENSITY, LEVELS_CODE, "Arithmetic intensity") \
	X(DOUBLE_SHARE, double_precision_share, SHARE, LEVEL_JOB, "Double precision") \
	X(SINGLE_SHARE, single_precision_share, SHARE, LEVEL_JOB, "Single precision") \
	X(HALF_SHARE, half_precision_share, SHARE, LEVEL_JOB, "Half precision") \
	X(SCALAR_SHARE, scalar_share, SHARE, LEVEL_JOB, "Scalar") \
	X(VECTOR_SHARE, vector_share, SHARE, LEVEL_JOB, "Vector") \
	X(VECTOR_128_SHARE, vector_128_share, SHARE, LEVEL_JOB, "128-bit vectors") \
	X(VECTOR_256_SHARE, vector_256_share, SHARE, LEVEL_JOB, "256-bit vectors") \
	X(VECTOR_512_SHARE, vector_512_share, SHARE, LEVEL_JOB, "512-bit vectors") \
	X(CYCLES, cycles, LARGE_COUNT, LEVELS_CODE, "Cycles") \
	X(INSTRUCTIONS, instructions, LARGE_COUNT, LEVELS_CODE, "Instructions") \
	X(INSTRUCTIONS_PER_CYCLE, instructions_per_cycle, RATIO, LEVELS_CODE, "IPC, spinning included") \
	X(CPU_SECONDS, cpu_seconds, SECONDS, LEVELS_THREADS, "CPU time, spinning included") \
	X(OTHERS_CPU_SECONDS, others_cpu_seconds, SECONDS, LEVELS_MACHINE, "Others' CPU time") \
	X(ENERGY_JOULES, energy_joules, JOULES, LEVELS_MACHINE, "Energy") \
	X(PACKAGE_JOULES, package_energy_joules, JOULES, LEVELS_MACHINE, "Package energy") \
	X(DRAM_JOULES, dram_energy_joules, JOULES, LEVELS_MACHINE, "DRAM energy") \
	X(POWER_WATTS, power_watts, WATTS, LEVELS_MACHINE, "Mean power") \
	X(USEFUL_SECONDS, useful_seconds, SECONDS, LEVEL_RANK | LEVEL_THREAD, "Useful time") \
	X(MPI_SECONDS, mpi_seconds, SECONDS, LEVELS_RANKS, "Time in MPI") \
	X(MPI_SHARE, mpi_share, SHARE, LEVELS_RANKS, "Share of time in MPI") \
	X(MPI_INIT_SECONDS, mpi_init_seconds, SECONDS, LEVEL_JOB | LEVEL_RANK, "Time in MPI_Init") \
	X(MPI_FINALIZE_SECONDS, mpi_finalize_seconds, SECONDS, LEVEL_JOB | LEVEL_RANK, "Time in MPI_Finalize") \
	X(OPENMP_WAIT_SECONDS, openmp_wait_seconds, SECONDS, LEVEL_RANK | LEVEL_THREAD, "OpenMP waits") \
	X(LOAD_BALANCE, load_balance, SHARE, LEVEL_JOB, "Load balance") \
	X(COMMUNICATION_EFFICIENCY, communication_efficiency, SHARE, LEVEL_JOB, "Communication efficiency") \
	X(PARALLEL_EFFICIENCY, parallel_efficiency, SHARE, LEVEL_JOB, "Parallel efficiency") \
	X(RANK_LOAD_BALANCE, rank_load_balance, SHARE, LEVEL_JOB, "Load balance between ranks") \
	X(RANK_COMMUNICATION_EFFICIENCY, rank_communication_efficiency, SHARE, LEVEL_JOB, "Communication efficiency of ranks") \
	X(OPENMP_SERIAL_SHARE, openmp_serial_share, SHARE, LEVEL_JOB | LEVEL_RANK, "Serial share") \
	X(OPENMP_IMBALANCE, openmp_imbalance, SHARE, LEVEL_JOB | LEVEL_RANK | LEVEL_REGION, "OpenMP imbalance") \
	X(TIME_SHARE, time_share, SHARE, LEVEL_REGION | LEVEL_FUNCTION, "Share of time") \
	X(PEAK_MEMORY_BYTES, peak_memory_bytes, BYTES, LEVEL_JOB | LEVEL_NODE | LEVEL_RANK, "Peak memory") \
	X(PEAK_RANK_MEMORY_BYTES, peak_rank_memory_bytes, BYTES, LEVEL_JOB, "Peak memory of a rank") \
	X(LOCAL_DRAM_BYTES, local_dram_bytes, BYTES, LEVEL_JOB, "Local traffic") \
	X(REMOTE_DRAM_BYTES, remote_dram_bytes, BYTES, LEVEL_JOB, "Remote traffic") \
	X(REMOTE_SHARE, remote_share, SHARE, LEVEL_JOB, "Share of reads that are remote")
/* clang-format on */

enum metric {
#define METRIC_ENUMERATOR(id, name, unit, levels, label) METRIC_##id,
	METRIC_LIST(METRIC_ENUMERATOR)
#undef METRIC_ENUMERATOR
	METRIC_COUNT,
};

struct metric_info {
	const char *name; /* in JSON and CSV */
	enum unit unit;
	unsigned int levels;
	const char *label;
};

extern const struct metric_info metric_table[METRIC_COUNT];

/* At the levels where a metric has a meaning, its figure has a value, or a reason and a fix. */
struct metrics {
	struct figure of[METRIC_COUNT];
};
