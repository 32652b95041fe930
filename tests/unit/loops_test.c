/* SPDX-License-Identifier: BSD-3-Clause */
/* Loops that are written out here, with registers that are made up. None of them is run. */
#include "post/loops/loops.h"

#include "preload/decode/instruction.h"
#include "tests/lib/model_checks.h"

#define SNAPSHOTS 64
#define MEGABYTE 1000000

/* The body stands between a first instruction and "jne" back to it; then comes "ret". */
#define LOOP(name, body)                                                      \
	__asm__(".pushsection .rodata\n" #name ": xor %r15d, %r15d\n1: " body \
		"\njne 1b\nret\n" #name "_end:\n.popsection");                \
	extern const uint8_t(name)[], name##_end[]
#define CODE(name) ((struct code_bytes){ name, 0x1000, (size_t)(name##_end - (name)) })
#define HEAD 0x1003

typedef void registers_of(uint64_t *registers, uint64_t number);

static struct arena arena;

/* All samples are at the head, which is just behind the end. Two threads take turns. */
static struct loop_facts examine(struct code_bytes code, registers_of *fill)
{
	struct loop_observations seen = { &(struct loop_sample){ HEAD, 1 }, 1,
					  NEW(&arena, struct dump_snapshot, SNAPSHOTS) };
	struct loop_range range;

	assert_true(loop_find(&code, HEAD, &range));
	assert_int_equal(range.start, HEAD);
	assert_int_equal(range.end, code.address + code.size - 1);
	for (uint32_t i = 0; fill && i < SNAPSHOTS; i++) {
		uint64_t *registers = NEW(&arena, uint64_t, SNAPSHOT_REGISTERS);

		fill(registers, i);
		seen.snapshots[seen.snapshot_count++] =
			(struct dump_snapshot){ { 0, HEAD }, i % 2, registers, SNAPSHOT_REGISTERS };
	}
	return loop_examine(&code, range, &seen, &arena);
}

/* Two arrays of 64 MB, an index that runs through them, and a stride. */
static void two_arrays(uint64_t *registers, uint64_t number)
{
	registers[GPR_RDI] = UINT64_C(1) << 32;
	registers[GPR_RSI] = UINT64_C(2) << 32;
	registers[GPR_RAX] = number * MEGABYTE;
	registers[GPR_RBX] = (UINT64_C(3) << 32) + number * MEGABYTE;
	registers[GPR_RDX] = 24000;
}

LOOP(triad, "vmovupd (%rsi,%rax), %ymm0; vfmadd213pd (%rdi,%rax), %ymm1, %ymm0;"
	    "vmovupd %ymm0, (%rdi,%rax); add $32, %rax; cmp %rax, %rcx");

static void a_vector_loop_has_its_width_and_its_arrays(void **state)
{
	struct loop_facts facts = examine(CODE(triad), two_arrays);

	assert_int_equal(facts.instructions, 6);
	assert_int_equal(facts.vector_bits, 256);
	assert_int_equal(facts.number_bytes, 8);
	assert_int_equal(facts.dependence, DEPENDENCE_NONE);
	assert_int_equal(facts.stream_count, 2);
	assert_int_equal(facts.streams[0].pattern, PATTERN_CONTIGUOUS);
	assert_true(!facts.streams[0].writes && facts.streams[1].writes && facts.streams[1].reads);
	assert_within(facts.footprint_bytes, 128 * MEGABYTE, 0.02);
	assert_false(facts.is_legacy_sse || facts.only_copies);
}

LOOP(dot, "vmovss (%rsi,%rax), %xmm1; vfmadd231ss (%rdi,%rax), %xmm1, %xmm0; add $4, %rax");
LOOP(horner, "vfmadd213sd (%rdi,%rax), %xmm1, %xmm0; add $8, %rax");
LOOP(running_total, "addsd (%rsi,%rax), %xmm0; movsd %xmm0, (%rdi,%rax); add $8, %rax");
LOOP(fresh_root,
     "pxor %xmm0, %xmm0; cvtsi2sd %eax, %xmm0; sqrtsd %xmm0, %xmm2; divsd %xmm1, %xmm2; inc %eax");

static void a_sum_is_told_from_a_recurrence(void **state)
{
	assert_int_equal(examine(CODE(dot), NULL).dependence, DEPENDENCE_REDUCTION);
	assert_int_equal(examine(CODE(dot), NULL).number_bytes, 4);
	assert_int_equal(examine(CODE(horner), NULL).dependence, DEPENDENCE_RECURRENCE);
	assert_int_equal(examine(CODE(running_total), NULL).dependence, DEPENDENCE_RECURRENCE);
	assert_int_equal(examine(CODE(fresh_root), NULL).dependence, DEPENDENCE_NONE);
}

static void divisions_and_roots_are_counted(void **state)
{
	struct loop_facts facts = examine(CODE(fresh_root), NULL);

	assert_true(facts.divisions == 1 && facts.roots == 1 && facts.scalar_operations == 2);
	assert_true(facts.has_invariant_divisor && facts.is_legacy_sse);
	assert_near(facts.stalls[STALL_DIVISION], 1);
}

LOOP(along_rows, "addsd (%rbx), %xmm0; add %rdx, %rbx");
LOOP(one_field, "addsd (%rbx), %xmm0; addsd 32(%rbx), %xmm0; lea 64(%rbx), %rbx");
LOOP(all_fields, "addpd (%rbx), %xmm0; addpd 16(%rbx), %xmm0; sub $-32, %rbx");
LOOP(stride_in_frame, "addsd (%rbx), %xmm0; add 8(%rsp), %rbx");

static void a_stride_comes_from_the_code_or_from_the_registers(void **state)
{
	const struct access_stream *stream = examine(CODE(along_rows), two_arrays).streams;

	assert_true(stream->pattern == PATTERN_STRIDED && stream->stride == 24000);
	assert_near(stream->line_use, 8.0 / 64);
	stream = examine(CODE(one_field), NULL).streams;
	assert_true(stream->pattern == PATTERN_STRIDED && stream->stride == 32);
	assert_near(stream->line_use, 16.0 / 64);
	assert_int_equal(examine(CODE(all_fields), NULL).streams->pattern, PATTERN_CONTIGUOUS);
	assert_int_equal(examine(CODE(along_rows), NULL).streams->pattern, PATTERN_UNKNOWN);
	assert_int_equal(examine(CODE(stride_in_frame), two_arrays).streams->pattern,
			 PATTERN_UNKNOWN);
}

LOOP(list, "addsd 8(%rbx), %xmm0; mov (%rbx), %rbx; test %rbx, %rbx");
LOOP(by_index, "movslq (%rsi), %rax; addsd (%rdi,%rax), %xmm0; add $4, %rsi");
LOOP(gather, "vmovdqu (%rsi), %xmm1; vgatherdpd %ymm3, (%rdi,%xmm1,8), %ymm2; add $16, %rsi");

static void loaded_addresses_are_indirect_or_chased(void **state)
{
	struct loop_facts facts = examine(CODE(list), two_arrays);

	assert_true(facts.dependence == DEPENDENCE_POINTER &&
		    facts.streams->pattern == PATTERN_CHASED);
	assert_within(facts.footprint_bytes, 64 * MEGABYTE, 0.02);
	facts = examine(CODE(by_index), two_arrays);
	assert_int_equal(facts.streams[1].pattern, PATTERN_INDIRECT);
	assert_within(facts.streams[1].bytes, 64 * MEGABYTE, 0.02);
	assert_near(facts.stalls[STALL_INDIRECT], 1);
	facts = examine(CODE(gather), NULL);
	assert_true(facts.gathers == 1 && facts.streams[1].pattern == PATTERN_INDIRECT);
}

static uint64_t distance_of_threads;

static void counter_of_thread(uint64_t *registers, uint64_t number)
{
	registers[GPR_RDI] = (UINT64_C(1) << 32) + number % 2 * distance_of_threads;
}

LOOP(counting, "add %rax, (%rdi); dec %rax");

static void a_line_is_falsely_shared_only_at_different_addresses(void **state)
{
	for (distance_of_threads = 0; distance_of_threads <= 64; distance_of_threads += 32)
		assert_int_equal(
			examine(CODE(counting), counter_of_thread).streams->is_falsely_shared,
			distance_of_threads == 32);
}

LOOP(copy, "movups (%rsi,%rax), %xmm0; movups %xmm0, (%rdi,%rax); add $16, %rax");
LOOP(nest, "mov %rdi, %rbx; 2: addsd (%rbx), %xmm0; add $8, %rbx; cmp %rbx, %rcx; jb 2b; dec %rdx");

static void the_innermost_loop_is_found(void **state)
{
	struct code_bytes code = CODE(nest);
	struct loop_range range;

	assert_true(loop_find(&code, HEAD + 7, &range));
	assert_true(range.start == HEAD + 3 && range.end == HEAD + 16);
	assert_true(examine(code, NULL).has_inner_loop);
	assert_false(loop_find(&code, code.address, &range));
	assert_false(loop_find(&code, code.address + code.size - 1, &range));
	assert_true(examine(CODE(copy), NULL).only_copies);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_vector_loop_has_its_width_and_its_arrays),
		cmocka_unit_test(a_sum_is_told_from_a_recurrence),
		cmocka_unit_test(divisions_and_roots_are_counted),
		cmocka_unit_test(a_stride_comes_from_the_code_or_from_the_registers),
		cmocka_unit_test(loaded_addresses_are_indirect_or_chased),
		cmocka_unit_test(a_line_is_falsely_shared_only_at_different_addresses),
		cmocka_unit_test(the_innermost_loop_is_found),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	arena_free(&arena);
	return failures;
}
