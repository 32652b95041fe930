/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/ring.h"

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
	uint64_t registers[__builtin_popcountll(RING_REGISTERS)];
	/* A word before the stack says how much room it has, and one after how much is filled. */
	uint64_t stack[DATA_BYTES_MAX / DATA_PER_STACK / sizeof(uint64_t) + 2];
};

static size_t stack_bytes_for(size_t data_bytes)
{
	return MAX(data_bytes / DATA_PER_STACK, STACK_BYTES_MIN);
}

static size_t record_bytes(const struct perf_event_mmap_page *page)
{
	return offsetof(struct sample_record, stack) + stack_bytes_for(page->data_size) +
	       2 * sizeof(uint64_t);
}

int ring_open_event(struct perf_event_attr *attributes, pid_t tid)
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
	int fd = ring_open_event(&attributes, tid);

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
		.sample_regs_user = RING_REGISTERS,
		.sample_stack_user = stack_bytes_for(data_bytes),
	};
	int fd = ring_open_event(&attributes, tid);

	ring->sees_kernel = fd >= 0;
	attributes.exclude_kernel = 1;
	return fd >= 0 ? fd : ring_open_event(&attributes, tid);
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

bool ring_take_record(struct perf_event_mmap_page *page, struct perf_event_header *record,
		      size_t size)
{
	if (!page || page->data_tail == __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE))
		return false;
	copy_out(page, record, sizeof(*record));
	copy_out(page, record, MIN(record->size, size));
	__atomic_store_n(&page->data_tail, page->data_tail + record->size, __ATOMIC_RELEASE);
	return true;
}

void ring_take_frame(struct sample *sample, const uint64_t *registers, const uint64_t *stack)
{
	size_t room = stack[0];

	take_registers(sample, registers);
	sample->frame.stack = (const uint8_t *)(stack + 1);
	sample->frame.stack_address = sample->frame.stack_pointer;
	sample->frame.stack_size = MIN(stack[1 + room / sizeof(uint64_t)], room);
}

bool ring_take(struct ring *ring, struct sample *sample)
{
	static struct sample_record sample_record;
	struct perf_event_mmap_page *page = ring->page;

	while (ring_take_record(page, &sample_record.header, sizeof(sample_record))) {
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
			.in_kernel = ring_is_from_kernel(&sample_record.header),
			.follows_loss = ring->has_lost,
			.fault_pc = ring->fault_pc,
		};
		ring_take_frame(sample, sample_record.registers, sample_record.stack);
		ring->has_lost = false;
		ring->fault_pc = 0;
		return true;
	}
	return false;
}
