/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/audit/known_job.h"

#include <errno.h>
#include <ftw.h>

#include "post/analysis/load/load.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/spawn.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define PATIENCE_NS (120 * NS_PER_SECOND)
#define CPUS_TEXT_BYTES (5 * (size_t)CPULIST_MAX)

static const char *list_cpus(const struct known_job *job, struct arena *arena)
{
	char *text = NEW(arena, char, CPUS_TEXT_BYTES);
	struct cpulist cpus = {};

	FOR_EACH(cpu, job->cpus, job->cpu_count)
		cpulist_add(&cpus, *cpu);
	cpulist_format(&cpus, text, CPUS_TEXT_BYTES);
	return text;
}

/* Nothing of the user's environment is passed on, so the job is not taken for a step of theirs. */
static const char *start(const struct known_job *job, const char *directory, double *work,
			 struct arena *arena)
{
	char program[PATH_MAX] = "known-work", libraries[PATH_MAX] = "";
	int status = layout_path(program, LAYOUT_LIBEXEC, "known-work")
			     ?: layout_path(libraries, LAYOUT_LIB, "");
	const char *const argv[] = { program,
				     job->kernels->name,
				     job->is_stream ? "stream" : "peak",
				     FORMAT(arena, "%d", job->index),
				     list_cpus(job, arena),
				     FORMAT(arena, "%ju", (uintmax_t)job->memory_bytes),
				     FORMAT(arena, "%u", job->milliseconds),
				     NULL };
	/* The loader cuts LD_PRELOAD at spaces, but not its search path. */
	const char *const envp[] = { "LD_PRELOAD=libdramtally.so",
				     FORMAT(arena, "LD_LIBRARY_PATH=%s", libraries),
				     FORMAT(arena, "DRAMTALLY_DIR=%s", directory),
				     "DRAMTALLY_DISABLE=0", NULL };
	void *output = NULL;
	size_t size = 0;

	status = status
			 ?: spawn_capture(argv, envp, clock_now() + PATIENCE_NS, arena, &output,
					  &size);
	if (status < 0)
		return FORMAT(arena, "cannot run %s (%s); install dramtally again", program,
			      strerror(-status));
	if (status > 0 || size == 0)
		return "the known work cannot get its threads or its memory; check 'ulimit -u -v'";
	*work = strtod(must_have(arena_strndup(arena, output, size)), NULL);
	return NULL;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

const char *known_job_run(const struct known_job *job, struct model **model, double *work,
			  struct arena *arena)
{
	const char *temporary = getenv("TMPDIR"), *fault;
	char *directory = FORMAT(arena, "%s/dramtally-XXXXXX",
				 temporary && temporary[0] == '/' ? temporary : "/tmp");
	struct failure failure = {};

	if (!mkdtemp(directory))
		return FORMAT(arena, "cannot make %s (%s); set TMPDIR", directory, strerror(errno));
	fault = start(job, directory, work, arena);
	if (!fault && model_load(&(struct load_request){ directory }, model, &failure) < 0)
		fault = "the known work was not recorded; see that 'dramtally run' works here";
	nftw(directory, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	return fault;
}
