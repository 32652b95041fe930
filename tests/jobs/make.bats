#!/usr/bin/env bats
# The targets of make that need no build of their own. tests/packaging has the others.

load ../lib/common

@test "make install has every page, also where messages and the first release name it; uninstall has none" {
	local page installed=$PWD/prefix/share/doc/dramtally
	find_pages
	make -C "$BUILD" install PREFIX="$PWD/prefix" >/dev/null
	for page in "${PAGES[@]}" "$SOURCE"/docs/{report.png,example/*}; do
		cmp "$page" "$installed/${page#"$SOURCE"/}"
	done
	grep -rhoaE 'docs/[a-z/-]+\.md' prefix/{bin,libexec} | sort -u >named
	[[ -s named ]]
	while read -r page; do
		[[ -f $installed/$page ]] || fail "a message names $page"
	done <named
	(($(find -L "$installed/docs" -maxdepth 1 -type f -name '[a-z]*.md' | wc -l) == 23))
	make -C "$BUILD" uninstall PREFIX="$PWD/prefix" >/dev/null
	is_silent find prefix ! -type d
}

@test "make compile_commands.json gives commands that work" {
	local command
	make -C "$BUILD" compile_commands.json >/dev/null
	holds "$BUILD/compile_commands.json" 'length > 200
		and any(.[]; .file | test("/mpi/")) and any(.[]; .file | test("/tests/"))'
	command=$(jq -r 'first(.[] | select(.file | endswith("post/main.c")))
		| "cd \(.directory | @sh) && \(.arguments | @sh) -fsyntax-only"' "$BUILD/compile_commands.json")
	contains "$command" config.h
	sh -c "$command"
}
