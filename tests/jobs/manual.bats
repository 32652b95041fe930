#!/usr/bin/env bats
# The manual agrees with the tree.

load ../lib/common

@test "the page on the dump format lists the fields that the code has" {
	awk -f "$SOURCE/tests/lib/dump-fields.awk" "$SOURCE/preload/common/plan/plan.c" "$SOURCE"/preload/common/dump/*.c |
		sort >fields
	(($(wc -l <fields) >= 20))
	run -0 comm -23 fields <(sort "$SOURCE/docs/reference/dump-format.md")
	[[ -z $output ]]
}

# The anchors that a page's headings make.
anchors_of() {
	awk '/^```/ { fence = !fence } !fence && sub(/^#+ /, "") {
		$0 = tolower($0); gsub(/[^a-z0-9_ -]/, ""); gsub(/ /, "-"); print }' "$1"
}

@test "the README leads to every page" {
	local page
	find_pages
	for page in "${PAGES[@]:1}"; do
		contains "$(<"$SOURCE/README.md")" "(${page#"$SOURCE"/})"
	done
}

@test "every link leads to a file, and to a heading if it names one" {
	local page link file count=0
	find_pages
	for page in "${PAGES[@]}" "$SOURCE/tests/guest/README.md"; do
		while read -r link; do
			file=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || file=$page
			[[ -e $file ]] || fail "$page links to $link"
			[[ $link != *'#'* ]] || grep -qxFe "${link#*#}" <(anchors_of "$file") ||
				fail "$page links to $link, which has no such heading"
			count=$((count + 1))
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
	done
	((count >= 80))
}

@test "every path in the sources that a page names exists, and so does every page that a source names" {
	local page path count=0
	find_pages
	cd "$SOURCE"
	for page in "${PAGES[@]}" tests/guest/README.md; do
		while read -r path; do
			compgen -G "${path//NAME/*}" >/dev/null || fail "$page names $path"
			count=$((count + 1))
		done < <(grep -oP '(?<=^|[` ])(preload|post|mpi|omp|tests)/[\w./*-]*[\w/*]' "$page")
	done
	while read -r path; do
		[[ -e $path ]] || fail "a source names $path"
		count=$((count + 1))
	done < <(grep -rhoIP 'docs/\w+/[\w-]+\.md' mpi omp post preload tests | sort -u)
	((count >= 100))
}
