/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/calls.h"
#include "preload/common/base/macro.h"

/*
 * A Fortran program reaches MPI's C functions through a binding, which would thus be every call's
 * site. So the bindings get hooks too, which count nothing. They leave their return address here,
 * for the wrapper of the C function that comes next.
 */
struct handed_site {
	uintptr_t return_address;
	uintptr_t function; /* HANDED_FUNCTION() of the call that it is for; 0 if there is none */
};

extern THREAD_LOCAL struct handed_site mpi_handed_site;

/* Also the number of a binding's hook. No other hook has one so high. */
#define HANDED_FUNCTION(id) (0x10000U + (id))

/* A binding may return without calling MPI, so what it has left may be for another function. */
static inline uintptr_t mpi_take_site(enum mpi_call_id id, uintptr_t own_return_address)
{
	uintptr_t function = mpi_handed_site.function;

	if (LIKELY(!function))
		return own_return_address;
	mpi_handed_site.function = 0;
	return function == HANDED_FUNCTION(id) ? mpi_handed_site.return_address
					       : own_return_address;
}

/* Hooks the object's bindings, if it has any. Their calls go straight on until the next is called.
 */
void fortran_hook_bindings(const struct image *image);
void fortran_hand_on_sites(void);
