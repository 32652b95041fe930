/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* The names of the libraries whose time is not the program's own, for word_patterns_match(). */

#define MPI_LIBRARIES                                                                            \
	"libmpi.* libmpi_* libmpi-* libmpich* libmpifort* libmpicxx* libopen-pal* libopen-rte* " \
	"mca_* libmca_* libpmi.* libpmi2.* libpmix* libucp.* libucs.* libucm.* "                 \
	"libuct* libucc* libfabric* lib*-fi.so libpsm2.* libpsm_* libibverbs.* librdmacm.* "     \
	"libmlx4* libmlx5* libefa.* libhcoll.* libcxi.* libxpmem.*"
#define OPENMP_LIBRARIES \
	"libgomp.* libgomp-* libomp.* libomp-* libomp5.* libiomp5.* libnvomp.* libcraymp.*"
#define SYSTEM_LIBRARIES                                                                     \
	"[[]vdso] libc.* libc-2.* libpthread* librt.* librt-2.* ld-linux* ld-2.* libevent* " \
	"libstdc++.* libc++.* libgfortran.*"
