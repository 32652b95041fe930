/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Raw readings that others published, with the table's weights, give the figures that they printed.
 */
#include "preload/common/base/text.h"
#include "preload/libexec/table/processor_table.h"
#include "tests/lib/model_checks.h"

static const struct section *set_of(struct dump_builder *builder, const char *processor,
				    enum section_kind kind, size_t index)
{
	struct table table = { 0 };
	const struct section *entry;

	assert_int_equal(table_load_builtin(&table, &builder->arena), 0);
	entry = must_have((void *)table_find(&table, SECTION_PROCESSOR, processor));
	return must_have((void *)table_find(&table, kind, entry->sets[kind].items[index]));
}

/* Each channel has the set's events, in its order. */
static void add_channels(struct dump_builder *builder, struct plan *plan, uint32_t socket,
			 const struct section *memory, uint32_t channels)
{
	for (uint32_t channel = 0; channel < channels; channel++)
		for (const struct table_event *event = memory->events; event; event = event->next)
			plan_add_socket_event(
				builder, plan, socket,
				(struct plan_event){
					event->name, event->role, table_event_weight(event),
					.channel = FORMAT(&builder->arena, "%u", channel),
					.memory = memory->memory });
}

static struct plan *plan_for(struct dump_builder *builder, const char *processor, uint32_t sockets,
			     uint32_t channels)
{
	struct plan *plan = plan_new(builder, sockets, 24, 1);

	for (const struct table_event *event = set_of(builder, processor, SECTION_FLOPS, 0)->events;
	     event; event = event->next)
		plan_add_thread_event(builder, plan,
				      (struct plan_event){ event->name, event->role,
							   table_event_weight(event),
							   .precision = event->precision,
							   .width = event->width });
	for (uint32_t socket = 0; socket < sockets; socket++) {
		plan->domains[socket].event_count = 0;
		add_channels(builder, plan, socket, set_of(builder, processor, SECTION_MEMORY, 0),
			     channels);
	}
	return plan;
}

static void count_flops(struct fake_process *fake, enum precision precision, uint32_t width,
			uint64_t count)
{
	for (size_t i = USUAL_EVENTS; i < fake->plan->thread_event_count; i++)
		if (fake->plan->thread_events[i].precision == precision &&
		    fake->plan->thread_events[i].width == width)
			fake->process.threads->counts.values[i] = count;
}

static void count_channels(struct fake_process *fake, struct dump_read_period *read_period,
			   enum event_role role, const uint64_t *counts)
{
	const struct plan_domain *domain = &fake->plan->domains[read_period->domain];

	for (size_t i = 0; i < domain->event_count; i++)
		if (domain->events[i].role == role)
			read_period->counts.values[i] = *counts++;
}

/* github.com/jdmccalpin/periodic-performance-counters, Example/, samples 19 to 51. */
static void test_stream_on_two_xeon_platinum_8160(void **state)
{
	static const uint64_t counts[2][2][6] = {
		{ { 4870544619, 4871581453, 4871478704, 4867137736, 4866711278, 4866261205 },
		  { 3197728839, 3199311174, 3198248225, 3197384461, 3197000422, 3196822012 } },
		{ { 4899366356, 4899613829, 4899319552, 4895032239, 4895298534, 4895661284 },
		  { 3217797560, 3217380286, 3217696588, 3215393374, 3215688693, 3215865468 } },
	};
	const double seconds = 32.359682;
	struct fake_process *fake =
		ADD_PROCESS(*state, plan_for(*state, "skylake-sp", 2, 6), .seconds = seconds);
	const struct model *model;

	for (uint32_t socket = 0; socket < 2; socket++) {
		struct dump_read_period *read_period =
			fake_read(fake, socket, 0, seconds, 0, STEADY(0, 0));

		count_channels(fake, read_period, ROLE_READ_BYTES, counts[socket][0]);
		count_channels(fake, read_period, ROLE_WRITE_BYTES, counts[socket][1]);
	}
	model = LOAD(*state);
	assert_within(FIGURE(model->sockets[0], DRAM_READ_BYTES)->value, 29213714995.0 * 64, 0);
	assert_within(FIGURE(model->sockets[1], DRAM_WRITE_BYTES)->value, 19299821969.0 * 64, 0);
	assert_within(FIGURE(model, DRAM_BYTES_PER_SECOND)->value, 192.010e9, 5e-6);
	assert_null(warning_of(model, "lopsided_channels"));
}

