# SPDX-License-Identifier: BSD-3-Clause
"""random_code.py SEED COUNT [avx2] [avx512]: prints COUNT random functions, for random_code.c.

Every register but rsp and r15 holds random values, and the flags are live nearly everywhere. The
code adds its own FLOPs to r15, so that it knows what a profiler should count.
"""
import random
import sys

DATA = 0x10000000
WIDE = "rax rcx rdx rbx rbp rsi rdi r8 r9 r10 r11 r12 r13 r14".split()
# Those that the translator borrows come up most often.
POOL = WIDE + ["r11"] * 4 + ["rcx", "rax", "rsi"] * 2
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
MASKS = {1: 0x5A5B, 2: 0x00F1, 3: 0}
features = sys.argv[3:]
labels = iter(range(1 << 30))
pick = random.choice


def label():
    return f".L{next(labels)}"


def low(reg, size):
    if reg[1].isdigit():
        return reg + {4: "d", 2: "w", 1: "b"}[size]
    return {4: "e" + reg[1:], 2: reg[1:], 1: reg[1:].rstrip("x") + "l"}[size]


def flops(count):
    return f"lea {count}(%r15), %r15"


def memory():
    """The instructions that make an operand valid, and the operand."""
    base, index = random.sample(WIDE, 2) if random.random() < 0.6 else random.sample(["r11", "r12"], 2)
    start = f"mov ${DATA + 4096 + random.randrange(1 << 16)}, %{base}"
    offset = random.randrange(-300, 300)
    return pick([
        ([start], f"{offset}(%{base})"),
        ([start, f"movzbl %{low(index, 1)}, %{low(index, 4)}"], f"{offset}(%{base}, %{index}, {pick([1, 2, 4, 8])})"),
        ([], f"statics + {random.randrange(4000)}(%rip)"),
    ])


def integers():
    a, b = pick(POOL), pick(POOL)
    return [pick([
        f"{pick(['add', 'sub', 'adc', 'sbb', 'xor', 'and', 'or', 'cmp', 'test', 'imul', 'xchg', 'mov'])} %{a}, %{b}",
        f"{pick(['inc', 'dec', 'neg', 'not', 'bswap', 'mul'])} %{a}",
        f"{pick(['shl', 'sar', 'rol', 'rcr'])} {pick(['%cl', '$0', '$1', '$7', '$32'])}, %{pick([a, low(a, 4)])}",
        f"add %{low(a, 1)}, %{low(b, 1)}",
        f"cmov{pick(CONDITIONS)} %{a}, %{b}",
        f"set{pick(CONDITIONS)} %{low(a, 1)}",
        f"bt %{a}, %{b}",
        pick(["stc", "cmc", "lahf", "sahf", "cqo"]),
    ])]


def access():
    setup, operand = memory()
    reg = pick(POOL)
    high = "(%rip)" in operand
    return setup + [pick([
        f"{pick(['mov', 'add', 'adc', 'cmp', 'xor'])} {operand}, %{reg}",
        f"{pick(['mov', 'sbb', 'xchg', 'xadd', 'cmpxchg'])} %{reg}, {operand}",
        f"movl ${random.randrange(1 << 30)}, {operand}",
        f"mov %{pick(['ah', 'bh']) if high else 'al'}, {operand}",
        f"movups {operand}, %xmm{random.randrange(16)}",
        f"pushq {operand}; popq {operand}",
    ])]


def scalar_arithmetic():
    setup, operand = memory()
    name = pick(["add", "mul", "sub"])
    return setup + [f"{name}sd {operand}, %xmm{random.randrange(16)}", flops(1)]


def stack():
    reg, offset = pick(POOL), random.randrange(-128, -64, 8)
    return pick([
        [f"push %{reg}", *integers(), f"pop %{pick(POOL)}"],
        [f"mov %{reg}, {offset}(%rsp)", *access(), f"mov {offset}(%rsp), %{pick(POOL)}"],
        ["pushf", f"pop %{reg}"],
    ])


def string():
    return [f"mov ${DATA + random.randrange(4096)}, %esi", f"mov ${DATA + 8192}, %edi",
            f"mov ${pick([0, 1, 300])}, %ecx", pick(["rep movsb", "rep stosq", "repe cmpsb", "lodsb"])]


def avx2():
    setup, operand = memory()
    a, b, c = (f"%ymm{n}" for n in random.sample(range(16), 3))
    base = pick(POOL)
    return pick([
        setup + [f"vfmadd231pd {operand}, {a}, {b}", flops(8)],
        setup + [f"vaddps {operand}, {a}, {b}", flops(8)],
        setup + [f"vmaskmovps {a}, {b}, {operand}"],
        [f"vpsrld $20, {a}, {a}", f"mov ${DATA}, %{base}", f"vgatherdps {b}, 8(%{base}, {a}, 4), {c}"],
    ])


