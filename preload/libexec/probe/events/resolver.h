/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

struct event_info {
	const char *name;
	const char *description;
	bool per_socket;
};

struct event_list {
	struct event_info *items;
	size_t count;
};

/* One name that a user gave, and the events that add up to it. */
struct event_request {
	const char *typed;
	const char *name; /* the same without ":cpu=N" */
	int cpu;	  /* that N, or -1 */

	struct thread_part {
		const struct core_kind *kind;
		struct plan_event event;
	} * thread_parts;
	size_t thread_part_count;
	struct socket_event *socket_parts;

	const char *problem; /* a sentence, if the name is recognised and wrong */
	const char
		*incomplete_name; /* set instead, if the name is recognised and lacks a unit mask */
};

/*
 * One way of naming events: the table's, sysfs's or libpfm4's. resolve() leaves the request
 * unchanged if it does not know the name.
 */
struct event_resolver {
	void (*resolve)(struct probe *probe, struct event_request *request);
	void (*list)(struct probe *probe, struct event_list *event_list);
};

extern const struct event_resolver table_resolver, sysfs_resolver, libpfm_resolver;

/* Adds an event to the thread's parts, or to those of each socket, as its type demands. */
void request_add(struct probe *probe, struct event_request *request, struct plan_event event);
/* Adds a socket's event on one CPU of its cpumask, unless the request is for another socket. */
void request_add_on_cpu(struct probe *probe, struct event_request *request, struct plan_event event,
			unsigned int cpu);
bool request_is_answered(const struct event_request *request);

void event_list_add(struct probe *probe, struct event_list *event_list, struct event_info info);
/* What follows a prefix such as "skx_unc_imc0::", if there is one. */
const char *name_without_pmu(const char *name);
/* In any letter case, and with '.' for ':'. */
bool names_are_equal(const char *a, const char *b);