/* github.com/JuliaPerf/LIKWID.jl, examples/cli/likwid-perfctr/perfctr_both/saxpy.out. */
static void test_saxpy_on_a_xeon_gold_6246(void **state)
{
	struct fake_process *fake =
		ADD_PROCESS(*state, plan_for(*state, "cascade-lake", 1, 6), .seconds = 0.090796);
	const struct model *model;

	count_flops(fake, PRECISION_SINGLE, 256, 25000000);
	count_flops(fake, PRECISION_SINGLE, WIDTH_SCALAR, 111);
	model = LOAD(*state);
	assert_within(FIGURE(model, FLOPS)->value, 200000111, 0);
	/* The printed time is rounded. */
	assert_within(FIGURE(model, FLOPS_PER_SECOND)->value, 2202.7354e6, 1e-5);
	assert_figure(FIGURE(model, SINGLE_SHARE), 1, "measured");
}

/* A log of LIKWID's group MEM_DP. */
static void test_mem_dp_on_a_xeon_gold_6132(void **state)
{
	static const uint64_t reads[] = {
		29167960, 29215580, 29233670, 29050570, 29046210, 29060190
	};
	static const uint64_t writes[] = { 4692538, 4703591, 4735096, 4723825, 4712213, 4688654 };
	const double seconds = 13.625510;
	struct fake_process *fake =
		ADD_PROCESS(*state, plan_for(*state, "skylake-sp", 1, 6), .seconds = seconds);
	struct dump_read_period *read_period = fake_read(fake, 0, 0, seconds, 1, STEADY(0, 0));
	const struct model *model;

	count_flops(fake, PRECISION_DOUBLE, WIDTH_SCALAR, 16693060000);
	count_flops(fake, PRECISION_DOUBLE, 128, 22816);
	count_flops(fake, PRECISION_DOUBLE, 256, 26128);
	count_flops(fake, PRECISION_DOUBLE, 512, 58742);
	count_channels(fake, read_period, ROLE_READ_BYTES, reads);
	count_channels(fake, read_period, ROLE_WRITE_BYTES, writes);
	model = LOAD(*state);
	assert_near(FIGURE(model, FLOPS_PER_SECOND)->value, 1225.1784e6);
	assert_near(FIGURE(model, DRAM_READ_BYTES)->value / seconds, 820.9269e6);
	assert_near(FIGURE(model, DRAM_WRITE_BYTES)->value / seconds, 132.7201e6);
	assert_near(FIGURE(model, DRAM_BYTES_PER_SECOND)->value, 953.6470e6);
	assert_within(FIGURE(model, DRAM_BYTES)->value, 12.9939e9, 5e-6);
	assert_within(FIGURE(model, ARITHMETIC_INTENSITY)->value, 1.2847, 5e-5);
}

/*
 * What perf printed for the eight events of an EPYC's data fabric, which it used on this Ryzen too.
 * Each ran half of the time.
 */
static void test_perf_on_a_ryzen_9_5950x(void **state)
{
	static const struct {
		const char *job;
		double seconds, mebibytes, bytes;
		uint64_t counts[8];
	} rows[] = {
		{ "a",
		  2.001465439,
		  10885.3,
		  11420608128,
		  { 38420402, 31334338, 54679601, 54012661 } },
		{ "b",
		  2.001196512,
		  10297.2,
		  10803668096,
		  { 38975242, 32346663, 49934162, 47551247 } },
	};

	FOR_EACH(row, rows, ARRAY_SIZE(rows)) {
		struct fake_process *fake = ADD_PROCESS(*state, plan_for(*state, "zen3-epyc", 1, 8),
							.job = row->job, .seconds = row->seconds);
		struct dump_read_period *read_period =
			fake_read(fake, 0, 0, row->seconds, 1, STEADY(0, 0));
		const struct model *model;

		count_channels(fake, read_period, ROLE_BYTES, row->counts);
		FOR_EACH(schedule, read_period->counts.schedules,
			 read_period->counts.schedule_count)
			schedule->running_ns /= 2;
		model = LOAD(*state, .job = row->job);
		assert_figure(FIGURE(model, DRAM_BYTES), row->bytes, "scaled");
		/* perf rounds a line to 6.1e-5 MiB. */
		assert_within(FIGURE(model, DRAM_BYTES)->value / 64 * 6.1e-5, row->mebibytes, 1e-5);
		assert_missing(FIGURE(model, DRAM_READ_BYTES), "no_event");
	}
}

