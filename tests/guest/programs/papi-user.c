/* SPDX-License-Identifier: BSD-3-Clause */
/* Feeds itself FLOPs of both precisions, and prints the double-precision ones as PAPI counts them.
 */
#include <papi.h>

#include "tests/guest/programs/standin.h"

int main(void)
{
	int events = PAPI_NULL;
	long long flops;

	require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT, "PAPI_library_init");
	require(PAPI_create_eventset(&events) == PAPI_OK, "PAPI_create_eventset");
	require(PAPI_add_event(events, PAPI_DP_OPS) == PAPI_OK, "PAPI_add_event");
	require(PAPI_start(events) == PAPI_OK, "PAPI_start");
	feed("256_double 1000000");
	feed("scalar_single 500");
	require(PAPI_stop(events, &flops) == PAPI_OK, "PAPI_stop");
	printf("%lld FLOPs\n", flops);
	return 0;
}
