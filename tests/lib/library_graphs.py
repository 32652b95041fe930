"""usage: library_graphs.py LIBRARY FIRST_SEED COUNT

Makes random graphs of shared libraries, and a program that opens, calls and closes them. Each
program runs with and without LIBRARY preloaded, and must print the same: every definition prints
who it is. The files are left in the current directory. The last line is a summary in JSON.

The libraries are copies of a few builds of tests/programs/graph_node.c, in which the label and the
names of the dependencies are overwritten. Real OpenMP runtimes and a real MPICH are among the
dependencies.
"""

import difflib
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "programs/graph_node.c"
PLACEHOLDERS = [f"libplaceholder{i}.so" for i in range(3)]

VERSIONS = """OLD {};
GOMP_1.0 { GOMP_barrier; } OLD;
GOMP_4.0 { GOMP_parallel; } GOMP_1.0;
OTHER { *; };
"""
ROLES = {
    "caller": [],
    "runtime": ["-DRUNTIME"],
    "versioned": ["-DRUNTIME", "-DVERSIONED", "-Wl,--version-script=versions"],
    "mpi": ["-DMPI"],
    "stub": ["-DSTUB"],
    "tool": ["-DTOOL"],
}
STYLES = {
    "lazy": ["-Wl,-z,lazy"],
    "now": ["-DWEAK", "-Wl,-z,now,-z,relro"],
    "no-plt": ["-DWEAK", "-fno-plt", "-Wl,--hash-style=sysv"],
    "symbolic": ["-Wl,-z,lazy,-Bsymbolic-functions"],
}
# Their first dependency had versions when they were linked.
VERSIONED_CALLERS = {"wants-new": [], "wants-old": ["-DWANTS_OLD"]}
HOSTS = {
    "pie": ["-fPIE", "-pie", "-Wl,-z,lazy"],
    "weak-pie": ["-fPIE", "-pie", "-DWEAK", "-Wl,-z,now"],
    "own-stub": ["-no-pie", "-DSTUB", "-DWEAK", "-Wl,-E"],
    # The functions have their addresses in this one's PLT.
    "fixed": ["-fno-pie", "-no-pie", "-DWEAK"],
}


def compile_node(output, flags):
    subprocess.run(
        ["cc", "-O1", "-D_GNU_SOURCE", "-o", output, SOURCE, *flags, "-L.", "-Wl,--no-as-needed",
         *(f"-l:{name}" for name in PLACEHOLDERS), "-ldl"],
        check=True,
    )
    return Path(output).read_bytes()


def build_templates():
    shared = ["-shared", "-fPIC"]
    Path("versions").write_text(VERSIONS)
    for name in PLACEHOLDERS:
        subprocess.run(["cc", *shared, "-o", name, "-xc", "/dev/null"], check=True)
    templates = {}
    for role, defines in ROLES.items():
        for style, flags in STYLES.items():
            templates[role, style] = compile_node("built", shared + defines + flags)
    Path(PLACEHOLDERS[1]).write_bytes(overwrite(templates["mpi", "lazy"], "", []))
    Path(PLACEHOLDERS[0]).write_bytes(overwrite(templates["runtime", "lazy"], "", []))
    for style, flags in HOSTS.items():
        templates["host", style] = compile_node("built", ["-DHOST", *flags])
    Path(PLACEHOLDERS[0]).write_bytes(overwrite(templates["versioned", "lazy"], "", []))
    for style, flags in VERSIONED_CALLERS.items():
        templates["caller", style] = compile_node("built", shared + flags)
    return templates


def overwrite(template, label, dependencies):
    names = zip(PLACEHOLDERS, dependencies + ["libc.so.6"] * 3)
    for old, new in [("PLACEHOLDER-OF-THE-LABEL", label), *names]:
        assert old.encode() in template and len(new) <= len(old)
        template = template.replace(old.encode(), new.encode().ljust(len(old), b"\0"))
    return template


def copy_libgomp():
    """As Python's wheels do: the same library under another name."""
    path = subprocess.check_output(["gcc", "-print-file-name=libgomp.so"], text=True).strip()
    Path("libgom2.so.1").write_bytes(Path(path).read_bytes().replace(b"libgomp.so", b"libgom2.so"))


def random_call(dice):
    return dice.choice("iibbbpftttww") + dice.choice("nnnnxh")


def write_node(dice, templates, name, kind, dependencies):
    constructor = random_call(dice) if dice.random() < 0.15 else "--"
    path = Path("graph", name)
    path.write_bytes(overwrite(templates[kind], f"{name}\0{constructor}", dependencies))
    path.chmod(0o755)


