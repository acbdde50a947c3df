#include "write/compact/record_expiry.h"

#include "base/platform/clock.h"

/* A BIGINT from this on counts milliseconds, and a smaller one seconds. */
static const int64_t LEAST_MILLIS = INT64_C(1000000000000);

static int64_t seconds_at(const cp_vector *times, size_t row) {
  int64_t time = cp_vector_value(times, row).integer;
  if (!cp_type_is_timestamp(times->type)) return time >= LEAST_MILLIS ? time / 1000 : time;
  for (int digits = 0; digits < times->type->precision; digits += 3) time /= 1000;
  return time;
}

typedef struct expiry {
  const cp_bucket_reader *reader;
  cp_key_file *file;
  int64_t oldest; /* The earliest time that stays, in seconds. */
} expiry;

static CP_STATUS drop_from_batch(void *context, cp_vector *batch, cpaimon_error *error) {
  const expiry *self = context;
  cp_key_file *file = self->file;
  const cp_vector *times = batch->children;
  for (size_t row = 0; row < batch->length; row++) {
    if (cp_vector_is_null(times, row) || seconds_at(times, row) >= self->oldest) continue;
    CP_TRY(cp_ensure_record_bits(self->reader, file->entry, true, &file->kept, error));
    cp_bit_clear(file->kept, cp_addresses_of(batch)[row]);
  }
  return CPAIMON_OK;
}

cpaimon_status cp_drop_expired_records(const cp_bucket_reader *reader, cp_key_file *file,
                                       cpaimon_error *error) {
  const cp_compaction_config *config = &reader->spec->compaction;
  int64_t oldest = cp_now_millis() / 1000 - config->record_lifetime_millis / 1000;
  cp_key_input input = {file->entry};
  cp_arena arena = {0};
  cp_batches *records;
  cpaimon_status status;
  const cp_type *row =
      CP_TRY_ALLOC_OR(done,
                      cp_addressed_row(&arena, reader->spec->schema->row,
                                       (cp_field_positions){&config->time_field, 1}),
                      error);
  CP_TRY_OR(done, cp_bucket_scan(reader, &(cp_key_inputs){&input, 1}, row, NULL, &records, error));
  status = cp_visit_batches(records, drop_from_batch, &(expiry){reader, file, oldest}, error);

done:
  cp_arena_destroy(&arena);
  return status;
}
