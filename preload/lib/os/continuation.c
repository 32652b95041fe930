/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/continuation.h"

#include "preload/common/base/text.h"
#include "preload/lib/os/environment.h"

#define VARIABLE "DRAMTALLY_CONTINUE"

bool continuation_write(char entry[CONTINUATION_BYTES], const struct dump_job *job)
{
	return text_format(entry, CONTINUATION_BYTES, VARIABLE "=%d %s %s", getpid(), job->id,
			   job->step) == 0;
}

void continuation_discard(void)
{
	environment_remove(VARIABLE);
}

bool continuation_take(void)
{
	static char words[CONTINUATION_BYTES];
	const char *value = getenv(VARIABLE);
	struct origin *origin;
	char *job, *step;

	if (!value)
		return false;
	text_format(words, sizeof(words), "%s", value);
	continuation_discard();
	if (strtol(words, &job, 10) != getpid() || *job++ != ' ' || !(step = strchr(job, ' ')) ||
	    strchr(job, '/') || !(origin = origin_get()))
		return false;
	*step++ = '\0';
	origin->process.job.id = job;
	origin->process.job.step = step;
	return true;
}