/* LIKWID, in github.com/DurhamARC/HumanMobility, examples/HumanMobility/doc/paws.md. */
static void test_eight_channels_for_twenty_minutes(void **state)
{
	static const uint64_t reads[] = { 296253668, 295934061, 296181293, 296381234,
					  296422014, 296071633, 296372650, 296656051 };
	static const uint64_t writes[] = { 198353712, 198108469, 198068319, 198231128,
					   198429254, 198181758, 198253434, 198468244 };
	const double seconds = 1229.3598;
	struct fake_process *fake =
		ADD_PROCESS(*state, plan_for(*state, "sapphire-rapids", 1, 8), .seconds = seconds);
	struct dump_read_period *read_period = fake_read(fake, 0, 0, seconds, 1, STEADY(0, 0));
	const struct model *model;

	count_channels(fake, read_period, ROLE_READ_BYTES, reads);
	count_channels(fake, read_period, ROLE_WRITE_BYTES, writes);
	model = LOAD(*state);
	assert_near(FIGURE(model, DRAM_READ_BYTES)->value / seconds, 123.3955e6);
	assert_near(FIGURE(model, DRAM_WRITE_BYTES)->value / seconds, 82.5715e6);
	assert_near(FIGURE(model, DRAM_BYTES_PER_SECOND)->value, 205.9670e6);
	assert_near(FIGURE(model, DRAM_BYTES)->value, 253.2075e9);
}

/* LIKWID, in github.com/kkang2097/mmul-omp-harness-instructional, hw4_runs/blas_runs.txt. */
static void test_dgemm_on_a_xeon_phi_7250_in_cache_mode(void **state)
{
	/* Six channels of DDR, and then eight of MCDRAM. */
	static const uint64_t reads[] = { 134413,  134420,  134410,  134405,  134432,
					  134460,  5599261, 5845828, 5598243, 5847510,
					  5599320, 5848003, 5590387, 5845912 };
	static const uint64_t writes[] = { 4395,   4385,   4404,   4375,   4406,   4424,   831572,
					   832535, 831936, 833521, 831126, 832223, 829965, 833654 };
	const double seconds = 0.682845;
	struct plan *plan = plan_for(*state, "knights-landing", 1, 6);
	struct dump_read_period *read_period;
	struct fake_process *fake;
	const struct model *model;

	add_channels(*state, plan, 0, set_of(*state, "knights-landing", SECTION_MEMORY, 1), 8);
	plan->hbm_is_cache = true;
	fake = ADD_PROCESS(*state, plan, .seconds = seconds);
	read_period = fake_read(fake, 0, 0, seconds, 1, STEADY(0, 0));
	count_channels(fake, read_period, ROLE_READ_BYTES, reads);
	count_channels(fake, read_period, ROLE_WRITE_BYTES, writes);
	model = LOAD(*state);
	/* LIKWID also takes off the reads that missed, which are 0.08%. */
	assert_within(FIGURE(model, HBM_BYTES_PER_SECOND)->value, 4834.7862e6, 1e-3);
	assert_within(FIGURE(model, DRAM_BYTES_PER_SECOND)->value, 4834.7862e6, 1e-3);
	assert_within(FIGURE(model, DDR_BYTES)->value / seconds, 78.0667e6, 1e-5);
}

/* github.com/JuliaPerf/LIKWID.jl, examples/dynamic/perfmon_threads_octavian. */
static void test_four_threads_of_a_matrix_product_on_zen3(void **state)
{
	static const uint64_t counts[] = { 4967440040, 5047560040, 5047560179, 4967440040 };
	static const double printed[] = { 44536.6e6, 45255.0e6, 45255.0e6, 44536.6e6 };
	struct fake_process *fake =
		ADD_PROCESS(*state, plan_for(*state, "zen3-epyc", 1, 8), .seconds = 0.111536);
	const struct model *model;

	for (uint32_t cpu = 1; cpu < ARRAY_SIZE(counts); cpu++)
		fake_add_thread(fake, THREAD_OPENMP, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		fake->process.threads[i].counts.values[USUAL_EVENTS] = counts[i];
	model = LOAD(*state);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct metrics metrics;

		model_thread_metrics(model->ranks[0], &model->ranks[0]->threads[i], &metrics);
		assert_within(metrics.of[METRIC_FLOPS_PER_SECOND].value, printed[i], 1e-5);
	}
}

