/* The check of one data file's rows, on one thread. Its messages hold no value of a row. */
#pragma once

#include "check/branch.h"
#include "check/deep/hashes.h"
#include "expr/filter.h"
#include "table/bucket_hash.h"

typedef struct cp_file_check {
  /* Set by the caller. */
  const cp_branch_check *branch;
  cp_manifest_entry entry;
  const char *location;
  const cp_schema *schema; /* The file's. */
  bool is_changelog;
  const cp_hash_set *bucket_hashes; /* NULL unless its keys must be in a dynamic bucket's index. */

  /* The outcome: the first flaw of each kind, or NULL. The caller destroys the arena. */
  cp_arena arena;
  const char *flaws[CP_FOUND_UNCHECKED];
  int64_t rows_read;

  const cp_type *columns; /* A ROW of those that the file has. */
  bool is_orc;
} cp_file_check;

CP_STATUS cp_file_check_run(cp_file_check *check, cpaimon_error *error);

CP_PRINTF(4)
CP_STATUS cp_file_check_flaw(cp_file_check *check, cp_finding_kind kind, cpaimon_error *error,
                             const char *format, ...);

/* Some of a file's columns, in the order of a key. */
typedef struct cp_column_choice {
  const cp_type *type; /* A ROW. NULL if the file lacks one, or one has children. */
  int32_t *positions;
  cp_vector *views; /* Borrowed from the batch of the last cp_column_choice_view. */
} cp_column_choice;

CP_STATUS cp_file_check_choose(cp_file_check *check, const cp_type *fields, cp_column_choice *out,
                               cpaimon_error *error);
void cp_column_choice_view(cp_column_choice *choice, const cp_vector *batch);
/* False if reading may have changed a value of the row, so that it proves nothing. */
bool cp_file_check_trusts(const cp_file_check *check, const cp_column_choice *choice,
                          const cp_vector *batch, size_t row);

/* Each of the three tests below starts zeroed, and takes every batch. `rows_read` counts the rows
 * before that batch. */

/* Bounds and null counts; sequence numbers and the count of deletes. */
typedef struct cp_statistics_test {
  struct cp_column_claim *claims;
  size_t count;
  int64_t deletes;
} cp_statistics_test;
CP_STATUS cp_statistics_test_start(cp_statistics_test *test, cp_file_check *check,
                                   cpaimon_error *error);
CP_STATUS cp_statistics_test_take(cp_statistics_test *test, cp_file_check *check,
                                  const cp_vector *batch, cpaimon_error *error);
CP_STATUS cp_statistics_test_end(cp_statistics_test *test, cp_file_check *check,
                                 cpaimon_error *error);

/* That keys ascend, within the range that the manifest gives. `previous` may be empty. */
typedef struct cp_order_test {
  cp_column_choice key;
} cp_order_test;
CP_STATUS cp_order_test_start(cp_order_test *test, cp_file_check *check, cpaimon_error *error);
CP_STATUS cp_order_test_take(cp_order_test *test, cp_file_check *check, const cp_vector *previous,
                             const cp_vector *batch, cpaimon_error *error);

/* That each row belongs to the file's partition and bucket. */
typedef struct cp_place_test {
  cp_column_choice partition;
  cp_value *partition_values;
  cp_column_choice key;
  cp_bucketing bucketing;
} cp_place_test;
CP_STATUS cp_place_test_start(cp_place_test *test, cp_file_check *check, cpaimon_error *error);
CP_STATUS cp_place_test_take(cp_place_test *test, cp_file_check *check, const cp_vector *batch,
                             cpaimon_error *error);
