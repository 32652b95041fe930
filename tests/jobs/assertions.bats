#!/usr/bin/env bats
# The tests' own tools fail when they should: the assertions, and tests/run.
# shellcheck disable=SC2016 # the test that is written here expands its own

load ../lib/common

setup() {
	enter_scratch
	echo '{"one": 1, "none": [], "some": [1, 2], "holed": [1, null], "warnings": [{"code": "late"}],
		"figure": {"value": null, "quality": "unavailable"}}' >given.json
}

@test "what is true holds" {
	holds given.json '.one < 2 and .one <= 1 and .one > 0 and .one >= 1 and .one + 1 == 2
		and (.one | below(2) and above(0) and between(1; 1) and near(1.05; 0.1) and within(1.5; 0.5))
		and every(.some[]; . > 0) and (.some | all(. > 0) and add == 3 and length == 2)
		and .figure.value == null and (.figure | unavailable) and warns("la.*") and (warns("la") | not)'
}

@test "nothing holds of a missing figure or an empty list, nor does what is false" {
	local filter
	while read -r filter; do
		run -1 holds given.json "$filter" || fail "it holds that $filter"
	done <<-'END'
		.missing < 5
		.missing <= 5
		5 > .missing
		5 >= .missing
		.missing == .absent
		.missing + 1 == 1
		.holed | add == 1
		.missing | length == 0
		.missing | not
		.missing | below(5)
		.missing | near(0; 1)
		.missing | within(0; 1)
		.missing | unavailable
		.figure | counted
		.one | above(null)
		.one | between(null; 2)
		all(.none[]; false)
		.none | all(false)
		.none | all
		every(.none[]; false)
		every(.some[]; select(. > 1) | true)
		.some[] | select(. > 2) | true
		.some[] | . > 1
		.one
		.one < 1
		.one > 1
		.one | near(2; 0.1)
		.one | between(2; 3)
		every(.some[]; . > 1)
	END
	: >empty.json
	run -1 holds empty.json true
	run -1 holds missing.json true
}

@test "no text contains nothing, an empty text lacks nothing, and a failure is not silence" {
	run -1 contains text ""
	run -1 lacks "" part
	run -1 is_silent false
	run -1 is_silent echo word
	run -1 is_silent sh -c 'echo word >&2'
	is_silent true
}

@test "tests/run runs a test once, and fails with it" {
	printf '@%s "passes the second time" { echo >>%q; [[ $(wc -l <%q) == 2 ]]; }\n' \
		test "$PWD/tries" "$PWD/tries" >flaky.bats
	run -1 env -i PATH="${PATH//"$BATS_LIBEXEC":/}" "$SOURCE/tests/run" --build "$BUILD" flaky.bats
	[[ ${lines[-1]} == "0 passed, 1 failed" && $(wc -l <tries) == 1 ]]
}
