/* The partition and bucket of a file's rows. */
#include <inttypes.h>

#include "check/deep/file_check.h"
#include "meta/binary_row.h"
#include "scan/prune/buckets.h"

static CP_STATUS start_partition(cp_place_test *test, cp_file_check *check, cpaimon_error *error) {
  CP_TRY(cp_file_check_choose(check, check->schema->partition_type, &test->partition, error));
  const cp_type *type = test->partition.type;
  if (type == NULL) return CPAIMON_OK;
  test->partition_values =
      CP_TRY_ALLOC(CP_ARENA_NEW(&check->arena, cp_value, type->child_count), error);
  cp_binary_row row;
  if (!cp_binary_row_open(check->entry.partition, &row) || row.field_count != type->child_count) {
    return cp_fail(error, CPAIMON_CORRUPT, "its partition does not fit its schema");
  }
  for (size_t i = 0; i < type->child_count; i++) {
    CP_TRY(cp_binary_row_get(&row, i, type->children[i].type, &test->partition_values[i], error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_place_test_start(cp_place_test *test, cp_file_check *check,
                                   cpaimon_error *error) {
  CP_TRY(start_partition(test, check, error));
  const cp_type *key = check->schema->key_type;
  if (check->bucket_hashes == NULL) {
    if (check->entry.bucket < 0 || check->entry.total_buckets <= 0) return CPAIMON_OK;
    CP_TRY(cp_bucketing_create(&check->arena, check->schema, &test->bucketing, error));
    key = test->bucketing.key;
  }
  if (key != NULL) CP_TRY(cp_file_check_choose(check, key, &test->key, error));
  test->bucketing.key = test->key.type;
  return CPAIMON_OK;
}

static CP_STATUS check_partition(cp_place_test *test, cp_file_check *check, const cp_vector *batch,
                                 cpaimon_error *error) {
  for (size_t i = 0; i < test->partition.type->child_count; i++) {
    const cp_vector *column = &batch->children[test->partition.positions[i]];
    for (size_t row = 0; row < batch->length; row++) {
      cp_value value = cp_vector_value(column, row);
      if (cp_value_compare(column->type, &value, &test->partition_values[i]) == 0 ||
          !cp_file_check_trusts(check, &test->partition, batch, row)) {
        continue;
      }
      return cp_file_check_flaw(check, CP_FOUND_MISPLACED, error,
                                "row %" PRId64 " belongs to another partition, by column '%s'",
                                check->rows_read + (int64_t)row + 1,
                                test->partition.type->children[i].name);
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS check_bucket(cp_place_test *test, cp_file_check *check, const cp_vector *batch,
                              int64_t *hashes, cpaimon_error *error) {
  cp_column_choice_view(&test->key, batch);
  CP_TRY(cp_bucket_hash_rows(&test->bucketing, test->key.views, hashes, error));
  for (size_t row = 0; row < batch->length; row++) {
    int64_t number = check->rows_read + (int64_t)row + 1;
    if (check->bucket_hashes != NULL) {
      if (cp_hash_set_has(check->bucket_hashes, (uint32_t)hashes[row]) ||
          !cp_file_check_trusts(check, &test->key, batch, row)) {
        continue;
      }
      return cp_file_check_flaw(check, CP_FOUND_MISPLACED, error,
                                "the hash index of bucket %" PRId64
                                " lacks the key of row %" PRId64,
                                check->entry.bucket, number);
    }
    int32_t bucket = cp_bucket_of_hash(test->bucketing.function, hashes[row],
                                       (int32_t)check->entry.total_buckets);
    if (bucket == check->entry.bucket || !cp_file_check_trusts(check, &test->key, batch, row))
      continue;
    return cp_file_check_flaw(check, CP_FOUND_MISPLACED, error,
                              "row %" PRId64 " belongs to bucket %d of %" PRId64, number,
                              (int)bucket, check->entry.total_buckets);
  }
  return CPAIMON_OK;
}

cpaimon_status cp_place_test_take(cp_place_test *test, cp_file_check *check, const cp_vector *batch,
                                  cpaimon_error *error) {
  if (check->flaws[CP_FOUND_MISPLACED] != NULL) return CPAIMON_OK;
  if (test->partition.type != NULL) CP_TRY(check_partition(test, check, batch, error));
  if (test->key.type == NULL) return CPAIMON_OK;
  int64_t *hashes =
      CP_TRY_ALLOC(cp_alloc_array(batch->memory, batch->length, sizeof *hashes), error);
  cpaimon_status status = check_bucket(test, check, batch, hashes, error);
  cp_free(hashes);
  return status;
}