def avx512():
    setup, operand = memory()
    a, b = (f"%zmm{n}" for n in random.sample(range(32), 2))
    base, mask = pick(POOL), pick(list(MASKS))
    scattered = [f"vpsrlq $52, {a}, {a}", f"mov ${DATA}, %{base}", f"kmovw %k{mask}, %k4"]
    return pick([
        setup + [f"vfmadd231pd {operand}, {a}, {b}{{%k{mask}}}", flops(2 * bin(MASKS[mask] & 0xFF).count("1"))],
        setup + [f"vmulps {operand}{{1to16}}, {a}, {b}{{%k{mask}}}{{z}}", flops(bin(MASKS[mask]).count("1"))],
        setup + [f"{pick(['vmovups', 'vcompresspd'])} {a}, {operand}{{%k{mask}}}"],
        scattered + [f"vgatherqpd (%{base}, {a}, 8), {b}{{%k4}}"],
        scattered + [f"vscatterqpd {b}, 16(%{base}, {a}, 2){{%k4}}"],
    ])


def straight(count):
    kinds = [integers] * 4 + [access] * 3 + [scalar_arithmetic, stack, string]
    kinds += [avx2] * ("avx2" in features) + [avx512] * 2 * ("avx512" in features)
    return [line for _ in range(count) for line in pick(kinds)()]


def branch(depth):
    end = label()
    return [f"j{pick(CONDITIONS)} {end}", *sequence(depth - 1), f"{end}:"]


def short_branch(depth):
    end = label()
    return [f"{pick(['jrcxz', 'jecxz', 'loop', 'loope'])} {end}", *integers(), f"{end}:"]


def loop(depth):
    head = label()
    body = straight(random.randrange(1, 4)) if random.random() < 0.7 else sequence(depth - 1)
    return [f"pushq ${random.randrange(1, 9)}", f"{head}:", *body, "decq (%rsp)", f"jnz {head}", "lea 8(%rsp), %rsp"]


def indirect_jump(depth):
    target, reg = label(), pick(POOL)
    return [f"lea {target}(%rip), %{reg}", f"jmp *%{reg}", "ud2", f"{target}:", f"mov $1, %{reg}"]


def call(depth):
    """The flags go into a direct call, and come out of any. The callee reads its return address."""
    callee, end, reg = label(), label(), pick(POOL)
    way_in = pick([[f"call {callee}"], [f"lea {callee}(%rip), %{reg}", f"call *%{reg}"]])
    first = [f"xor %{reg}, %{reg}"] if len(way_in) > 1 else []
    reads = [f"mov (%rsp), %{reg}", f"movzbl %{low(reg, 1)}, %{low(reg, 4)}"]
    return [*way_in, f"jmp {end}", f"{callee}:", *first, *sequence(depth - 1), *reads, "ret", f"{end}:"]


def over_prefix(depth):
    inside = label()
    return [f"j{pick(CONDITIONS)} {inside}", "lock", f"{inside}:", "incl statics(%rip)"]


def system_call(depth):
    return ["mov $102, %eax", "syscall", "movzbl %cl, %ecx", "movzbl %r11b, %r11d"]


def sequence(depth):
    kinds = [branch, branch, short_branch, loop, loop, indirect_jump, call, call, over_prefix]
    lines = straight(random.randrange(1, 5))
    for _ in range(random.randrange(4) if depth else 0):
        lines += (system_call if random.random() < 0.02 else pick(kinds))(depth) + straight(random.randrange(3))
    return lines


def vector_moves(form):
    if "avx512" in features:
        return [form.format(move="vmovups", reg=f"%zmm{n}", at=64 * n) for n in range(32)]
    move, name = ("vmovups", "ymm") if "avx2" in features else ("movups", "xmm")
    return [form.format(move=move, reg=f"%{name}{n}", at=64 * n) for n in range(16)]


def function(name):
    """Loads every register from "state", and stores them there again."""
    saved = "rbx rbp r12 r13 r14 r15".split()
    masks = [f"mov ${bits}, %eax; kmovw %eax, %k{k}" for k, bits in MASKS.items() if "avx512" in features]
    registers = list(enumerate(WIDE + ["r15"]))
    return [f"{name}:", *(f"push %{reg}" for reg in saved), *masks,
            *vector_moves("{move} state + 128 + {at}(%rip), {reg}"),
            *(f"mov state + {8 * i}(%rip), %{reg}" for i, reg in registers), "cmp %rax, %rbx",
            *sequence(3),
            *(f"mov %{reg}, state + {8 * i}(%rip)" for i, reg in registers), "pushf; popq state + 120(%rip)",
            *vector_moves("{move} {reg}, state + 128 + {at}(%rip)"),
            *(f"pop %{reg}" for reg in reversed(saved)), "ret"]


random.seed(int(sys.argv[1]))
names = [f"function{i}" for i in range(int(sys.argv[2]))]
print(".text", *(line for name in names for line in function(name)), sep="\n")
print(".data", ".globl functions", "functions:", *(f".quad {name}" for name in names), ".quad 0", sep="\n")
print('.section .note.GNU-stack, "", @progbits')
