/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/ring.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* Room for half a second of samples. */
#define DATA_BYTES 16384
#define FAULTS_PER_RECORD 512

/* The kernel writes them in the order of their numbers. */
#ifdef __x86_64__
#define REGISTERS (1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP)
#define FRAME_OF(r)                                                            \
	{                                                                      \
		.frame_pointer = (r)[0], .stack_pointer = (r)[1], .pc = (r)[2] \
	}
#else
#define REGISTERS (UINT64_C(0xf) << PERF_REG_ARM64_X29)
#define FRAME_OF(r)                                                                            \
	{                                                                                      \
		.frame_pointer = (r)[0], .link = (r)[1], .stack_pointer = (r)[2], .pc = (r)[3] \
	}
#endif

/* A page fault's record ends after the pc. */
struct sample_record {
	struct perf_event_header header;
	union {
		uint64_t clock_ns;
		uint64_t fault_pc;
	};
	uint64_t abi;
	uint64_t registers[__builtin_popcountll(REGISTERS)];
	uint64_t stack_room;
	uint8_t stack[RING_STACK_BYTES];
	uint64_t stack_size;
};

static int open_event(struct perf_event_attr *attributes, pid_t tid)
{
	long fd;

	attributes->size = sizeof(*attributes);
	attributes->type = PERF_TYPE_SOFTWARE;
	attributes->exclude_hv = 1;
	fd = syscall(SYS_perf_event_open, attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

/* Touching new memory is nearly all kernel time, and hardly a sample of the clock shows where. */
static int watch_faults(pid_t tid, int clock)
{
	struct perf_event_attr attributes = {
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = FAULTS_PER_RECORD,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
	};
	int fd = open_event(&attributes, tid);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, clock) == 0)
		return fd;
	cleanup_close(&fd);
	return -1;
}

static int open_clock(pid_t tid, bool with_kernel)
{
	struct perf_event_attr attributes = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = RING_PERIOD_NS,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = REGISTERS,
		.sample_stack_user = RING_STACK_BYTES,
		.exclude_kernel = !with_kernel,
	};

	return open_event(&attributes, tid);
}

int ring_open(struct ring *ring, pid_t tid)
{
	size_t page = sysconf(_SC_PAGESIZE);
	int fd = open_clock(tid, true);

	ring->sees_kernel = fd >= 0;
	if (fd < 0)
		fd = open_clock(tid, false);
	if (fd < 0)
		return fd;
	/* Rings count as locked memory, of which a user has little. */
	for (size_t data = MAX(DATA_BYTES, page); data >= page && !ring->page; data /= 2) {
		void *memory = mmap(NULL, page + data, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		ring->page = memory == MAP_FAILED ? NULL : memory;
		ring->size = page + data;
	}
	ring->faults = ring->page && !ring->sees_kernel ? watch_faults(tid, fd) : -1;
	cleanup_close(&fd);
	return ring->page ? 0 : -ENOMEM;
}

void ring_close(struct ring *ring)
{
	if (!ring->page)
		return;
	cleanup_close(&ring->faults);
	munmap(ring->page, ring->size);
	ring->page = NULL;
}

uint64_t ring_capacity_ns(const struct ring *ring)
{
	return ring->page->data_size / sizeof(struct sample_record) * RING_PERIOD_NS;
}

static void copy_out(const struct perf_event_mmap_page *page, void *to, size_t size)
{
	const uint8_t *data = (const uint8_t *)page + page->data_offset;
	size_t start = page->data_tail % page->data_size,
	       first = MIN(size, page->data_size - start);

	memcpy(to, data + start, first);
	memcpy((uint8_t *)to + first, data, size - first);
}

bool ring_take(struct ring *ring, struct sample *sample)
{
	static struct sample_record sample_record;
	struct perf_event_mmap_page *page = ring->page;

	while (page && page->data_tail != __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
		copy_out(page, &sample_record.header, sizeof(sample_record.header));
		copy_out(page, &sample_record,
			 MIN(sample_record.header.size, sizeof(sample_record)));
		__atomic_store_n(&page->data_tail, page->data_tail + sample_record.header.size,
				 __ATOMIC_RELEASE);
		/* We ask for no other records than those of losses and of throttling. */
		if (sample_record.header.type != PERF_RECORD_SAMPLE) {
			ring->has_lost = true;
			continue;
		}
		if (sample_record.header.size != sizeof(sample_record)) {
			ring->fault_pc = sample_record.fault_pc;
			continue;
		}
		*sample = (struct sample){
			.clock_ns = sample_record.clock_ns,
			.in_kernel = (sample_record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				     PERF_RECORD_MISC_KERNEL,
			.follows_loss = ring->has_lost,
			.fault_pc = ring->fault_pc,
			.frame = FRAME_OF(sample_record.registers),
		};
		sample->frame.stack = sample_record.stack;
		sample->frame.stack_address = sample->frame.stack_pointer;
		sample->frame.stack_size =
			MIN(sample_record.stack_size, sizeof(sample_record.stack));
		ring->has_lost = false;
		ring->fault_pc = 0;
		return true;
	}
	return false;
}
