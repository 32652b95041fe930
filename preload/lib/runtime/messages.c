/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/messages.h"

#include "preload/common/base/text.h"
#include "preload/lib/os/stderr.h"

void messages_tell_trouble(const struct recording *recording)
{
	static atomic_bool has_spoken;
	const struct settings *settings = &recording->origin->settings;
	const char *trouble = recording->writer_thread.trouble;

	if (!recording->is_kept || !(recording->speaks_for_node || settings->verbose))
		return;
	if (!trouble)
		trouble = settings->complaint;
	if ((!trouble && !recording->trouble) || atomic_exchange(&has_spoken, true))
		return;
	if (trouble)
		stderr_say("%s", trouble);
	else
		stderr_say("only times are recorded: %s", recording->trouble);
}

void messages_tell_what_is_recorded(const struct recording *recording)
{
	const struct origin *origin = recording->origin;
	const struct dump_process *process = &origin->process;

	if (origin->settings.verbose)
		stderr_say("recording %s (pid %d on %s) as job %s, step %s, in %s",
			   text_base_name(process->program), recording->pid, process->host,
			   process->job.id, process->job.step, origin->settings.dir);
}
