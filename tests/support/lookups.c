#include "support/lookups.h"

#include "base/status.h"

typedef struct one_batch {
  const struct ArrowSchema *schema;
  const struct ArrowArray *rows;
} one_batch;

static void keep_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void keep_array(struct ArrowArray *array) { array->release = NULL; }
static void keep_stream(struct ArrowArrayStream *stream) { stream->release = NULL; }

static int lend_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  *out = *((one_batch *)stream->private_data)->schema;
  out->release = keep_schema;
  return 0;
}

static int lend_batch(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  one_batch *self = stream->private_data;
  *out = self->rows != NULL ? *self->rows : (struct ArrowArray){0};
  if (self->rows != NULL) out->release = keep_array;
  self->rows = NULL;
  return 0;
}

static cpaimon_status digest(one_batch batch, test_digest *out, cpaimon_error *error) {
  struct ArrowArrayStream stream = {lend_schema, lend_batch, NULL, keep_stream, &batch};
  return test_digest_stream(&stream, out, error);
}

cpaimon_status test_keys_read(cpaimon_table *table, test_keys *out, cpaimon_error *error) {
  cpaimon_scan_options options = {sizeof options, .key_order = true};
  cpaimon_scan *scan;
  struct ArrowArrayStream stream;
  CP_TRY(cpaimon_table_scan(table, &options, NULL, &scan, error));
  cpaimon_status status = cpaimon_scan_read(scan, NULL, &stream, error);
  cpaimon_scan_release(scan);
  CP_TRY(status);
  bool has_rows = stream.get_schema(&stream, &out->schema) == 0 &&
                  stream.get_next(&stream, &out->rows) == 0 && out->rows.release != NULL;
  stream.release(&stream);
  if (!has_rows) return cp_fail(error, CPAIMON_INVALID, "the table gives no rows");
  return digest((one_batch){&out->schema, &out->rows}, &out->digest, error);
}

void test_keys_release(test_keys *keys) {
  keys->schema.release(&keys->schema);
  keys->rows.release(&keys->rows);
}

cpaimon_status test_keys_look_up(const test_keys *keys, cpaimon_lookup_cursor *cursor,
                                 cpaimon_error *error) {
  struct ArrowArray rows;
  test_digest found;
  CP_TRY(cpaimon_lookup_get_arrow(cursor, &keys->schema, &keys->rows, NULL, NULL, &rows, error));
  cpaimon_status status = digest((one_batch){&keys->schema, &rows}, &found, error);
  rows.release(&rows);
  if (status != CPAIMON_OK || found.in_this_order == keys->digest.in_this_order) return status;
  return cp_fail(error, CPAIMON_CORRUPT, "the lookup's rows are not the scan's");
}
