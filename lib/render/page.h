/*
 * page.h: what the HTML pages are made of. A page is one file: its style, its script, and a JSON
 * object for the script to show, which page/data.d.ts describes. Everything here appends JSON.
 */
#pragma once

#include "analysis/table.h"
#include "render/stacks.h"

struct sketch;

/* The run's command, or else its name. */
const char *page_title(const struct run *run);

/* The object is open between these two, and has a first member. */
void page_begin(struct strbuf *out, const char *title);
void page_end(struct strbuf *out);

/* A further member's comma and name. Its value must follow. */
void page_member(struct strbuf *out, const char *name);
/* The comma before an array's item, unless it is the first. */
void page_item(struct strbuf *out);
void page_strings(struct strbuf *out, const char *const *strings, size_t count);
/* Bytes in base 64, without quotes. */
void page_base64(struct strbuf *out, const void *bytes, size_t length);

/* The members of a Frame, without braces. */
void page_frame(struct strbuf *out, const struct function *frame);
/* A Table. One that is too large keeps its first rows, and says so. */
void page_table(struct strbuf *out, const char *name, const struct table *table);
/* The member "flame", unless there are no stacks. It may prune them. */
void page_flame(struct strbuf *out, struct stacks *stacks, const struct run *run);
/* The member "timeline". */
void page_timeline(struct strbuf *out, struct sketch *sketch);
