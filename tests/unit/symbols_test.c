/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>

#include "post/symbols/functions.h"
#include "post/symbols/readable.h"
#include "tests/lib/unit.h"

static void symbols_become_readable(void **state)
{
	static const char *const pairs[][2] = {
		{ "triad.constprop.0", "triad" },
		{ "relax._omp_fn.3", "relax" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute" },
		{ "_ZNK4Grid5relaxEd.cold", "Grid::relax" },
		{ "_Z4evalILi1ELi0EEvPFviE", "eval<1, 0>" },
		{ "_ZN12_GLOBAL__N_14stepIdEET_v", "(anonymous namespace)::step<double>" },
		{ "_ZN4GridclEi", "Grid::operator()" },
		{ "_ZN4GridltERKS_", "Grid::operator<" },
		{ "_Znwm", "operator new" },
		{ "_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()" },
		{ "_Z_not_mangled", "_Z_not_mangled" },
		{ "__solver_MOD_relax", "solver::relax" },
		{ "solver_mp_relax_", "solver::relax" },
		{ "_QMsolverFrelaxPsweep", "solver::relax::sweep" },
		{ "_QPdgemm", "dgemm" },
		{ "dgemm_", "dgemm" },
		{ "MAIN__._omp_fn.0", "MAIN" },
		{ "_", "_" },
		{ "", "" },
	};
	AUTO_ARENA struct arena arena = {};

	FOR_EACH(pair, pairs, ARRAY_SIZE(pairs))
		assert_string_equal(symbol_readable((*pair)[0], true, &arena), (*pair)[1]);
	assert_string_equal(symbol_readable("in_c_", false, &arena), "in_c_");
}

static void add(struct profile_sums *sums, struct dump_object *objects,
		struct dump_profile_entry *entries, size_t count)
{
	profile_sums_add(sums, &(struct dump_process){ .objects = objects,
						       .object_count = 2,
						       .entries = entries,
						       .entry_count = count });
}

static void processes_are_summed_whatever_the_order_of_their_objects(void **state)
{
	struct dump_object app = { "/missing/app", "01" },
			   library = { "/missing/\033lib.so", "02" };
	struct dump_profile_entry native[] = { { { 0, 0x10 }, 30, .off_cpu_ns = 5 },
					       { { 1, 0x10 }, 20 },
					       { { -1, 0 }, 10, .kind = PROFILE_ENTRY_MPI },
					       { { 2, 0x10 }, 1 } };
	struct dump_profile_entry simulated[] = { { { 1, 0x10 }, 0, 7, 64, 128 } };
	struct profile_sums sums = {}, other = {};
	AUTO_ARENA struct arena arena = {};
	struct symbols *symbols = symbols_open((const char *[]){ NULL }, &arena);
	const char *const *warnings;
	struct function_row *rows;

	add(&sums, (struct dump_object[]){ app, library }, native, ARRAY_SIZE(native));
	add(&other, (struct dump_object[]){ library, app }, simulated, 1);
	profile_sums_join(&sums, &other);
	profile_sums_free(&other);

	assert_int_equal(profile_sums_to_functions(&sums, symbols, &arena, &rows), 4);
	assert_string_equal(rows[0].name, "app+0x10");
	assert_int_equal(rows[0].time_ns, 35);
	assert_int_equal(rows[0].sum.flops, 7);
	assert_int_equal(rows[0].sum.write_bytes, 128);
	assert_string_equal(rows[1].name, "?lib.so+0x10");
	assert_string_equal(rows[2].name, "[waiting in MPI]");
	assert_string_equal(rows[3].name, "[unknown code]");
	assert_int_equal(symbols_warnings(symbols, &warnings), 2);
	symbols_close(symbols);
	profile_sums_free(&sums);
}

static void our_own_library_may_have_been_upgraded_since(void **state)
{
	struct dump_object objects[] = { { "/missing/libdramtally.so", "01" },
					 { "/missing/app", "02" } };
	struct dump_profile_entry entries[] = { { { 0, 0x10 }, 1 }, { { 1, 0x10 }, 1 } };
	struct profile_sums sums = {};
	AUTO_ARENA struct arena arena = {};
	struct symbols *symbols = symbols_open((const char *[]){ NULL }, &arena);
	const char *const *warnings;
	struct function_row *rows;

	add(&sums, objects, entries, ARRAY_SIZE(entries));
	assert_int_equal(profile_sums_to_functions(&sums, symbols, &arena, &rows), 2);
	assert_int_equal(symbols_warnings(symbols, &warnings), 1);
	assert_non_null(strstr(warnings[0], "/missing/app"));
	symbols_close(symbols);
	profile_sums_free(&sums);
}

static void a_growing_table_keeps_its_sums(void **state)
{
	struct profile_table table = {};

	for (uint64_t i = 0; i < 30000; i++)
		assert_non_null(profile_table_add(
			&table, &(struct dump_profile_entry){ { 0, i % 10000 }, 1 }));
	assert_int_equal(table.count, 10000);
	FOR_EACH(entry, table.entries, table.count)
		assert_int_equal(entry->cpu_ns, 3);
	profile_table_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_become_readable),
		cmocka_unit_test(processes_are_summed_whatever_the_order_of_their_objects),
		cmocka_unit_test(our_own_library_may_have_been_upgraded_since),
		cmocka_unit_test(a_growing_table_keeps_its_sums),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
