/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/clock.h"
#include "preload/common/counters/group.h"
#include "tests/lib/unit.h"

#define MS NS_PER_MS

static const struct plan_event event = { .role = ROLE_READ_BYTES };
static uint64_t last_value, value;
static struct counter_group counter;
static struct dump_schedule schedule;
static struct dump_counts counts = { &value, 1, &schedule, 1 };

static int start(void **state)
{
	counter =
		(struct counter_group){ .events = &event, .event_count = 1, .values = &last_value };
	last_value = 0;
	dump_counts_clear(&counts);
	return 0;
}

/* As the kernel gives them: running totals. */
static void read_as(uint64_t count, uint64_t enabled_ns, uint64_t running_ns)
{
	struct group_reading reading = { 1, enabled_ns, running_ns, { count } };

	counter_account(&counter, &reading, enabled_ns - counter.enabled_ns, &counts);
}

static void each_interval_is_scaled_by_its_own_times(void **state)
{
	read_as(1000, 1000 * MS, 1000 * MS);
	read_as(1000 + 2500, 2000 * MS, 1250 * MS);
	/* Scaling the totals would give 3500 x 2000 / 1250 = 5600. */
	assert_int_equal(value, 1000 + 4 * 2500);
	assert_int_equal(schedule.counted_ns, 2000 * MS);
	assert_int_equal(schedule.running_ns, 1250 * MS);
}

static void a_product_beyond_64_bits_is_scaled_exactly(void **state)
{
	read_as(UINT64_C(9000000000001), 64000 * MS, 32000 * MS);
	assert_int_equal(value, UINT64_C(18000000000002));
}

static void a_brief_wait_for_a_turn_is_carried_over(void **state)
{
	read_as(0, 3 * MS, 0);
	read_as(500, 8 * MS, 4 * MS);
	assert_int_equal(value, 1000);
	assert_int_equal(schedule.missed_ns, 0);
}

static void a_long_time_off_the_counters_is_missed_and_not_made_up(void **state)
{
	read_as(0, 1000 * MS, 0);
	read_as(700, 2000 * MS, 1000 * MS);
	assert_int_equal(value, 700);
	assert_int_equal(schedule.missed_ns, 1000 * MS);
	assert_int_equal(schedule.fault, FAULT_NEVER_RAN);
}

static void a_brief_tail_is_scaled_as_the_rest_was(void **state)
{
	read_as(500, 1000 * MS, 500 * MS);
	read_as(500, 1002 * MS, 500 * MS);
	counter_settle(&counter, &counts);
	assert_int_equal(value, 1002);
	assert_int_equal(schedule.fault, FAULT_NONE);
}

static void a_group_that_never_had_a_turn_has_no_count(void **state)
{
	read_as(0, 2 * MS, 0);
	counter_settle(&counter, &counts);
	assert_int_equal(schedule.counted_ns, 0);
	assert_int_equal(schedule.missed_ns, 2 * MS);
	assert_int_equal(schedule.fault, FAULT_NONE);
}

static void an_impossible_rate_is_a_fault(void **state)
{
	read_as(100, 1000 * MS, 1000 * MS);
	read_as(UINT64_C(1) << 48, 2000 * MS, 2000 * MS);
	read_as(5, 3000 * MS, 3000 * MS);
	read_as(25, 4000 * MS, 4000 * MS);
	assert_int_equal(value, 120);
	assert_int_equal(schedule.missed_ns, 2000 * MS);
	assert_int_equal(schedule.fault, FAULT_IMPOSSIBLE_RATE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(each_interval_is_scaled_by_its_own_times, start),
		cmocka_unit_test_setup(a_product_beyond_64_bits_is_scaled_exactly, start),
		cmocka_unit_test_setup(a_brief_wait_for_a_turn_is_carried_over, start),
		cmocka_unit_test_setup(a_long_time_off_the_counters_is_missed_and_not_made_up,
				       start),
		cmocka_unit_test_setup(a_brief_tail_is_scaled_as_the_rest_was, start),
		cmocka_unit_test_setup(a_group_that_never_had_a_turn_has_no_count, start),
		cmocka_unit_test_setup(an_impossible_rate_is_a_fault, start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
