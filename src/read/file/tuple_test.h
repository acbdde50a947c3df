/* Tests a segment's rows against a table of tuples, without keeping their values. */
#pragma once

#include "expr/match/tuple_table.h"
#include "read/file/reader.h"

/* Empty when zeroed. */
typedef struct cp_tuple_test {
  cp_columns *columns[CP_MOST_TABLE_COLUMNS]; /* Each is opened when it is first needed. */
} cp_tuple_test;

/* As cp_columns_match. Every call takes the same table and reader, which the test borrows. */
CP_STATUS cp_tuple_test_match(cp_tuple_test *test, const cp_tuple_table *table,
                              cp_segment_reader *reader, const cp_selection *rows,
                              uint64_t *matches, cpaimon_error *error);
/* Leaves it empty. */
void cp_tuple_test_close(cp_tuple_test *test);