def write_graph(dice, templates):
    """Returns the libraries' names. A dependency is mostly an earlier one, but cycles occur."""
    roles = ["versioned", "runtime", "mpi", "stub"]
    roles += dice.choices([*ROLES, "caller", "caller"], k=dice.randint(2, 8))
    real = ["libgomp.so.1", "libgom2.so.1"]
    real += [name for name in ("libomp.so.5", "libmpich.so.12") if dice.random() < 0.15]
    names = [f"lib{role}{i}.so" for i, role in enumerate(roles)]
    for i, (name, role) in enumerate(zip(names, roles)):
        style = dice.choice([*STYLES, *(VERSIONED_CALLERS if role == "caller" else [])])
        choices = real + (names if dice.random() < 0.1 else names[:i])
        dependencies = dice.sample(choices, dice.randint(0, min(3, len(choices))))
        if style in VERSIONED_CALLERS:
            dependencies[:1] = [dice.choice(real[:2] if style == "wants-new" else names[:1])]
        write_node(dice, templates, name, (role, style), dependencies)
    write_node(dice, templates, "host", ("host", dice.choice(list(HOSTS))),
               dice.sample(names + real, dice.choice([0, 0, 0, 1, 2])))
    return names


def random_steps(dice, names):
    steps, opened = [], []
    for _ in range(dice.randint(10, 60)):
        kind = dice.choices(["open", "close", "call"], [3, 2, 8])[0] if opened else "open"
        if kind == "open":
            mode = dice.choice([os.RTLD_LAZY, os.RTLD_LAZY, os.RTLD_NOW])
            for flag, chance in ((os.RTLD_GLOBAL, 0.3), (os.RTLD_DEEPBIND, 0.25),
                                 (os.RTLD_NODELETE, 0.05), (os.RTLD_NOLOAD, 0.05)):
                mode |= flag if dice.random() < chance else 0
            opened.append(dice.choice(names))
            steps += ["open", opened[-1], str(mode)]
        elif kind == "close":
            steps += ["close", opened.pop(dice.randrange(len(opened))), "-"]
        else:
            steps += ["call", dice.choice(opened * 3 + names), random_call(dice)]
    return steps


def run(steps, preloads, settings):
    environment = {**os.environ, **settings, "LD_PRELOAD": " ".join(preloads),
                   "LD_LIBRARY_PATH": "graph:.", "KMP_DUPLICATE_LIB_OK": "true"}
    ended = subprocess.run(["graph/host", *steps], env=environment, capture_output=True, text=True,
                           errors="replace", timeout=120, check=False)
    return [*ended.stdout.splitlines(), f"status {ended.returncode}"], ended.stderr


def try_graph(seed, templates, library, summary):
    dice = random.Random(seed)
    shutil.rmtree("dramtally-out", ignore_errors=True)
    shutil.rmtree("graph", ignore_errors=True)
    os.mkdir("graph")
    names = write_graph(dice, templates)
    steps = random_steps(dice, names)
    preloads = dice.sample(names, dice.choice([0, 0, 0, 1, 2]))
    settings = dice.choice([{}] * 7 + [{"LD_BIND_NOW": "1"}, {"DRAMTALLY_DISABLE": "1"},
                                      {"DRAMTALLY_ALL": "1"}])
    alone, _ = run(steps, preloads, settings)
    preloads.insert(dice.randint(0, len(preloads)), library)
    ours, errors = run(steps, preloads, settings)

    summary["graphs"] += 1
    summary["ran_to_the_end"] += alone[-1] == "status 0"
    summary["calls"] += sum("reached" in line for line in alone)
    summary["wrapped_mpi"] += errors.count("wrapped MPI")
    summary["wrapped_openmp"] += errors.count("wrapped GOMP")
    if ours != alone:
        summary["differ"] += 1
        print(f"seed {seed}: {settings} LD_PRELOAD='{' '.join(preloads)}' host {' '.join(steps)}")
        print(*list(difflib.unified_diff(alone, ours, lineterm="", n=2))[2:14], sep="\n")


def main():
    library, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    summary = dict.fromkeys(
        ["graphs", "differ", "ran_to_the_end", "calls", "wrapped_mpi", "wrapped_openmp"], 0)
    templates = build_templates()
    copy_libgomp()
    for seed in range(first, first + count):
        try_graph(seed, templates, library, summary)
    print(json.dumps(summary))


main()
