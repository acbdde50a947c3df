/* Compares a file's rows with its manifest's statistics, as far as readers trust those. */
#include <inttypes.h>
#include <math.h>

#include "check/deep/file_check.h"
#include "merge/groups.h"
#include "scan/prune/column_stats.h"

typedef struct cp_column_claim {
  int32_t position; /* Among the file's columns. */
  cp_column_stats stats;
  int64_t nulls; /* So far. */
} claim;

static void add_claim(cp_statistics_test *test, const cp_file_check *check, int32_t id,
                      const cp_manifest_stats *stats, int64_t stats_position) {
  int32_t position = cp_type_find_id(check->columns, id);
  if (position < 0 || stats_position < 0) return;
  const cp_type *type = check->columns->children[position].type;
  claim *added = &test->claims[test->count++];
  *added =
      (claim){position, cp_entry_stats_column(&check->entry, stats, (size_t)stats_position, type)};
  /* A writer outside UTC stores these shifted, and the file does not say by how much. */
  if (check->is_orc && type->kind == CPAIMON_TIMESTAMP_LTZ) added->stats.min.is_null = true;
}

cpaimon_status cp_statistics_test_start(cp_statistics_test *test, cp_file_check *check,
                                        cpaimon_error *error) {
  const cp_manifest_entry *entry = &check->entry;
  const cp_type *row = check->schema->row, *key = check->schema->key_type;
  test->claims = CP_TRY_ALLOC(
      CP_ARENA_NEW(&check->arena, claim, row->child_count + key->child_count + 1), error);
  for (size_t i = 0; i < row->child_count; i++) {
    int32_t id = row->children[i].id;
    add_claim(test, check, id, &entry->value_stats, cp_value_stats_position(entry, row, id));
  }
  if (cp_manifest_stats_width(&entry->key_stats) == key->child_count) {
    for (size_t i = 0; i < key->child_count; i++) {
      add_claim(test, check, key->children[i].id, &entry->key_stats, (int64_t)i);
    }
  }
  /* Under snapshot ordering, a commit replaces the range with its snapshot's id. */
  if (check->schema->primary_keys.count > 0 && !check->is_changelog &&
      !check->branch->config.orders_by_snapshot.value) {
    test->claims[test->count++] = (claim){
        cp_type_find_id(check->columns, CP_SEQUENCE_NUMBER_ID),
        {entry->rows, 0, {.integer = entry->min_sequence}, {.integer = entry->max_sequence}}};
  }
  return CPAIMON_OK;
}

/* A quick test for the commonest columns. A null's slot may make it fail. */
static bool are_all_within(const cp_vector *column, const cp_column_stats *stats) {
  size_t width = cp_type_is_float(column->type) ? 0 : cp_type_width(column->type);
  int64_t least = stats->min.integer, greatest = stats->max.integer;
  bool is_outside = false;
  if (width == sizeof(int64_t)) {
    const int64_t *values = column->values;
    for (size_t i = 0; i < column->length; i++)
      is_outside |= (values[i] < least) | (values[i] > greatest);
  } else if (width == sizeof(int32_t)) {
    const int32_t *values = column->values;
    for (size_t i = 0; i < column->length; i++)
      is_outside |= (values[i] < least) | (values[i] > greatest);
  } else {
    return false;
  }
  return !is_outside;
}

/* The column's length if there is none. */
static size_t first_outside(const cp_vector *column, const cp_column_stats *stats) {
  if (stats->min.is_null || stats->max.is_null || are_all_within(column, stats))
    return column->length;
  bool is_float = cp_type_is_float(column->type);
  size_t row = 0;
  for (; row < column->length; row++) {
    cp_value value = cp_vector_value(column, row);
    if (value.is_null || (is_float && isnan(value.real))) continue;
    if (cp_filter_compare_values(column->type, &value, &stats->min) < 0 ||
        cp_filter_compare_values(column->type, &value, &stats->max) > 0) {
      break;
    }
  }
  return row;
}

static CP_STATUS count_deletes(cp_statistics_test *test, const cp_vector *kinds,
                               cpaimon_error *error) {
  const uint8_t *values = kinds->values;
  uint8_t any = 0;
  for (size_t i = 0; i < kinds->length; i++) {
    any |= values[i];
    test->deletes += values[i] == CP_UPDATE_BEFORE || values[i] == CP_DELETE;
  }
  if (any <= CP_DELETE && kinds->null_count == 0) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_CORRUPT, "column '%s' holds what is no row kind", CP_VALUE_KIND);
}

cpaimon_status cp_statistics_test_take(cp_statistics_test *test, cp_file_check *check,
                                       const cp_vector *batch, cpaimon_error *error) {
  for (claim *each = test->claims; each < test->claims + test->count; each++) {
    const cp_vector *column = &batch->children[each->position];
    each->nulls += (int64_t)column->null_count;
    size_t row = first_outside(column, &each->stats);
    if (row == column->length) continue;
    CP_TRY(cp_file_check_flaw(check, CP_FOUND_STATISTICS, error,
                              "row %" PRId64 " of column '%s' is outside its manifest's bounds",
                              check->rows_read + (int64_t)row + 1,
                              check->columns->children[each->position].name));
  }
  int32_t kinds = cp_type_find_id(check->columns, CP_VALUE_KIND_ID);
  return kinds < 0 ? CPAIMON_OK : count_deletes(test, &batch->children[kinds], error);
}

cpaimon_status cp_statistics_test_end(cp_statistics_test *test, cp_file_check *check,
                                      cpaimon_error *error) {
  for (const claim *each = test->claims; each < test->claims + test->count; each++) {
    const cp_field *field = &check->columns->children[each->position];
    /* Writers count the nulls among a nested column's leaves, and readers use none of those. */
    if (each->stats.null_count < 0 || each->stats.null_count == each->nulls ||
        cp_type_is_nested(field->type)) {
      continue;
    }
    CP_TRY(cp_file_check_flaw(check, CP_FOUND_STATISTICS, error,
                              "column '%s' has a null count of %" PRId64
                              ", but its manifest says %" PRId64,
                              field->name, each->nulls, each->stats.null_count));
  }
  int64_t claimed = check->entry.delete_rows;
  if (check->schema->primary_keys.count == 0 || claimed == CP_ABSENT || claimed == test->deletes) {
    return CPAIMON_OK;
  }
  return cp_file_check_flaw(check, CP_FOUND_STATISTICS, error,
                            "its count of -U and -D records is %" PRId64
                            ", but its manifest says %" PRId64,
                            test->deletes, claimed);
}