/* A log of LIKWID's, which read two of the eight channels. */
static void test_a_matrix_vector_product_on_an_epyc_7702(void **state)
{
	const double seconds = 0.344393;
	struct fake_process *fake =
		ADD_PROCESS(*state, plan_for(*state, "zen2-epyc", 1, 2), .seconds = seconds);
	const struct model *model;

	count_channels(fake, fake_read(fake, 0, 0, seconds, 1, STEADY(0, 0)), ROLE_BYTES,
		       (const uint64_t[8]){ 6608612, 6610215 });
	count_flops(fake, PRECISION_ANY, WIDTH_UNKNOWN, 200000000);
	model = LOAD(*state);
	assert_within(FIGURE(model, DRAM_BYTES_PER_SECOND)->value, 2456.5124e6, 1e-5);
	/* The FLOPs were counted in a run of their own, of 0.344367 s. */
	assert_within(FIGURE(model, FLOPS_PER_SECOND)->value, 580.7757e6, 1e-4);
}

/*
 * Intel PCM, in github.com/LucaCanali/Miscellaneous, Tools_Linux_Memory_Perf_Measure.md. The power
 * PMU shifts the registers' counts into units of 2^-32 J.
 */
static void test_energy_of_two_xeon_e5_2630_v4(void **state)
{
	static const struct {
		uint64_t package, dram;
		double package_joules, dram_joules;
	} sockets[] = { { 21940672, 30697043, 1339.15, 469.66 },
			{ 22058738, 31974483, 1346.36, 489.21 } };
	const double seconds = 19.954;
	struct plan *plan = plan_for(*state, "broadwell-ep", 2, 1);
	struct fake_process *fake = ADD_PROCESS(*state, plan, .seconds = seconds);
	const struct model *model;

	for (uint32_t i = 0; i < 2; i++) {
		struct dump_read_period *read_period;

		plan_add_socket_event(*state, plan, i,
				      (struct plan_event){ "pkg", ROLE_PACKAGE_JOULES, 0x1p-32 });
		plan_add_socket_event(*state, plan, i,
				      (struct plan_event){ "ram", ROLE_DRAM_JOULES, 0x1p-32 });
		read_period = fake_read(fake, i, 0, seconds, 0, STEADY(0, 0));
		count_channels(fake, read_period, ROLE_PACKAGE_JOULES,
			       (const uint64_t[8]){ sockets[i].package << 18 });
		count_channels(fake, read_period, ROLE_DRAM_JOULES,
			       (const uint64_t[8]){ sockets[i].dram << 16 });
	}
	model = LOAD(*state);
	for (size_t i = 0; i < 2; i++) {
		assert_within(FIGURE(model->sockets[i], PACKAGE_JOULES)->value,
			      sockets[i].package_joules, 1e-5);
		/* PCM takes DRAM's unit for 15.3 uJ, and the kernel for 2^-16 J: 0.27% less. */
		assert_within(FIGURE(model->sockets[i], DRAM_JOULES)->value, sockets[i].dram_joules,
			      3e-3);
	}
}

/* LIKWID, in github.com/RRZE-HPC/likwid/issues/350, region EIGEN. */
static void test_one_thread_of_an_a64fx(void **state)
{
	struct plan *plan = plan_new(*state, 1, 12, 1);
	struct fake_process *fake;

	for (const struct table_event *event = set_of(*state, "a64fx", SECTION_FLOPS, 0)->events;
	     event; event = event->next)
		if (text_equal(event->name, "FP_DP_FIXED_OPS_SPEC"))
			plan_add_thread_event(*state, plan,
					      (struct plan_event){ event->name, event->role,
								   table_event_weight(event),
								   .precision = event->precision });
	fake = ADD_PROCESS(*state, plan, .seconds = 0.000476);
	count_flops(fake, PRECISION_DOUBLE, WIDTH_UNKNOWN, 1166);
	assert_within(FIGURE(LOAD(*state), FLOPS_PER_SECOND)->value, 2.4496e6, 1e-4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_stream_on_two_xeon_platinum_8160),
		WITH_FIXTURE(test_saxpy_on_a_xeon_gold_6246),
		WITH_FIXTURE(test_mem_dp_on_a_xeon_gold_6132),
		WITH_FIXTURE(test_perf_on_a_ryzen_9_5950x),
		WITH_FIXTURE(test_eight_channels_for_twenty_minutes),
		WITH_FIXTURE(test_dgemm_on_a_xeon_phi_7250_in_cache_mode),
		WITH_FIXTURE(test_four_threads_of_a_matrix_product_on_zen3),
		WITH_FIXTURE(test_a_matrix_vector_product_on_an_epyc_7702),
		WITH_FIXTURE(test_energy_of_two_xeon_e5_2630_v4),
		WITH_FIXTURE(test_one_thread_of_an_a64fx),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
