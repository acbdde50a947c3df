/* Records go to the bucket in which their key was found, so no index of keys is needed. */
#include "read/read.h"
#include "write/modify/matching.h"
#include "write/modify/ways.h"

typedef struct upserting {
  cp_modification *job;
  uint32_t place;
  bool logs_old_rows;
} upserting;

/* On a tie, the newer record wins. */
static bool lowers_sequence(const cp_modification *job, const cp_vector *batch) {
  cp_field_positions fields = job->spec->sequence_fields;
  if (cp_assignments_find(&job->assignments, fields) == NULL) return false;
  for (size_t row = 0; row < batch->length; row++) {
    int order = 0;
    for (size_t i = 0; order == 0 && i < fields.count; i++) {
      size_t column = (size_t)fields.items[i];
      if (!cp_assignments_set(&job->assignments, column)) continue;
      order = cp_vector_compare(&job->assignments.values.children[column], 0,
                                &batch->children[column], row);
    }
    if (order < 0) return true;
  }
  return false;
}

static CP_STATUS write_records(void *context, cp_vector *batch, cpaimon_error *error) {
  const upserting *self = context;
  cp_modification *job = self->job;
  job->upserts &= !lowers_sequence(job, batch);
  if (!job->upserts) return CPAIMON_OK;
  job->rows += (int64_t)batch->length;
  if (cp_modification_is_delete(job))
    return cp_modification_write(job, batch, CP_DELETE, self->place, error);
  if (self->logs_old_rows)
    CP_TRY(cp_modification_write(job, batch, CP_UPDATE_BEFORE, self->place, error));
  CP_TRY(cp_assignments_apply(&job->assignments, batch, NULL, error));
  /* The router deletes a key from the partition that it leaves. */
  return cp_modification_write(job, batch, CP_UPDATE_AFTER,
                               job->moves_rows ? CP_DROPPED : self->place, error);
}

cpaimon_status cp_modify_by_upserts(cp_modification *job, const cp_target *target,
                                    cpaimon_error *error) {
  const cp_write_spec *spec = job->spec;
  job->upserts &= !cp_target_is_rescaled(target, spec);
  if (!job->upserts) return CPAIMON_OK;
  upserting self = {job};
  self.logs_old_rows = spec->config->producer.value == CP_PRODUCER_INPUT &&
                       spec->engine == CP_ENGINE_DEDUPLICATE &&
                       !spec->config->ignores_deletes.value &&
                       !spec->write_config.ignores_update_before && !job->moves_rows;
  CP_TRY(cp_router_find_bucket(&job->writer->router, target->partition->partition,
                               target->bucket->bucket, &self.place, error));
  cp_read_spec read = cp_read_matches_spec(job, spec->schema->row, spec->schema->row);
  cp_batches *batches;
  CP_TRY(cp_read_splits(&read, target->splits, target->split_count, job->monitor, &batches, error));
  return cp_visit_matches(job, batches, write_records, &self, error);
}
