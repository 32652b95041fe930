/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * Code that is built for several MPIs, as mpi4py is, tests weak references to learn whether this
 * one has a newer function such as MPI_Send_c. Our wrapper would make it believe so, and then have
 * nothing to call. This sets such references to NULL, as they would have been without us.
 *
 * It is quick when no library has been loaded since the last time.
 */
void mpi_withdraw_missing_functions(void);
