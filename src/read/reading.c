#include "read/reading.h"

#include "merge/groups.h"
#include "read/projection.h"

/* A count makes no columns, so its batches need only be short enough to be cancelled. */
enum { COUNTED_BATCH_ROWS = 1 << 18 };

static const char kind_names[][3] = {"+I", "-U", "+U", "-D"};

static cpaimon_status choose_wanted(cp_reading *reading, cpaimon_error *error) {
  size_t count = reading->output->child_count;
  cp_field *fields = CP_ARENA_NEW(&reading->arena, cp_field, count);
  if (fields == NULL) return cp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    if (!cp_prune_field(&reading->arena, &reading->scan->projection[i], 1, &fields[i])) {
      return cp_fail_no_memory(error);
    }
  }
  reading->wanted = cp_type_row(&reading->arena, fields, count, false);
  return reading->wanted == NULL ? cp_fail_no_memory(error) : CPAIMON_OK;
}

cpaimon_status cp_reading_init(cp_reading *out, cp_scan *scan, bool only_counts,
                               cpaimon_monitor *monitor, cpaimon_error *error) {
  *out = (cp_reading){.scan = cp_scan_retain(scan),
                      .monitor = cp_monitor_retain(monitor),
                      .memory = cp_memory_create_child(scan->table->runtime->memory),
                      .cache = scan->filter != NULL ? scan->table->file_cache : NULL,
                      .output = only_counts ? cp_type_of(CPAIMON_ROW, false) : scan->output,
                      .batch_rows = only_counts ? COUNTED_BATCH_ROWS : scan->batch_rows,
                      .shows_kinds = cp_type_find_id(scan->row, CP_ROW_KIND_ID) >= 0,
                      .uses_file_indexes = true};
  if (out->memory == NULL) return cp_fail_no_memory(error);
  const cp_options *options = &scan->options;
  CP_TRY(cp_options_bool(options, "file-index.read.enabled", &out->uses_file_indexes, error));
  CP_TRY(cp_options_bool(options, "scan.ignore-lost-files", &out->ignores_lost_files, error));
  CP_TRY(cp_options_bool(options, "scan.ignore-corrupt-files", &out->ignores_corrupt_files, error));
  CP_TRY(cp_options_bool(options, "sequence.snapshot-ordering", &out->orders_by_snapshot, error));
  CP_TRY(choose_wanted(out, error));
  return cp_conditions_create(&out->arena, scan, &out->conditions, error);
}

void cp_reading_destroy(cp_reading *reading) {
  cp_memory_release(reading->memory);
  cpaimon_monitor_release(reading->monitor);
  cp_scan_release(reading->scan);
  cp_arena_destroy(&reading->arena);
}

cpaimon_status cp_reading_finish_column(const cp_reading *reading, size_t position,
                                        cp_vector *column, cpaimon_error *error) {
  CP_TRY(cp_column_descend(column, reading->scan->projection[position], error));
  return cp_column_prepare(column, &reading->output->children[position], error);
}

cpaimon_status cp_reading_finish_batch(const cp_reading *reading, cp_vector *batch,
                                       cpaimon_error *error) {
  for (size_t i = 0; i < batch->type->child_count; i++) {
    CP_TRY(cp_reading_finish_column(reading, i, &batch->children[i], error));
  }
  batch->type = reading->output;
  return CPAIMON_OK;
}

cpaimon_status cp_origin_init(cp_origin *out, const cp_reading *reading, const cp_split *split,
                              cpaimon_error *error) {
  cp_split_view view = cp_split_describe(split);
  bool has_kinds = view.kind != CP_SPLIT_RAW && view.kind != CP_SPLIT_ZIP;
  *out = (cp_origin){.reading = reading,
                     .split = split,
                     .snapshot_id = view.snapshot_id,
                     .shown_kind = has_kinds ? CP_SHOWN_AS_STORED : CP_SHOWN_AS_INSERT};
  CP_TRY(cp_split_table(split, reading->scan, reading->monitor, &out->table, error));
  size_t key_count = reading->scan->schema->partition_keys.count;
  if (key_count > 0 && (!cp_binary_row_open(view.partition, &out->partition) ||
                        out->partition.field_count != key_count)) {
    return cp_fail(error, CPAIMON_CORRUPT, "a split's partition does not have the %zu keys of %s",
                   key_count, out->table->name);
  }
  return CPAIMON_OK;
}

cpaimon_status cp_origin_constant(const cp_origin *origin, const cp_field *field, bool *is_constant,
                                  cp_value *out, cpaimon_error *error) {
  int32_t key = cp_type_find_id(origin->reading->scan->schema->partition_type, field->id);
  *is_constant = true;
  if (key >= 0) {
    cpaimon_status status =
        cp_binary_row_get(&origin->partition, (size_t)key, field->type, out, error);
    if (status != CPAIMON_OK) cp_error_prefix(error, "partition column '%s'", field->name);
    return status;
  }
  if (field->id == CP_SNAPSHOT_ID_ID) {
    *out = (cp_value){.integer = origin->snapshot_id};
  } else if (field->id == CP_ROW_KIND_ID && origin->shown_kind != CP_SHOWN_AS_STORED) {
    cp_row_kind kind = origin->shown_kind == CP_SHOWN_AS_INSERT ? CP_INSERT : CP_DELETE;
    *out = (cp_value){.bytes = cp_bytes_of_text(kind_names[kind])};
  } else {
    *is_constant = false;
  }
  return CPAIMON_OK;
}

static cpaimon_status fold_leaf(void *origin, cp_arena *arena, const cp_filter *leaf,
                                const cp_filter **out, cpaimon_error *error) {
  (void)arena;
  bool is_constant;
  cp_value value;
  CP_TRY(cp_origin_constant(origin, leaf->path[0], &is_constant, &value, error));
  *out = is_constant ? cp_filter_constant(cp_filter_leaf_matches(leaf, &value)) : leaf;
  return CPAIMON_OK;
}

cpaimon_status cp_origin_fold(const cp_origin *origin, const cp_filter *filter, cp_arena *arena,
                              const cp_filter **out, cpaimon_error *error) {
  return cp_filter_rewrite(arena, filter, fold_leaf, (void *)origin, out, error);
}

cpaimon_status cp_append_kind_names(cp_vector *names, const uint8_t *kinds, size_t count,
                                    cpaimon_error *error) {
  size_t first = names->length;
  cp_value insert = {.bytes = cp_bytes_of_text(kind_names[CP_INSERT])};
  CP_TRY(cp_vector_append_value(names, &insert, count, error));
  uint8_t *text = (uint8_t *)names->values + names->offsets[first];
  for (size_t i = 0; kinds != NULL && i < count; i++) memcpy(text + 2 * i, kind_names[kinds[i]], 2);
  return CPAIMON_OK;
}
