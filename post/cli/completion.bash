# SPDX-License-Identifier: BSD-3-Clause
# Bash completion for dramtally. The command itself knows what can follow, from its option tables.

_dramtally() {
	local current=${COMP_WORDS[COMP_CWORD]} kind place answer
	mapfile -t answer < <("${1/#\~/$HOME}" complete-words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	read -r kind place <<<"${answer[0]-}"
	[[ $current == = ]] && current=

	COMPREPLY=()
	case $kind in
	words)
		mapfile -t COMPREPLY < <(compgen -W "${answer[*]:1}" -- "$current")
		;;
	files)
		compopt -o default 2>/dev/null
		;;
	folders)
		compopt -o dirnames 2>/dev/null
		;;
	command)
		if declare -F _command_offset >/dev/null; then
			_command_offset "$place"
		else
			compopt -o default 2>/dev/null
			((place < COMP_CWORD)) || [[ $current == */* ]] ||
				mapfile -t COMPREPLY < <(compgen -c -- "$current")
		fi
		;;
	esac
	return 0
}

complete -F _dramtally dramtally
