/* escape.h: users' text, written so that it stays text wherever it lands. */
#pragma once

#include "base/strbuf.h"

/* A field of hpcprof's files and of tsv: \\, \t, \n, \r, and \xHH for other controls and bad UTF-8.
 */
void escape_field(struct strbuf *out, const char *text);
/* Undoes escape_field in place. Returns the new length, or -1 for a bad escape. */
long unescape_field(char *text, size_t length);

/* For a terminal: as escape_field, but a backslash stays single. */
void escape_terminal(struct strbuf *out, const char *text);
/* A quoted JSON string that is also safe inside <script>. */
void escape_json(struct strbuf *out, const char *text);
/* Text or a quoted attribute's value in HTML and XML. */
void escape_markup(struct strbuf *out, const char *text);
/* One word for a POSIX shell, quoted if need be. */
void escape_shell(struct strbuf *out, const char *text);
