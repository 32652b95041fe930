# What a filter given to "holds" may use. None of it is true of a missing figure or an empty list.

# The tolerance is relative to the expected value for "near", and absolute for "within".
def near($x; $tolerance): type == "number" and ((. - $x) | fabs) <= ($x | fabs) * $tolerance;
def within($x; $tolerance): type == "number" and ((. - $x) | fabs) <= $tolerance;

def below($x): type == "number" and ($x | type) == "number" and . < $x;
def above($x): type == "number" and ($x | type) == "number" and . > $x;
def between($low; $high): all(., $low, $high; type == "number") and . >= $low and . <= $high;

def every(items; condition): [items | [condition] == [true]] | . != [] and all;
def every(condition): every(.[]; condition);

# Of a figure.
def unavailable: .quality == "unavailable" and has("value") and .value == null;
def counted: (.quality | IN("measured", "scaled", "estimated")) and (.value | above(0));

# Of a report.
def warns($pattern): any(.warnings[]; .code | test("^(\($pattern))$"));

# jq's own operators let a missing figure through: null < 5, null == null, null + 1 == 1,
# null has a length of 0, and all() of nothing is true. The rest of this file turns each into an
# error, or false. jq compiles "a < b" to the call "_less(a; b)", and so on, which can be redefined.
# tests/jobs/assertions.bats fails if a release of jq stops doing so.

def refuse($what): error("\($what): a figure is missing");
def present($use): if type == "null" then refuse("null in \($use)") else . end;
def operands(a; b; $operator): (b | present($operator)) as $b | [(a | present($operator)), $b];
def is_constant_null(f): [try (0 | f) catch 0] == [null];

def strict_less(a; b): operands(a; b; "<") | .[0] < .[1];
def strict_lesseq(a; b): operands(a; b; "<=") | .[0] <= .[1];
def strict_plus(a; b): operands(a; b; "+") | .[0] + .[1];
def strict_equal(a; b): b as $b | a as $a
	| if [$a, $b] == [null, null] and (is_constant_null(b) | not) then refuse("null == null")
	else $a == $b end;
def strict_add: map(present("add")) | add;
def strict_length: present("length") | length;
def strict_not: present("not") | not;

def _less(a; b): strict_less(a; b);
def _lesseq(a; b): strict_lesseq(a; b);
def _greater(a; b): strict_less(b; a);
def _greatereq(a; b): strict_lesseq(b; a);
def _plus(a; b): strict_plus(a; b);
def _equal(a; b): strict_equal(a; b);
def add: strict_add;
def length: strict_length;
def not: strict_not;
def all(items; condition): every(items; condition);
def all(condition): every(condition);
def all: every(.);
