/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/sources/turns.h"

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"

/* It holds a tick of the kernel's, in case that has to rotate the groups as well. */
#define GLIMPSE_NS (10 * NS_PER_MS)
/* Between glimpses lies an eighth of the window's age, within these limits. */
#define PAUSE_MIN_NS (50 * NS_PER_MS)
#define PAUSE_MAX_NS NS_PER_SECOND
#define TURN_NS (40 * NS_PER_MS)

static size_t next_group(struct turns *turns, enum duty duty)
{
	size_t *group = &turns->last[duty];

	if (!turns->count[duty])
		return NO_GROUP;
	do
		*group = (*group + 1) % turns->plan->group_count;
	while (turns->plan->groups[*group].duty != duty);
	return *group;
}

/* From a half to one and a half of it, at random, lest the turns beat against the job's phases. */
static uint64_t about(uint64_t length_ns, uint64_t now_ns)
{
	return length_ns / 2 + (hash_bytes(HASH_START, &now_ns, sizeof(now_ns)) >> 16) % length_ns;
}

void turns_init(struct turns *turns, const struct plan *plan)
{
	*turns = (struct turns){ plan, .ends_ns = UINT64_MAX };
	FOR_EACH(group, plan->groups, plan->group_count)
		turns->count[group->duty]++;
	turns->current = next_group(turns, DUTY_TURNS);
}

void turns_begin(struct turns *turns, uint64_t now_ns)
{
	turns->began_ns = turns->ends_ns = now_ns;
	turns->glimpse_at_ns = turns->count[DUTY_GLIMPSES] ? now_ns + GLIMPSE_NS : UINT64_MAX;
}

void turns_advance(struct turns *turns, uint64_t now_ns)
{
	uint64_t pause_ns = MIN(MAX((now_ns - turns->began_ns) / 8, PAUSE_MIN_NS), PAUSE_MAX_NS);

	if (now_ns < turns->ends_ns)
		return;
	if (now_ns >= turns->glimpse_at_ns) {
		turns->current = next_group(turns, DUTY_GLIMPSES);
		turns->ends_ns = now_ns + GLIMPSE_NS;
		turns->glimpse_at_ns = UINT64_MAX;
		return;
	}
	if (turns->count[DUTY_GLIMPSES] && turns->glimpse_at_ns == UINT64_MAX)
		turns->glimpse_at_ns = now_ns + about(pause_ns, now_ns);
	turns->current = next_group(turns, DUTY_TURNS);
	turns->ends_ns = turns->glimpse_at_ns;
	if (turns->count[DUTY_TURNS] > 1)
		turns->ends_ns = MIN(turns->ends_ns, now_ns + about(TURN_NS, now_ns));
}
