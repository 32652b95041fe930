#!/usr/bin/env bats
# The check of layers, on the sources and on copies of them that break its rules.

load ../lib/common

TABLE=docs/dev/layers.md

copy_sources() {
	mkdir -p "${TABLE%/*}"
	cp "$SOURCE/$TABLE" "$TABLE"
	cp -r "$SOURCE"/{preload,mpi,omp,post} .
	# A release is unpacked read-only by "make distcheck".
	chmod -R u+w .
}

# is_refused MESSAGE
is_refused() {
	run -1 "$SOURCE/.ci/layers" .
	contains "$output" "$1"
}

@test "the sources keep to the layers" {
	run -0 "$SOURCE/.ci/layers"
	[[ -z $output ]]
}

@test "an include of a higher layer is refused, however it is written" {
	copy_sources
	echo '#include "post/output/table.h"' >post/util/quoted.c
	echo ' #  include <preload/lib/api/source.h>' >post/util/angled.h
	echo '#include "../output/table.h"' >post/util/relative.c
	is_refused "post/util/quoted.c:1: post/util may not include post/output/table.h"
	contains "$output" "post/util/angled.h:1: post/util may not include preload/lib/api/source.h"
	contains "$output" "post/util/relative.c:1: post/util may not include ../output/table.h"
}

@test "a layer may include what lies below it, and not what lies beside it" {
	copy_sources
	printf '#include "%s"\n' post/util/map.h post/dumps/find.h >post/output/added.c
	is_refused "post/output/added.c:2:"
	lacks "$output" "post/output/added.c:1:"
}

@test "a cycle in the table is refused" {
	copy_sources
	# shellcheck disable=SC2016 # the backquotes are Markdown
	sed -i '/^| `post\/util` /s/ |$/, `post\/output` |/' "$TABLE"
	is_refused "post/util is in a cycle"
	contains "$output" "post/model is in a cycle"
	lacks "$output" "post/dumps is in a cycle"
}

@test "a directory without a row is refused, and so is a row without a directory" {
	copy_sources
	mv post/accounting post/billing
	is_refused "post/billing has sources, and no row"
	contains "$output" "post/accounting has a row, and no sources"
}

@test "a row that names an unknown directory is refused" {
	copy_sources
	# shellcheck disable=SC2016 # the backquotes are Markdown
	sed -i '/^| `post\/cli` /s/ |$/, `post\/utl` |/' "$TABLE"
	is_refused "post/cli may include post/utl, which has no row"
}
