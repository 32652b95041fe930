#!/usr/bin/env bats
# The command line itself: help, slips, manual pages and completion.

load ../lib/common

commands_of() {
	dramtally "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p'
}

# One on each line, such as "acct ingest".
all_commands() {
	local command
	for command in $(commands_of); do
		echo "$command"
		commands_of "$command" | sed "s/^/$command /"
	done
}

# What bash would offer after these words, of which the last is being typed.
offers() {
	# shellcheck source=post/cli/completion.bash
	source "$SOURCE/post/cli/completion.bash"
	COMP_WORDS=(dramtally "$@")
	COMP_CWORD=$#
	_dramtally dramtally
	echo "${COMPREPLY[*]}"
}

@test "the version is the release's" {
	run -0 dramtally --version
	grep -qxF "#define PACKAGE_STRING \"$output\"" "$BUILD/config.h"
}

@test "every command has help that fits the screen, with an example" {
	[[ $(commands_of | xargs) == "acct calibrate check compare events report run scale simulate top" ]]
	contains "$(all_commands)" "acct ingest"
	while read -ra words; do
		run -0 dramtally "${words[@]}" --help
		[[ $output == "Usage: dramtally ${words[*]} "*Examples:*"dramtally ${words[*]}"* ]]
		[[ $(dramtally help "${words[@]}") == "$output" ]]
		(($(wc -L <<<"$output") <= 80)) || fail "too wide: ${words[*]}"
	done < <(all_commands)
	run -2 dramtally
	contains "$output" Commands:
}

@test "a slip gets the nearest command, flag or value" {
	run -2 dramtally reprot
	contains "$output" "did you mean 'dramtally report'?"
	run -2 dramtally report --fromat=json
	contains "$output" "did you mean '--format'?"
	run -2 dramtally report -format json
	contains "$output" "did you mean '--format'?"
	run -2 dramtally report --format jsno
	contains "$output" "did you mean 'json'?"
	run -2 dramtally ./a.out
	contains "$output" "dramtally run ./a.out"
	run -2 dramtally $'\e[2Jzzz'
	lacks "$output" $'\e'
	contains "$output" "dramtally --help"
}

@test "missing and surplus words are bad usage" {
	run -2 dramtally report --format
	contains "$output" "needs a value"
	run -2 dramtally run --all=no true
	contains "$output" "takes no value"
	run -2 dramtally compare one
	contains "$output" "too few"
	run -2 dramtally calibrate now
	contains "$output" "unexpected 'now'"
}

@test "output that is lost is a failure" {
	run -1 sh -c 'dramtally --version >/dev/full'
	contains "$output" "No space left"
	run -1 sh -c 'dramtally report --help >&-'
}

@test "every option is in its manual page, and is completed" {
	local count=0
	need groff
	while read -ra words; do
		groff -man -ww -Tascii -P-cbu "$BUILD/share/man/man1/dramtally-${words[0]}.1" >page 2>warnings
		[[ ! -s warnings ]] || fail "$(<warnings)"
		offered=" $(offers "${words[@]}" --) "
		for option in $(dramtally "${words[@]}" --help | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'); do
			grep -qe "$option" page || fail "${words[*]} $option is not in the manual"
			contains "$offered" " $option "
			count=$((count + 1))
		done
	done < <(all_commands)
	((count >= 50))
	grep -q DRAMTALLY_EVENTS "$BUILD/share/man/man1/dramtally.1"
}

@test "commands, values and the profiled command are completed" {
	[[ $(offers c) == "calibrate check compare" ]]
	[[ $(offers report --format j) == json ]]
	[[ $(offers report -o x --format = h) == html ]]
	[[ $(offers calibrate --format =) == "text json" ]]
	[[ $(offers run -o out --fun) == --functions ]]
	contains "$(offers run -o out printen)" printenv
	[[ -z $(offers run ./app --fun) ]]
}

@test "every flag that the docs give to a command exists" {
	local command flag manual count=0
	find_pages
	for command in $(commands_of); do
		manual=$(sed 's/\\f.//g; s/\\//g' "$BUILD/share/man/man1/dramtally-$command.1")
		while read -r flag; do
			grep -qE -e "$flag( |$)" <<<"$manual" || fail "the docs show '$command $flag'"
			count=$((count + 1))
		done < <(grep -ohE "(dramtally |\`)$command( [a-z]+)?( -[-a-zA-Z]+([ =][^- \`|][^ \`]*)?)+" \
			"${PAGES[@]}" | grep -oE ' --[a-z-]+' | sort -u)
	done
	((count >= 10))
}
