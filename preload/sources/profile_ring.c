/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/sources/profile_ring.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* A fifth of a second's worth. */
#define DATA_BYTES 32768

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

struct record {
	struct perf_event_header header;
	uint64_t clock_ns;
	uint64_t abi;
	uint64_t registers[__builtin_popcountll(REGISTERS)];
	uint64_t stack_room;
	uint8_t stack[RING_STACK_BYTES];
	uint64_t stack_size;
};

static int open_clock(pid_t tid, bool with_kernel)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = RING_PERIOD_NS,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = REGISTERS,
		.sample_stack_user = RING_STACK_BYTES,
		.exclude_kernel = !with_kernel,
		.exclude_hv = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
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
	/* Not close(), which ThreadSanitizer would take for one of the application's table. */
	syscall(SYS_close, fd);
	return ring->page ? 0 : -ENOMEM;
}

void ring_close(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->size);
	ring->page = NULL;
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
	static struct record record;
	struct perf_event_mmap_page *page = ring->page;
	bool lost = false;

	while (page && page->data_tail != __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
		copy_out(page, &record.header, sizeof(record.header));
		copy_out(page, &record, MIN(record.header.size, sizeof(record)));
		__atomic_store_n(&page->data_tail, page->data_tail + record.header.size,
				 __ATOMIC_RELEASE);
		lost |= record.header.type == PERF_RECORD_LOST ||
			record.header.type == PERF_RECORD_UNTHROTTLE;
		if (record.header.type != PERF_RECORD_SAMPLE ||
		    record.header.size != sizeof(record))
			continue;
		*sample = (struct sample){
			.clock_ns = record.clock_ns,
			.in_kernel = (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				     PERF_RECORD_MISC_KERNEL,
			.follows_loss = lost,
			.frame = FRAME_OF(record.registers),
		};
		sample->frame.stack = record.stack;
		sample->frame.stack_address = sample->frame.stack_pointer;
		sample->frame.stack_size = MIN(record.stack_size, sizeof(record.stack));
		return true;
	}
	return false;
}
