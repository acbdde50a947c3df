#include "cpaimon/lookup.h"

#include <stdlib.h>

#include "api/arguments.h"
#include "base/versioned.h"
#include "column/arrow/export.h"
#include "column/vector/copy.h"
#include "lookup/key_batch.h"

/* A cursor keeps room for this many keys between its calls. */
enum { MOST_KEPT_KEYS = 4096 };

struct cpaimon_row {
  cp_vector batch;
};

struct cpaimon_lookup_cursor {
  cp_lookup_cursor *inner;
  cp_key_list keys;
  cpaimon_row row;
};

static CP_STATUS parse_staleness(const char *text, int64_t *nanos, cpaimon_error *error) {
  const int64_t nanos_per_milli = 1000000;
  int64_t millis = 1000;
  /* Paimon takes a bare number for milliseconds, and Python's callers for seconds. */
  if (text != NULL && (!cp_parse_duration(text, &millis) || millis < 0 ||
                       (millis > 0 && text[strspn(text, "0123456789. ")] == '\0'))) {
    return cp_fail(error, CPAIMON_INVALID,
                   "max_staleness takes a duration with a unit, such as '500 ms', not '%.100s'",
                   text);
  }
  *nanos = CP_MIN(millis, INT64_MAX / nanos_per_milli) * nanos_per_milli;
  return CPAIMON_OK;
}

cpaimon_status cpaimon_table_lookup(cpaimon_table *table, const cpaimon_lookup_options *options,
                                    cpaimon_monitor *monitor, cpaimon_lookup **out,
                                    cpaimon_error *error) {
  CP_REQUIRE(table);
  CP_REQUIRE(out);
  cpaimon_lookup_options given;
  CP_TRY(cp_versioned_read(options, &given, sizeof given, error));
  if (given.cache_size < -1) return cp_fail(error, CPAIMON_INVALID, "the cache's size is negative");
  if (given.cache_size == -1 && given.cache_dir != NULL)
    return cp_fail(error, CPAIMON_INVALID, "the cache has a directory, but no room on disk");
  const cp_cache_settings *usual = cp_io_cache_settings(table->stored->io);
  cp_lookup_settings settings = {
      {sizeof settings.scan, given.columns, given.column_count, .options = given.options,
       .option_count = given.option_count, .threads = given.threads,
       .memory_limit = given.memory_limit},
      given.cache_dir != NULL ? given.cache_dir : usual->directory,
      given.cache_size == 0 ? usual->capacity : CP_MAX(given.cache_size, 0)};
  CP_TRY(parse_staleness(given.max_staleness, &settings.most_stale_nanos, error));
  return cp_lookup_open(table, &settings, monitor, out, error);
}

void cpaimon_lookup_release(cpaimon_lookup *lookup) { cp_lookup_release(lookup); }

const cpaimon_type *cpaimon_lookup_key_type(const cpaimon_lookup *lookup) {
  return cp_lookup_key_type(lookup);
}

const cpaimon_type *cpaimon_lookup_row_type(const cpaimon_lookup *lookup) {
  return cp_lookup_row_type(lookup);
}

cpaimon_status cpaimon_lookup_arrow_schema(const cpaimon_lookup *lookup, struct ArrowSchema *out,
                                           cpaimon_error *error) {
  CP_REQUIRE(lookup);
  CP_REQUIRE(out);
  return cp_export_schema(cp_lookup_row_type(lookup), out, error);
}

cpaimon_status cpaimon_lookup_cursor_create(cpaimon_lookup *lookup, cpaimon_lookup_cursor **out,
                                            cpaimon_error *error) {
  CP_REQUIRE(lookup);
  CP_REQUIRE(out);
  cpaimon_lookup_cursor *cursor = CP_TRY_ALLOC(calloc(1, sizeof *cursor), error);
  cpaimon_status status = cp_lookup_cursor_create(lookup, &cursor->inner, error);
  if (status == CPAIMON_OK)
    status = cp_vector_init(&cursor->row.batch, cp_lookup_row_type(lookup), NULL, error);
  return CP_HAND_OVER(status, out, cursor, cpaimon_lookup_cursor_release(cursor));
}

void cpaimon_lookup_cursor_release(cpaimon_lookup_cursor *cursor) {
  if (cursor == NULL) return;
  cp_vector_destroy(&cursor->row.batch);
  cp_key_list_destroy(&cursor->keys);
  cp_lookup_cursor_destroy(cursor->inner);
  free(cursor);
}

int64_t cpaimon_lookup_cursor_snapshot_id(const cpaimon_lookup_cursor *cursor) {
  return cp_lookup_cursor_snapshot_id(cursor->inner);
}

static const cp_type *key_type(const cpaimon_lookup_cursor *cursor) {
  return cp_lookup_key_type(cursor->inner->lookup);
}

cpaimon_status cpaimon_lookup_get(cpaimon_lookup_cursor *cursor, const cpaimon_literal *key,
                                  size_t value_count, cpaimon_monitor *monitor,
                                  const cpaimon_row **out, cpaimon_error *error) {
  CP_REQUIRE(cursor);
  CP_REQUIRE(out);
  const cp_type *type = key_type(cursor);
  if (value_count != type->child_count) return cp_fail_key_width(type, value_count, "value", error);
  CP_REQUIRE(key);
  CP_TRY(cp_key_list_from_literals(&cursor->keys, type, key, value_count, error));
  cp_vector_clear(&cursor->row.batch);
  CP_TRY(
      cp_lookup_find_all(cursor->inner, &cursor->keys, monitor, NULL, &cursor->row.batch, error));
  *out = cursor->row.batch.length > 0 ? &cursor->row : NULL;
  return CPAIMON_OK;
}

