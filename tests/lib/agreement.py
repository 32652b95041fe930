"""agreement.py COMMAND...: every format of this report has the figures that its JSON has.

It also validates each JSON document against the schema that SCHEMA names.
"""

import csv
import html.parser
import io
import json
import os
import re
import subprocess
import sys

import jsonschema

ARRAYS = {"step": "steps", "node": "nodes", "socket": "sockets", "channel": "channels",
          "rank": "ranks", "thread": "threads", "region": "regions", "function": "functions",
          "call": "mpi_calls", "event": "events", "time": "timeline"}
HEADINGS = {"Read": "dram_read_bytes", "Written": "dram_write_bytes", "FLOPs": "flops",
            "Bandwidth": "dram_bytes_per_second", "Peak": "peak_dram_bytes_per_second",
            "FLOP rate": "flops_per_second", "FLOP/byte": "arithmetic_intensity",
            "IPC": "instructions_per_cycle", "CPU time": "cpu_seconds", "Useful": "useful_seconds",
            "Memory": "peak_memory_bytes", "In MPI": "mpi_seconds"}
SIZES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "m": 1e-3, "u": 1e-6, "n": 1e-9}


def report(*options):
    return subprocess.check_output([*sys.argv[1:], *options], text=True)


def check(holds, *about):
    if not holds:
        sys.exit(f"the formats disagree: {about}")


def reads_as(text, value):
    """Is the text, such as "12.3 GB/s" or "2 min 05 s", the value to as many digits as it has?"""
    if value is None:
        return text in ("-", "unavailable")
    text = text.strip("<>=*").replace(",", "")
    if parts := re.fullmatch(r"(\d+) (h|min)(?: (\d+) \w+)?", text):
        step = 60 if parts[2] == "h" else 1
        shown = (60 * int(parts[1]) + int(parts[3] or 0)) * step
        return abs(shown - value) <= (step if parts[3] else 3600) * 0.501
    digits, decimals, unit = re.fullmatch(r"(\d+(?:\.(\d+))?) ?(.*)", text).groups()
    size = 0.01 if unit == "%" else SIZES.get(unit[:1], 1)
    return abs(float(digits) * size - value) <= 0.501 * size / 10 ** len(decimals or "")


def flatten(row):
    """As the CSV has it."""
    flat = {key: value for key, value in row.items() if not isinstance(value, dict)}
    for group in "metrics", "roofs", "events":
        for name, figure in row.get(group, {}).items():
            key = name if group == "metrics" else f"{group}.{name}"
            if isinstance(figure, dict):
                flat[key], flat[f"{key}_quality"] = figure["value"], figure["quality"]
    return flat


def check_csv(view, rows):
    lines = list(csv.DictReader(io.StringIO(report("--format=csv", f"--by={view}"))))
    check(len(lines) == len(rows), view, "rows")
    for line, row in zip(lines, map(flatten, rows)):
        for key in line.keys() - {"least_coverage", "lower_bounds", "upper_bounds"}:
            value = row[key]
            if isinstance(value, str):
                expected = "'" + value if value.startswith(tuple("=+-@")) else value
                check(line[key] == expected, view, key, line[key], value)
            else:
                check(json.loads(line[key] or "null") == value, view, key, line[key], value)


def check_text_table(view, rows):
    """Numbers end where their headings do."""
    checked = 0
    for block in report(f"--by={view}").split("\n\n"):
        head, *lines = block.splitlines()
        for heading in re.finditer(r"\S+( \S+)*", head):
            if heading[0] in HEADINGS and "  " in head:
                check(len(lines) == len(rows), view, "rows")
                for line, row in zip(lines, rows):
                    text = line[:heading.end()].split("  ")[-1].strip()
                    check(reads_as(text, flatten(row)[HEADINGS[heading[0]]]), view, heading[0], text)
                    checked += 1
    check(checked, view, "no figure in the text")


class Page(html.parser.HTMLParser):
    """Each table as rows of [text, title], and the same for each tile's value."""

    def __init__(self, text):
        super().__init__()
        self.tables, self.tiles, self.name, self.cell = {}, {}, None, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.name = attributes.get("id", self.name)
        if tag == "tr":
            self.tables.setdefault(self.name, []).append([])
        elif tag in ("td", "th"):
            self.cell = ["", attributes.get("title")]
            self.tables[self.name][-1].append(self.cell)
        elif attributes.get("class", "").startswith("value"):
            self.cell = self.tiles[self.name] = ["", attributes.get("title")]

    def handle_endtag(self, tag):
        self.cell = None

    def handle_data(self, text):
        if self.cell:
            self.cell[0] += text


def check_cell(cell, value, *about):
    text, title = cell
    check(reads_as(text, value), *about, text, value)
    check(not title or float(title.split()[0]) == value, *about, title, value)


def check_page_table(view, table, rows):
    head, *lines = table
    check(len(lines) == len(rows), view, "rows in the page")
    for line, row in zip(lines, rows):
        for (heading, _), cell in zip(head, line):
            if heading in HEADINGS:
                check_cell(cell, flatten(row)[HEADINGS[heading]], view, heading)


def check_job(document, page):
    metrics = {name: figure["value"] for name, figure in document["metrics"].items()}
    check_csv("job", [{**document["job"], "metrics": document["metrics"], "roofs": document["roofs"]}])
    check(page.tiles, "no tiles")
    for name, cell in page.tiles.items():
        check_cell(cell, metrics[name], name)
    lines = report("--by=metric").split("\n\n")[1].splitlines()[1:]
    check(len(lines) == len(metrics) == len(page.tables["by-metric"]) - 1, "metrics")
    for (name, value), line, cells in zip(metrics.items(), lines, page.tables["by-metric"][1:]):
        check(reads_as(re.split("  +", line)[1], value), name, line)
        check_cell(cells[1], value, name)
    summary = report()
    for label, name in (("Bandwidth", "dram_bytes_per_second"), ("Traffic", "dram_bytes"),
                        ("FLOPs", "flops"), ("Intensity", "arithmetic_intensity")):
        shown = re.search(rf"^{label}  +(\S+(?: [^\s,:]+)?)", summary, re.M)
        check(reads_as(shown[1] if shown else "-", metrics[name]), label, "in the summary")
    series = dict(re.findall(r"^dramtally_job_(\w+)\{.*\} (\S+)$", report("--format=prometheus"), re.M))
    for name, value in metrics.items():
        check(json.loads(series.get(name, "null")) == value, name, "for Prometheus")


def main():
    with open(os.environ["SCHEMA"]) as file:
        schema = json.load(file)
    jsonschema.Draft202012Validator.check_schema(schema)
    page = Page(report("--format=html"))
    document = json.loads(report("--format=json"))
    check_job(document, page)
    for view, key in ARRAYS.items():
        if key not in document:
            document[key] = json.loads(report("--format=json", f"--by={view}"))[key]
        check_csv(view, document[key])
        if view in ("node", "socket", "rank", "thread") and document[key]:
            check_text_table(view, document[key])
            check_page_table(view, page.tables[f"by-{view}"], document[key])
    jsonschema.Draft202012Validator(schema).validate(document)


main()
