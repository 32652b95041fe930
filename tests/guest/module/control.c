// SPDX-License-Identifier: GPL-2.0-or-later
/* The files under /sys/kernel/debug/standin, through which a test drives the PMUs. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "standin.h"

#define OPENS_MAX 32768

struct logged_open {
	const struct standin_pmu *pmu;
	u64 config;
	u64 config1;
	pid_t pid;
	int socket;
	char program[TASK_COMM_LEN];
};

static struct dentry *top;
static struct logged_open opens[OPENS_MAX];
static unsigned int open_count;
static DEFINE_MUTEX(opens_lock);

void standin_log_open(const struct standin_pmu *pmu, const struct perf_event *event)
{
	struct logged_open entry = {
		.pmu = pmu,
		.config = event->attr.config,
		.config1 = event->attr.config1,
		.pid = task_tgid_nr(current),
		.socket = event->cpu < 0 ? -1 : topology_physical_package_id(event->cpu),
	};

	get_task_comm(entry.program, current->group_leader);
	mutex_lock(&opens_lock);
	if (!WARN_ONCE(open_count == OPENS_MAX, "standin: the log of opens is full\n"))
		opens[open_count++] = entry;
	mutex_unlock(&opens_lock);
}

static int show_opens(struct seq_file *file, void *unused)
{
	mutex_lock(&opens_lock);
	for (const struct logged_open *entry = opens; entry < opens + open_count; entry++)
		seq_printf(file, "%s 0x%llx 0x%llx %d %d %s\n", entry->pmu->name, entry->config,
			   entry->config1, entry->socket, entry->pid, entry->program);
	mutex_unlock(&opens_lock);
	return 0;
}

static int open_opens(struct inode *inode, struct file *file)
{
	return single_open(file, show_opens, NULL);
}

static ssize_t clear_opens(struct file *file, const char __user *data, size_t size, loff_t *offset)
{
	mutex_lock(&opens_lock);
	open_count = 0;
	mutex_unlock(&opens_lock);
	return size;
}

static ssize_t write_stanza(struct file *file, const char __user *data, size_t size, loff_t *offset)
{
	char *stanza = memdup_user_nul(data, size);
	int err;

	if (IS_ERR(stanza))
		return PTR_ERR(stanza);
	err = standin_describe(stanza);
	kfree(stanza);
	return err ?: size;
}

/* "SIGNAL AMOUNT [SOCKET]", by default the writer's own socket. */
static ssize_t write_feed(struct file *file, const char __user *data, size_t size, loff_t *offset)
{
	int socket = topology_physical_package_id(raw_smp_processor_id());
	char line[96] = "", signal[48];
	u64 amount;

	if (size >= sizeof(line) || copy_from_user(line, data, size) ||
	    sscanf(line, "%47s %llu %d", signal, &amount, &socket) < 2)
		return -EINVAL;
	return standin_feed(signal, amount, socket) ?: size;
}

/* "PMU PATTERN" */
static ssize_t write_dead(struct file *file, const char __user *data, size_t size, loff_t *offset)
{
	char line[96] = "", pmu[48], signals[48];

	if (size >= sizeof(line) || copy_from_user(line, data, size) ||
	    sscanf(line, "%47s %47s", pmu, signals) < 2)
		return -EINVAL;
	return standin_kill(pmu, signals) ?: size;
}

static const struct file_operations dead_operations = { .write = write_dead };
static const struct file_operations describe_operations = { .write = write_stanza };
static const struct file_operations feed_operations = { .write = write_feed };
static const struct file_operations opens_operations = {
	.open = open_opens,
	.read = seq_read,
	.write = clear_opens,
	.release = single_release,
};

void standin_add_controls(struct standin_pmu *pmu)
{
	struct dentry *directory = debugfs_create_dir(pmu->name, top);

	debugfs_create_u32("counters", 0644, directory, &pmu->counters);
	debugfs_create_u32("filters", 0644, directory, &pmu->filters);
	debugfs_create_u64("refusals", 0644, directory, &pmu->refusals);
}

/* There is no exit function, so the module cannot be unloaded from under its events. */
static int __init standin_init(void)
{
	top = debugfs_create_dir("standin", NULL);
	debugfs_create_file("describe", 0200, top, NULL, &describe_operations);
	debugfs_create_file("dead", 0200, top, NULL, &dead_operations);
	debugfs_create_file("feed", 0222, top, NULL, &feed_operations);
	debugfs_create_file("opens", 0644, top, NULL, &opens_operations);
	debugfs_create_bool("rates", 0644, top, &standin_rates_on);
	return 0;
}
module_init(standin_init);

MODULE_DESCRIPTION("Stand-in PMUs with known rates, for testing dramtally");
MODULE_LICENSE("GPL");
