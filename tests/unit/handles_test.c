/* SPDX-License-Identifier: BSD-3-Clause */
/* What is known of a datatype that is freed, or whose handle comes back, while a call uses it. */

#include "mpi/handles.h"
#include "tests/lib/unit.h"

static void expect(word type, uint64_t call_began, enum datatype_answer answer, uint64_t bytes)
{
	uint64_t size;

	assert_int_equal(datatype_size(type, call_began, &size), answer);
	assert_int_equal(size, bytes);
}

static void a_type_freed_during_a_call_keeps_its_size_for_that_call(void **state)
{
	uint64_t began;

	datatype_committed(1, 32);
	began = datatypes_now();
	datatype_committed(1, 32);
	expect(1, began, DATATYPE_KNOWN, 32);
	datatype_freed(1);
	expect(1, began, DATATYPE_KNOWN, 32);
	expect(1, datatypes_now(), DATATYPE_ASK_MPI, 0);
}

static void a_handle_that_came_back_has_its_old_size_for_an_older_call(void **state)
{
	uint64_t began;

	datatype_committed(2, 32);
	began = datatypes_now();
	datatype_freed(2);
	datatype_committed(2, 48);
	expect(2, began, DATATYPE_KNOWN, 32);
	expect(2, datatypes_now(), DATATYPE_KNOWN, 48);
	for (word type = 100; type < 5000; type++)
		datatype_freed(type);
	expect(2, began, DATATYPE_LOST, 0);
}

static void mpi_is_never_asked_about_a_type_that_may_be_gone(void **state)
{
	uint64_t began = datatypes_now();

	expect(3, began, DATATYPE_ASK_MPI, 0);
	datatype_freed(3);
	expect(3, began, DATATYPE_LOST, 0);
	for (word type = 100; type < 5000; type++)
		datatype_freed(type);
	expect(3, began, DATATYPE_LOST, 0);
	expect(3, datatypes_now(), DATATYPE_ASK_MPI, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_type_freed_during_a_call_keeps_its_size_for_that_call),
		cmocka_unit_test(a_handle_that_came_back_has_its_old_size_for_an_older_call),
		cmocka_unit_test(mpi_is_never_asked_about_a_type_that_may_be_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
