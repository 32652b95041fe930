#!/usr/bin/env bats
# The HTML report, as headless Chromium draws it. observe.js says what is read off the page.
# shellcheck disable=SC2016 # the variables are jq's

load ../lib/common
load ../lib/reports

setup() {
	need chromium python3
	enter_scratch
}

# look FILE [OPTION...]: writes seen.json. Every page loads without an error or a request.
look() {
	timeout 120 "$BATS_TEST_DIRNAME/render.py" "$@" >seen.json
	holds seen.json '.errors == [] and .requests == [] and (.elements | index("script") == null)'
}

# Adds the JSON report of the job to seen.json, as .report.
add_report() {
	report "$@" --format json | jq -s '.[0] + {report: .[1]}' seen.json - >both.json
	mv both.json seen.json
}

at_place='def at($row): $row.metrics as $m
	| (.intensity | near($m.arithmetic_intensity.value; 0.01)) and (.rate | near($m.flops_per_second.value; 0.01));'

@test "at 800 nodes the page is small, and every point is where the JSON puts it" {
	report large "${ROOFS[@]}" -o page.html
	(($(stat -c %s page.html) < 2000000))
	look page.html
	add_report large "${ROOFS[@]}"
	holds seen.json "$at_place"' .report as $report | INDEX(.roofline.points[]; .name) as $points
		| ($points | length == 801) and ($points.solver | at($report))
		and every($report.nodes[]; . as $node | $points[.host] | at($node))'
	holds seen.json '.roofline.roofs[0] | (.intensity | near(1000 / 220; 0.02)) and (.rate | near(800e12; 0.03))'
	holds seen.json '.sections == ["roofline", "timeline", "heat-map", "time", "regions", "placement", "tables", "quality"]'
	holds seen.json '.heat_rows == 40 and .bars == 32 and (.text | contains("node003 socket 1"))'
	holds seen.json '.background == "rgb(244, 245, 247)" and (.overflows | not)'
}

@test "one rank fits a phone in the dark, with its curves at their rates" {
	report single "${ROOFS[@]}" -o page.html
	look page.html --width 360 --scheme dark
	holds seen.json '.background == "rgb(18, 22, 28)" and (.overflows | not)'
	holds seen.json '.curves["DRAM bandwidth"] | (.[0] | near(70e9; 0.02)) and (.[1] | near(30e9; 0.03))'
	holds seen.json '.curves["FLOP rate"][0] | near(560e9 / 60; 0.02)'
	holds seen.json '.roofline.points[0] | (.intensity | near(560 / 5150; 0.02)) and (.rate | near(560e9 / 60; 0.02))'
}

@test "hostile names are shown as text" {
	report hostile -o page.html
	look page.html --width 360
	holds seen.json "(.text | contains(\"$HOSTILE\")) and (.elements | index(\"img\") == null)"
	holds seen.json '.overflows | not'
}

@test "a killed job says so, and prints dark on white" {
	report killed -o page.html
	look page.html --media print --scheme dark
	holds seen.json '.text | contains("incomplete") and contains("6 of 8 ranks") and contains("covers 75%")'
	holds seen.json '.background == "rgba(0, 0, 0, 0)"'
}

@test "a job without counters has reasons and fixes, and no empty charts" {
	report blind -o page.html
	look page.html
	holds seen.json '.tiles.dram_bytes_per_second == "unavailable" and has("roofline") and .roofline == null and .heat_rows == 0'
	holds seen.json '.text | contains("no_pmu") and contains("dramtally simulate ./app")'
}

@test "a simulated run has an intensity, and no invented rate or timeline" {
	report simulated "${ROOFS[@]}" -o page.html
	look page.html
	holds seen.json '.roofline.points == [] and .curves == {} and .bars == 0'
	holds seen.json '[.roofline.guides[] | .intensity | near(0.25; 0.01)] == [true, true]'
}

@test "the SVG file is the roofline alone, with functions and regions as points" {
	make_up profiled-simulated
	report profiled --with "$JOBS/profiled-simulated" "${ROOFS[@]}" -o roofline.svg
	look roofline.svg
	add_report profiled --with "$JOBS/profiled-simulated"
	holds seen.json '.elements[0] == "svg" and (.roofline.points | length == 6)'
	holds seen.json "$at_place"' INDEX(.roofline.points[]; .name) as $points
		| every(.report | .functions[], .regions[], {name: "solver", metrics}; . as $row | $points[.name] | at($row))'
}

@test "the plots of a scaling study have each run at its place, on a phone too" {
	make_study memory 1 16 64 4096
	dramtally scale memory --roof-bandwidth 160 -o page.html
	for width in 1200 360; do
		look page.html --width $width
		holds seen.json '(.overflows | not) and (.text | contains("Ask for 16 ranks"))'
		holds seen.json '[.sizes["Speed-up"], [[1, 1], [16, 16], [64, 16], [4096, 1024]]] | transpose
			| every(.[]; .[1] as [$cores, $speedup] | .[0] | (.cores | near($cores; 0.05)) and (.value | near($speedup; 0.05)))'
		holds seen.json '[[.sizes.Efficiencies[] | select(.series == "Efficiency").value], [100, 100, 25, 25]] | transpose
			| every(.[]; .[1] as $percent | .[0] | within($percent; 1))'
		holds seen.json '[[.sizes["Bandwidth of a node"][] | select(.series == "Bandwidth").value], [10, 160, 160, 160]] | transpose
			| every(.[]; .[1] as $rate | .[0] / 1e9 | within($rate; 2))'
	done
}

@test "the SVG file of a study has a line for each number of threads" {
	make_study imbalance "1 1" "8 1" "64 1" "1 8" "8 8"
	dramtally scale imbalance -o speedup.svg
	look speedup.svg
	holds seen.json '.sizes["Speed-up"] | (map(.series) | unique | length == 2)
		and ([.[] | select(.series | startswith("8 threads")).value] | (.[0] | near(8; 0.03)) and (.[1] | near(64 / 1.5; 0.03)))'
}
