# Prints the table of fields in docs/reference/dump-format.md from the WIRE_LAYOUT tables of the sources.
match($0, /WIRE_LAYOUT\(struct [a-z_]+/) {
	record = substr($0, RSTART + 19, RLENGTH - 19)
	sub(/^dump_/, "", record)
	printf "%s| `%s` | ", (rows++ ? " |\n" : ""), record
	separator = ""
}

match($0, /WIRE_(VALUE|ENUM|STRUCTS?|NUMBERS)\(struct [a-z_]+, [^,)]+/) {
	field = substr($0, RSTART, RLENGTH)
	sub(/.*, /, "", field)
	if (sub(/^capabilities\[SUBJECT_/, "", field))
		field = tolower(substr(field, 1, length(field) - 1)) "_capability"
	if (sub(/\[(CACHE|SAMPLED)_/, "_", field))
		field = tolower(substr(field, 1, length(field) - 1))
	printf "%s%s%s", separator, field, (/WIRE_(STRUCTS|NUMBERS)/ ? "[]" : "")
	separator = ", "
}

END { print " |" }
