/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/ring.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* Half of what the kernel lets a user lock for each CPU. It holds 30 samples. */
#define DATA_BYTES_MAX ((size_t)256 << 10)
#define DATA_PER_STACK 32
#define STACK_BYTES_MIN 512
#define FAULTS_PER_RECORD 512

/* The kernel writes them in the order of their numbers, which on x86-64 is not the encoding's. */
#ifdef __x86_64__
#define REGISTERS (0x1ff | 0xff << PERF_REG_X86_R8)

static void take_registers(struct sample *sample, const uint64_t *registers)
{
	static const uint8_t order[] = { 0, 2, 3, 1, 7, 6, 4, 5, 9, 10, 11, 12, 13, 14, 15, 16 };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		sample->registers[i] = registers[order[i]];
	sample->frame =
		(struct stack_frame){ registers[PERF_REG_X86_IP], registers[PERF_REG_X86_SP],
				      registers[PERF_REG_X86_BP] };
}
#else
#define REGISTERS (UINT64_C(0xf) << PERF_REG_ARM64_X29)

static void take_registers(struct sample *sample, const uint64_t *registers)
{
	sample->frame =
		(struct stack_frame){ registers[3], registers[2], registers[0], registers[1] };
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
	/* A word after the room says how much of it is filled. */
	uint64_t stack[DATA_BYTES_MAX / DATA_PER_STACK / sizeof(uint64_t) + 1];
};

static size_t stack_bytes_for(size_t data_bytes)
{
	return MAX(data_bytes / DATA_PER_STACK, STACK_BYTES_MIN);
}

static size_t record_bytes(const struct perf_event_mmap_page *page)
{
	return offsetof(struct sample_record, stack) + stack_bytes_for(page->data_size) +
	       sizeof(uint64_t);
}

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

static int open_clock(struct ring *ring, pid_t tid, size_t data_bytes)
{
	struct perf_event_attr attributes = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = ring->period_ns,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = REGISTERS,
		.sample_stack_user = stack_bytes_for(data_bytes),
	};
	int fd = open_event(&attributes, tid);

	ring->sees_kernel = fd >= 0;
	attributes.exclude_kernel = 1;
	return fd >= 0 ? fd : open_event(&attributes, tid);
}

/* Rings count as locked memory, of which a user has little. A small one copies less of the stack.
 */
int ring_open(struct ring *ring, pid_t tid, uint64_t period_ns)
{
	size_t page = sysconf(_SC_PAGESIZE);

	*ring = (struct ring){ .period_ns = period_ns };
	for (size_t data = DATA_BYTES_MAX; data >= page; data /= 4) {
		AUTO_CLOSE int fd = open_clock(ring, tid, data);
		void *memory;

		if (fd < 0)
			return fd;
		memory = mmap(NULL, page + data, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (memory == MAP_FAILED)
			continue;
		ring->page = memory;
		ring->size = page + data;
		ring->faults = ring->sees_kernel ? -1 : watch_faults(tid, fd);
		return 0;
	}
	return -ENOMEM;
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
	return ring->page->data_size / record_bytes(ring->page) * ring->period_ns;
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
	size_t room = page ? stack_bytes_for(page->data_size) : 0;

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
		if (sample_record.header.size != record_bytes(page)) {
			ring->fault_pc = sample_record.fault_pc;
			continue;
		}
		*sample = (struct sample){
			.clock_ns = sample_record.clock_ns,
			.in_kernel = (sample_record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				     PERF_RECORD_MISC_KERNEL,
			.follows_loss = ring->has_lost,
			.fault_pc = ring->fault_pc,
		};
		take_registers(sample, sample_record.registers);
		sample->frame.stack = (const uint8_t *)sample_record.stack;
		sample->frame.stack_address = sample->frame.stack_pointer;
		sample->frame.stack_size = MIN(sample_record.stack[room / sizeof(uint64_t)], room);
		ring->has_lost = false;
		ring->fault_pc = 0;
		return true;
	}
	return false;
}
