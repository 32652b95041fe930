#!/usr/bin/env bats
# The manual agrees with the tree.

load ../lib/common

@test "the page on the dump format lists the fields that the code has" {
	awk -f "$SOURCE/tests/lib/dump-fields.awk" "$SOURCE/preload/common/plan/plan.c" "$SOURCE"/preload/common/dump/*.c |
		sort >fields
	(($(wc -l <fields) >= 20))
	run -0 comm -23 fields <(sort "$SOURCE/docs/dump-format.md")
	[[ -z $output ]]
}

@test "the README leads to every page, and every link leads somewhere" {
	local page target
	for page in "$SOURCE"/docs/*.md; do
		contains "$(<"$SOURCE/README.md")" "(docs/${page##*/})"
	done
	for page in "$SOURCE"/{README,docs/*}.md; do
		while read -r target; do
			[[ -e ${page%/*}/$target ]] || fail "$page links to $target"
		done < <(grep -oP '\]\(\K(?!https?:)[^)#]+' "$page")
	done
}
