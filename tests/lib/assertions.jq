# What a filter given to "holds" may use. None of these is true of a missing figure or an empty list.

# The tolerance is relative to the expected value for "near", and absolute for "within".
def near($x; $tolerance): type == "number" and ((. - $x) | fabs) <= ($x | fabs) * $tolerance;
def within($x; $tolerance): type == "number" and ((. - $x) | fabs) <= $tolerance;

def below($x): type == "number" and ($x | type) == "number" and . < $x;
def above($x): type == "number" and ($x | type) == "number" and . > $x;
def between($low; $high): all(., $low, $high; type == "number") and . >= $low and . <= $high;

def every(items; condition): [items | [condition] == [true]] | . != [] and all;
def every(condition): every(.[]; condition);