/* `status` is that of filling the cursor's keys. */
static CP_STATUS find_batch(cpaimon_lookup_cursor *cursor, cpaimon_status status,
                            cpaimon_monitor *monitor, bool *found, struct ArrowArray *out,
                            cpaimon_error *error) {
  cp_vector rows = {0};
  if (status == CPAIMON_OK) status = cp_vector_init(&rows, cursor->row.batch.type, NULL, error);
  if (status == CPAIMON_OK)
    status =
        cp_vector_reserve_columns(&rows, CP_MIN(cursor->keys.count, (size_t)MOST_KEPT_KEYS), error);
  if (status == CPAIMON_OK)
    status = cp_lookup_find_all(cursor->inner, &cursor->keys, monitor, found, &rows, error);
  if (status == CPAIMON_OK) status = cp_export_batch(&rows, out, error);
  cp_vector_destroy(&rows);
  if (cursor->keys.count > MOST_KEPT_KEYS) cp_key_list_destroy(&cursor->keys);
  return status;
}

cpaimon_status cpaimon_lookup_get_many(cpaimon_lookup_cursor *cursor, const cpaimon_literal *values,
                                       size_t value_count, cpaimon_monitor *monitor, bool *found,
                                       struct ArrowArray *out, cpaimon_error *error) {
  CP_REQUIRE(cursor);
  CP_REQUIRE(out);
  if (value_count > 0) CP_REQUIRE(values);
  cpaimon_status status =
      cp_key_list_from_literals(&cursor->keys, key_type(cursor), values, value_count, error);
  return find_batch(cursor, status, monitor, found, out, error);
}

cpaimon_status cpaimon_lookup_get_arrow(cpaimon_lookup_cursor *cursor,
                                        const struct ArrowSchema *schema,
                                        const struct ArrowArray *keys, cpaimon_monitor *monitor,
                                        bool *found, struct ArrowArray *out, cpaimon_error *error) {
  CP_REQUIRE(cursor);
  CP_REQUIRE(schema);
  CP_REQUIRE(keys);
  CP_REQUIRE(out);
  cpaimon_status status =
      cp_key_list_from_arrow(&cursor->keys, key_type(cursor), schema, keys, error);
  return find_batch(cursor, status, monitor, found, out, error);
}

/* Rows. */

/* NULL unless the column has a value. */
static const cp_vector *column_of(const cpaimon_row *row, size_t column) {
  if (column >= row->batch.type->child_count) return NULL;
  const cp_vector *values = &row->batch.children[column];
  return cp_vector_is_null(values, 0) ? NULL : values;
}

bool cpaimon_row_has_value(const cpaimon_row *row, size_t column) {
  return column_of(row, column) != NULL;
}

int64_t cpaimon_row_integer(const cpaimon_row *row, size_t column) {
  const cp_vector *values = column_of(row, column);
  bool is_integer = values != NULL && cp_type_layout(values->type) <= CP_LAYOUT_FIXED &&
                    !cp_type_is_float(values->type) && values->type->kind != CPAIMON_DECIMAL;
  return is_integer ? cp_vector_value(values, 0).integer : 0;
}

double cpaimon_row_double(const cpaimon_row *row, size_t column) {
  const cp_vector *values = column_of(row, column);
  return values != NULL && cp_type_is_float(values->type) ? cp_vector_value(values, 0).real : 0;
}

void cpaimon_row_decimal(const cpaimon_row *row, size_t column, int64_t *high, uint64_t *low) {
  const cp_vector *values = column_of(row, column);
  bool is_decimal = values != NULL && values->type->kind == CPAIMON_DECIMAL;
  cp_int128 unscaled = is_decimal ? cp_vector_value(values, 0).decimal : 0;
  *high = (int64_t)(unscaled >> 64);
  *low = (uint64_t)unscaled;
}

const char *cpaimon_row_bytes(const cpaimon_row *row, size_t column, size_t *size) {
  const cp_vector *values = column_of(row, column);
  bool has_bytes = values != NULL && cp_type_layout(values->type) == CP_LAYOUT_BYTES;
  cp_bytes bytes = has_bytes ? cp_vector_bytes(values, 0) : (cp_bytes){0};
  *size = bytes.size;
  return (const char *)bytes.data;
}

cpaimon_status cpaimon_row_to_arrow(const cpaimon_row *row, struct ArrowArray *out,
                                    cpaimon_error *error) {
  CP_REQUIRE(row);
  CP_REQUIRE(out);
  cp_vector copy = {0};
  cpaimon_status status = cp_vector_init(&copy, row->batch.type, NULL, error);
  if (status == CPAIMON_OK) status = cp_vector_append_range(&copy, &row->batch, 0, 1, error);
  if (status == CPAIMON_OK) status = cp_export_batch(&copy, out, error);
  cp_vector_destroy(&copy);
  return status;
}
