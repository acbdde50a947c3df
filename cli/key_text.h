/* Keys as they are typed: a CSV record each, with a field for each column of the primary key. */
#pragma once

#include "support.h"

/* Fills a literal for each column of the ROW `type`. They borrow from `text`, which is changed.
 * With `is_verbatim`, a key of one column is the whole text, with its quotes and spaces. */
STATUS parse_key(char *text, const cpaimon_type *type, bool is_verbatim, cpaimon_literal *out,
                 cpaimon_error *error);

/* Whether the text is the line of column names that begins a CSV file, and cannot be a key. */
bool is_key_header(const char *text, const cpaimon_type *type);

/* The line break that ends the first record of a text, or NULL if there is none yet. */
char *find_record_end(char *text, size_t width);
