/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/environment.h"

#include <sys/auxv.h>

#include "preload/common/base/text.h"
#include "preload/lib/os/alloc.h"

struct variable {
	struct variable *next;
	char entry[]; /* NAME=VALUE */
};

USED_AT_STARTUP static struct variable *remembered;

static bool is_worth_remembering(const char *entry)
{
	static const char prefixes[][12] = {
		"DRAMTALLY_", "SLURM_",	   "PBS_",  "LSB_",	   "FLUX_", "OMPI_",
		"PMI",	      "MPI_LOCAL", "PALS_", "I_MPI_HYDRA", "USER=", "LOGNAME=",
	};

	FOR_EACH(prefix, prefixes, ARRAY_SIZE(prefixes))
		if (entry[0] == (*prefix)[0] && text_starts_with(entry, *prefix))
			return true;
	return false;
}

void environment_remember(void)
{
	for (char **entry = environ; entry && *entry; entry++) {
		size_t size = is_worth_remembering(*entry) ? strlen(*entry) + 1 : 0;
		struct variable *variable = size ? alloc_forever(sizeof(*variable) + size) : NULL;

		if (!variable)
			continue;
		memcpy(variable->entry, *entry, size);
		variable->next = remembered;
		remembered = variable;
	}
}

static char *value_in(char *entry, const char *name)
{
	while (*name && *entry == *name)
		entry++, name++;
	return !*name && *entry == '=' ? entry + 1 : NULL;
}

char *getenv(const char *name)
{
	char *value = NULL;

	for (char **entry = environ; entry && *entry && !value; entry++)
		value = value_in(*entry, name);
	for (struct variable *old = remembered; old && !value; old = old->next)
		value = value_in(old->entry, name);
	return value;
}

char *secure_getenv(const char *name)
{
	return getauxval(AT_SECURE) ? NULL : getenv(name);
}

void environment_remove(const char *name)
{
	char **kept = environ;

	if (!kept)
		return;
	for (char **entry = environ; *entry; entry++)
		if (!value_in(*entry, name))
			*kept++ = *entry;
	*kept = NULL;
}
