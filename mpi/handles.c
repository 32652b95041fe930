/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/persistent.h"

#include <pthread.h>

#include "preload/lib/api/runtime.h"

#define BUCKET_BITS 10

struct request {
	struct request *next;
	word handle;
	uint64_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct request *buckets[1 << BUCKET_BITS];
static struct request *spare;

/* The link that points to the request, or the NULL at the end of its bucket. */
static struct request **find(word handle)
{
	struct request **link = &buckets[(uint32_t)handle * 0x9e3779b1U >> (32 - BUCKET_BITS)];

	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	return link;
}

static struct request *new_request(void)
{
	struct request *request = spare;

	if (!request)
		return runtime_alloc(sizeof(*request));
	spare = request->next;
	request->next = NULL;
	return request;
}

void persistent_remember(word request, uint64_t bytes)
{
	struct request **link;

	pthread_mutex_lock(&lock);
	link = find(request);
	if (!*link && bytes > 0)
		*link = new_request();
	if (*link) {
		(*link)->handle = request;
		(*link)->bytes = bytes;
	}
	pthread_mutex_unlock(&lock);
}

void persistent_forget(word request)
{
	struct request **link, *found;

	pthread_mutex_lock(&lock);
	link = find(request);
	found = *link;
	if (found) {
		*link = found->next;
		found->next = spare;
		spare = found;
	}
	pthread_mutex_unlock(&lock);
}

uint64_t persistent_bytes(word request)
{
	const struct request *found;
	uint64_t bytes;

	pthread_mutex_lock(&lock);
	found = *find(request);
	bytes = found ? found->bytes : 0;
	pthread_mutex_unlock(&lock);
	return bytes;
}
