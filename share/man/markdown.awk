# Turns a format's specification into a manual page: awk -v name=NAME -v release=R -f markdown.awk FILE
# It knows headings, paragraphs, lists, fenced blocks, tables, `code`, **bold** and links.
function literal(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	return "\\&" text
}

function styled(text) {
	gsub(/\]\([^)]*\)/, "]", text)
	text = literal(text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	while (sub(/\*\*/, "\\fI", text))
		sub(/\*\*/, "\\fR", text)
	return text "\\fR"
}

/^```/ { print((fenced = !fenced) ? ".PP\n.RS 4\n.nf" : ".fi\n.RE"); next }
fenced { print literal($0); next }
/^# / {
	printf ".TH %s 5 \"\" \"hpcprof %s\" \"hpcprof manual\"\n.nh\n.ad l\n", name, release
	printf ".SH NAME\n%s \\- %s\n.SH DESCRIPTION\n", name, styled(substr($0, 3))
	next
}
/^## / { print ".SH " styled(toupper(substr($0, 4))); next }
/^###+ / { sub(/^#+ /, ""); print ".SS " styled($0); next }
/^\|/ {
	gsub(/\\\|/, "\001")
	count = split($0, cells, / *\| */)
	if (++table_rows == 1) {
		for (i = 2; i < count; i++)
			headings[i] = cells[i]
	} else if (table_rows > 2) {
		print ".TP"
		for (i = 2; i < count; i++) {
			gsub(/\001/, "|", cells[i])
			if (i == 2 || cells[i] != "")
				print styled((i > 2 && count > 4 ? headings[i] ": " : "") cells[i]) (i > 2 ? "\n.br" : "")
		}
	}
	next
}
/^- / { print ".IP \\(bu 2\n" styled(substr($0, 3)); next }
/^$/ { table_rows = 0; paragraph = 1; next }
{
	sub(/^ +/, "")
	print((paragraph ? ".PP\n" : "") styled($0))
	paragraph = 0
}
