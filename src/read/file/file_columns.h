/* Reads a segment's columns through one cursor of its file's format. */
#pragma once

#include "read/file/columns.h"

/* As cp_columns_open, but no two fields may be of the same top-level column. */
CP_STATUS cp_file_columns_open(cp_segment *segment, const cp_field *fields, size_t count,
                               cp_columns **out, cpaimon_error *error);
/* Starts to fetch the pages that hold the live rows of the fields of `row`, or else the indexes
 * that say where those pages lie. */
CP_STATUS cp_file_columns_fetch(cp_segment *segment, const cp_type *row, bool of_pages,
                                cpaimon_error *error);

/* About how many bytes a row of these fields takes. */
CP_STATUS cp_file_columns_row_bytes(cp_segment *segment, const cp_field *fields, size_t count,
                                    size_t *out, cpaimon_error *error);

/* As cp_format's `pages`, which the file's format must have. */
CP_STATUS cp_file_column_pages(cp_segment *segment, const cp_field *field, cp_arena *arena,
                               cp_pages *out, cpaimon_error *error);

/* As cp_columns_match, if the file's format can test the column without decoding it. Otherwise
 * `*has_matched` is false, and no rows are consumed. */
CP_STATUS cp_file_columns_match(cp_columns *columns, const cp_filter *filter,
                                const cp_selection *rows, uint64_t *matches, bool *has_matched,
                                cpaimon_error *error);
/* Likewise, but gives each selected row's number in a numbered set. */
CP_STATUS cp_file_columns_number(cp_columns *columns, const cp_value_set *set,
                                 const cp_selection *rows, uint32_t *numbers, bool *has_numbered,
                                 cpaimon_error *error);
