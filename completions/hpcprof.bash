# bash completion for hpcprof. The program itself lists the candidates.
_hpcprof() {
	local -a words replies
	local line=${COMP_LINE:0:COMP_POINT} typed reply

	# Bash splits words at = and :, so split the line again at spaces.
	read -ra words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=("")
	typed=${words[-1]}
	mapfile -t replies < <(hpcprof complete -- "${words[@]:1}" 2>/dev/null)
	COMPREPLY=()
	for reply in "${replies[@]}"; do
		case $reply in
		:none) ;;
		:files) compopt -o default ;;
		":command "*)
			if [ "${reply#* }" -eq $((${#words[@]} - 1)) ] && [[ $typed != */* ]]; then
				mapfile -t COMPREPLY < <(compgen -c -- "$typed")
			fi
			compopt -o default
			;;
		*)
			reply=${reply%%$'\t'*}
			printf -v reply %q "${reply#"${typed%"${typed##*[=:]}"}"}"
			COMPREPLY+=("$reply")
			;;
		esac
	done
}
complete -F _hpcprof hpcprof
