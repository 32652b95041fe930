/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/libraries.h"

#include "preload/common/base/text.h"
#include "preload/common/dump/libraries.h"
#include "preload/common/settings/words.h"

struct patterns {
	enum activity_kind activity;
	const char *names;
};

/* In each table, the first row that matches holds. */
static const struct patterns objects[] = {
	{ ACTIVITY_MPI, MPI_LIBRARIES },
	{ ACTIVITY_FORK_JOIN, OPENMP_LIBRARIES },
	{ ACTIVITY_MATH, "libm.* libm-2.* libquadmath.* libimf.*" },
	{ ACTIVITY_LINEAR_ALGEBRA,
	  "libblas.* libcblas.* libgslcblas.* liblapack* libopenblas* libblis* libflame* libmkl* "
	  "libatlas* libsatlas* libtatlas* libflexiblas* libarmpl* libsci*" },
	{ ACTIVITY_ALLOCATION, "libtcmalloc* libjemalloc* libmimalloc* libtbbmalloc*" },
	{ ACTIVITY_IO, "libhdf5* libnetcdf* libpnetcdf*" },
	{ ACTIVITY_LIBRARY,
	  SYSTEM_LIBRARIES " libgcc_s.* libmvec.* libsvml.* libfftw* libdramtally*" },
};

static const struct patterns symbols[] = {
	{ ACTIVITY_IO,
	  "MPI_File_* mpi_file_* read write pread pread64 pwrite pwrite64 readv writev open open64 "
	  "close fsync fdatasync lseek lseek64 stat stat64 unlink rename fopen* fclose fflush* "
	  "fread* fwrite* fseek* ftell* rewind fgets* fputs* puts fputc* putc* fgetc* getc "
	  "getc_unlocked getline getdelim printf fprintf vfprintf dprintf __*printf_chk *fscanf "
	  "_IO_* _gfortran_st_* _gfortran_transfer_* _gfortran_flush* for_write_* for_read_* "
	  "_ZNSo* _ZNSi* _ZSt4endl* _ZSt5flush* _ZSt16__ostream_insert* _ZSt7getline* "
	  "_ZNSt*basic_filebuf* _ZNSt*basic_?fstream* _ZNSt*basic_fstream*" },
	{ ACTIVITY_MPI, "MPI_* PMPI_* mpi_*_ pmpi_*_" },
	{ ACTIVITY_LOCK,
	  "GOMP_critical_* GOMP_atomic_* GOMP_ordered_* GOMP_doacross_* omp_*set_lock* omp_*_nest_lock* "
	  "omp_test_lock* __kmpc_critical* __kmpc_end_critical __kmpc_atomic_* __kmpc_*ordered "
	  "pthread_mutex_*lock pthread_spin_*lock pthread_rwlock_*lock mtx_*lock __atomic_*" },
	{ ACTIVITY_BARRIER,
	  "GOMP_barrier* GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end GOMP_single_copy_* "
	  "__kmpc_*barrier __kmpc_reduce* __kmpc_end_reduce __kmpc_copyprivate pthread_barrier_wait" },
	{ ACTIVITY_TASK,
	  "GOMP_task* __kmpc_omp_task* __kmpc_*taskgroup __kmpc_taskloop* __kmpc_omp_wait_deps" },
	{ ACTIVITY_SCHEDULE, "GOMP_loop_* GOMP_sections_* __kmpc_dispatch_* __kmpc_for_static_*" },
	{ ACTIVITY_FORK_JOIN, "GOMP_parallel* GOMP_teams* __kmpc_fork_*" },
	{ ACTIVITY_COPY,
	  "memcpy memmove mempcpy bcopy __memcpy_* __memmove_* __mempcpy_* strcpy strdup "
	  "_gfortran_internal_pack* _gfortran_internal_unpack* _gfortran_reshape* _gfortran_cshift* "
	  "_gfortran_eoshift* _gfortran_spread* _gfortran_pack* _gfortran_transpose* "
	  "_ZNSt*basic_string*_M_assign* _ZNSt*basic_string*_M_construct*" },
	{ ACTIVITY_CLEAR, "memset bzero __memset_*" },
	{ ACTIVITY_ALLOCATION,
	  "malloc calloc realloc reallocarray free cfree posix_memalign aligned_alloc memalign valloc "
	  "mmap mmap64 munmap mremap madvise brk sbrk _int_malloc _int_free _Znw* _Zna* _Zdl* _Zda*" },
	{ ACTIVITY_MATH, "__mul?c3 __div?c3 __powi?f2 __*tf3 __*divti3 __*modti3 _gfortran_pow_*" },
	{ ACTIVITY_LINEAR_ALGEBRA, "_gfortran_matmul_*" },
};

static enum activity_kind look_up(const struct patterns *table, size_t count, const char *name,
				  enum activity_kind otherwise)
{
	FOR_EACH(row, table, count)
		if (word_patterns_match(row->names, name))
			return row->activity;
	return otherwise;
}

enum activity_kind activity_of_object(const char *path)
{
	return look_up(objects, ARRAY_SIZE(objects), text_base_name(path), ACTIVITY_OWN_CODE);
}

enum activity_kind activity_of_symbol(const char *symbol)
{
	return look_up(symbols, ARRAY_SIZE(symbols), symbol, ACTIVITY_LIBRARY);
}

bool is_from_system_header(const char *function, const char *path)
{
	if (path && (text_starts_with(path, "/usr/include/") || strstr(path, "/include/c++/") ||
		     text_ends_with(path, "intrin.h")))
		return true;
	return text_starts_with(function, "std::") || text_starts_with(function, "__gnu_cxx::") ||
	       text_equal(function, "_start");
}
