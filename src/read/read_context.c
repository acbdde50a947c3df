#include "read/read_context.h"

#include "read/batches/projection.h"

static CP_STATUS choose_wanted(cp_read_context *context, cpaimon_error *error) {
  context->wanted = context->spec.output;
  if (context->spec.projection == NULL) return CPAIMON_OK;
  size_t count = context->spec.output->child_count;
  cp_field *fields = CP_TRY_ALLOC(CP_ARENA_NEW(&context->arena, cp_field, count), error);
  for (size_t i = 0; i < count; i++) {
    CP_TRY(cp_prune_field(&context->arena, &context->spec.projection[i], 1, &fields[i], error));
  }
  context->wanted = CP_TRY_ALLOC(cp_type_row(&context->arena, fields, count, false), error);
  return CPAIMON_OK;
}

cpaimon_status cp_read_context_init(cp_read_context *out, const cp_read_spec *spec,
                                    cpaimon_monitor *monitor, cpaimon_error *error) {
  const cp_stored_table *table = spec->table;
  *out = (cp_read_context){
      .spec = *spec,
      .monitor = monitor,
      .cache = spec->filter != NULL || spec->caches_footers ? table->file_cache : NULL,
      .batch_bytes = cp_runtime_batch_bytes(spec->runtime),
      .shows_kinds = cp_type_find_id(spec->row, CP_ROW_KIND_ID) >= 0 ||
                     cp_type_find_id(spec->row, CP_VALUE_KIND_ID) >= 0};
  out->memory = CP_TRY_ALLOC(cp_memory_create_child(spec->runtime->memory), error);
  out->uses_file_indexes = CP_TRY_OPTION(spec->config->uses_file_indexes, error);
  out->ignores_lost_files = CP_TRY_OPTION(spec->config->ignores_lost_files, error);
  out->ignores_corrupt_files = CP_TRY_OPTION(spec->config->ignores_corrupt_files, error);
  out->orders_by_snapshot = CP_TRY_OPTION(spec->config->orders_by_snapshot, error);
  if (spec->filter != NULL && spec->config->uses_global_indexes.value) {
    out->filter_digest = CP_TRY_ALLOC(CP_ARENA_NEW(&out->arena, _Atomic uint64_t, 1), error);
  }
  CP_TRY(choose_wanted(out, error));
  return cp_conditions_create(&out->arena, spec, &out->conditions, error);
}

void cp_read_context_destroy(cp_read_context *context) {
  cp_memory_release(context->memory);
  cp_arena_destroy(&context->arena);
}

cpaimon_status cp_read_context_finish_batch(const cp_read_context *context, cp_vector *batch,
                                            cpaimon_error *error) {
  for (size_t i = 0; i < batch->type->child_count; i++) {
    CP_TRY(cp_column_project(&batch->children[i], &context->spec, i, error));
  }
  batch->type = context->spec.output;
  return CPAIMON_OK;
}
