#include "lookup/view.h"

#include <stdlib.h>

#include "lookup/key_bytes.h"
#include "meta/field_list.h"
#include "query/access.h"
#include "read/file/record_fields.h"
#include "scan/plan/plan_layout.h"
#include "scan/prune/buckets.h"

/* The catalog has been asked only about the columns that the scan uses. */
static bool has_unauthorized_key(const cp_branch_scan *scan) {
  if (cp_access_check_unrestricted(scan, "", NULL) == CPAIMON_OK) return false;
  cp_field_positions keys = scan->schema->primary_keys;
  for (size_t i = 0; i < keys.count; i++) {
    int32_t position = cp_type_find_id(scan->row, scan->schema->row->children[keys.items[i]].id);
    if (position < 0 || !cp_branch_scan_uses(scan, (size_t)position)) return true;
  }
  return false;
}

bool cp_lookup_needs_scans(const cp_scan *scan) {
  const cp_config *config = scan->result->config;
  return scan->fallback != NULL || scan->rules.filter != NULL || scan->rules.mask_count > 0 ||
         config->is_clustered.value || config->merges_postponed.value ||
         has_unauthorized_key(scan->result);
}

/* Columns. */

static CP_STATUS describe_records(cp_lookup_view *view, cpaimon_error *error) {
  const cp_merge_columns *merge = &view->merge;
  const cp_type *row = view->scan->result->schema->row;
  size_t count = cp_record_sequence_at(view);
  cp_field *fields =
      CP_TRY_ALLOC(CP_ARENA_NEW(&view->arena, cp_field, count + 2 + row->child_count), error);
  memcpy(fields, merge->order_fields, count * sizeof *fields);
  fields[count++] = *cp_sequence_number_field();
  fields[count++] = *cp_value_kind_field();
  for (const cp_field *field = row->children; field < row->children + row->child_count; field++) {
    if (cp_type_find_id(merge->values, field->id) >= 0 &&
        cp_merge_columns_find_ordered(merge, field) < 0) {
      fields[count++] = *field;
    }
  }
  view->record = CP_TRY_ALLOC(cp_type_row(&view->arena, fields, count, false), error);
  view->ordered_key =
      CP_TRY_ALLOC(cp_type_row(&view->arena, fields, merge->key_count, false), error);
  memcpy(fields, row->children, row->child_count * sizeof *fields);
  fields[row->child_count] = *cp_sequence_number_field();
  fields[row->child_count + 1] = *cp_value_kind_field();
  view->stored_row =
      CP_TRY_ALLOC(cp_type_row(&view->arena, fields, row->child_count + 2, false), error);
  return CPAIMON_OK;
}

/* By ids and not names, so that renaming a column keeps its blocks. */
static void sign_type(const cp_type *type, cp_buffer *out) {
  cp_buffer_format(out, "%d %d %d %d(", (int)type->kind, type->length, type->precision,
                   type->scale);
  for (size_t i = 0; i < type->child_count; i++) {
    cp_buffer_format(out, "%d:", type->children[i].id);
    sign_type(type->children[i].type, out);
  }
  cp_buffer_add_char(out, ')');
}

static CP_STATUS sign(cp_lookup_view *view, const cp_type *row, cp_bytes *out,
                      cpaimon_error *error) {
  const cp_config *config = view->scan->result->config;
  cp_buffer text = {0};
  cp_buffer_format(&text, "lookup %d %s %d ", CP_LOOKUP_FORMAT, cpaimon_version(),
                   config->orders_by_snapshot.value);
  sign_type(row, &text);
  cp_config_describe_decoding(config, &text);
  const char *copy = text.failed ? NULL : cp_arena_copy(&view->arena, cp_buffer_bytes(&text));
  *out = cp_bytes_of(copy, text.size);
  cp_buffer_destroy(&text);
  return copy != NULL ? CPAIMON_OK : cp_fail_no_memory(error);
}

/* Those of the fields that the primary key has. */
static CP_STATUS find_in_key(cp_lookup_view *view, const cp_type *fields, cp_field_positions *out,
                             cpaimon_error *error) {
  int32_t *positions =
      CP_TRY_ALLOC(CP_ARENA_NEW(&view->arena, int32_t, fields->child_count), error);
  *out = (cp_field_positions){positions};
  for (size_t i = 0; i < fields->child_count; i++) {
    int32_t position = cp_type_find_id(view->key, fields->children[i].id);
    if (position >= 0) positions[out->count++] = position;
  }
  return CPAIMON_OK;
}

static CP_STATUS describe_columns(cp_lookup_view *view, cpaimon_error *error) {
  const cp_schema *schema = view->scan->result->schema;
  cp_read_spec spec = cp_read_spec_of(view->scan->result);
  CP_TRY(cp_read_context_init(&view->context, &spec, NULL, error));
  CP_TRY(cp_merge_columns_init(&view->merge, &view->context, error));
  CP_TRY(describe_records(view, error));
  CP_TRY(sign(view, view->ordered_key, &view->key_signature, error));
  CP_TRY(sign(view, view->record, &view->record_signature, error));
  CP_TRY(find_in_key(view, schema->key_type, &view->sort_key, error));
  CP_TRY(find_in_key(view, schema->partition_type, &view->partition_key, error));
  CP_TRY(cp_bucketing_create(&view->arena, schema, &view->bucketing, error));
  if (view->bucketing.key == NULL) return CPAIMON_OK;
  CP_TRY(find_in_key(view, view->bucketing.key, &view->bucket_key, error));
  if (view->plan->has_misplaced_rows || view->bucket_key.count < view->bucketing.key->child_count)
    view->bucketing.key = NULL;
  return CPAIMON_OK;
}

/* Partitions and buckets. */

static CP_STATUS add_partition(cp_lookup_view *view, cp_bytes serialized, const int32_t *key_fields,
                               cp_buffer *key, cp_lookup_partition **out, cpaimon_error *error) {
  size_t number;
  cp_buffer_truncate(key, 0);
  CP_TRY(cp_key_bytes_add_serialized(key, view->scan->result->schema->partition_type, serialized,
                                     key_fields, view->partition_key.count, error));
  CP_TRY(cp_interner_add(&view->partition_keys, cp_buffer_bytes(key), &number, error));
  *out = CP_TRY_ALLOC(CP_ARENA_NEW(&view->arena, cp_lookup_partition, 1), error);
  **out = (cp_lookup_partition){view->buckets + view->bucket_count, 0,
                                view->bucketing.key != NULL ? -1 : 0, view->partitions[number]};
  view->partitions[number] = *out;
  return CPAIMON_OK;
}

/* Files that were written for different numbers of buckets leave no one bucket for a key. */
static void note_total_buckets(cp_lookup_partition *partition, const cp_split *split) {
  for (size_t i = 0; i < split->file_count && partition->total_buckets != 0; i++) {
    cp_manifest_entry entry;
    cp_file_record_unpack(split->files[i], &entry);
    bool agrees = partition->total_buckets < 0 || partition->total_buckets == entry.total_buckets;
    bool is_valid = entry.total_buckets > 0 && entry.total_buckets <= INT32_MAX &&
                    split->bucket < entry.total_buckets;
    partition->total_buckets = agrees && is_valid ? (int32_t)entry.total_buckets : 0;
  }
}

static CP_STATUS group_splits(cp_lookup_view *view, cp_buffer *key, cpaimon_error *error) {
  const cp_type *partition_type = view->scan->result->schema->partition_type;
  size_t count = cp_plan_split_count(view->plan);
  view->buckets = CP_TRY_ALLOC(CP_ARENA_NEW(&view->arena, cp_lookup_bucket, count), error);
  view->partitions =
      CP_TRY_ALLOC(CP_ARENA_NEW(&view->arena, const cp_lookup_partition *, count), error);
  int32_t *key_fields =
      CP_TRY_ALLOC(CP_ARENA_NEW(&view->arena, int32_t, view->partition_key.count), error);
  for (size_t i = 0; i < view->partition_key.count; i++) {
    key_fields[i] =
        cp_type_find_id(partition_type, view->key->children[view->partition_key.items[i]].id);
  }
  cp_lookup_partition *partition = NULL;
  cp_split_view last = {0};
  for (size_t i = 0; i < count; i++) {
    const cp_split *split = cp_plan_split(view->plan, i);
    cp_split_view next = cp_split_describe(split);
    if (partition == NULL || !cp_bytes_equal(next.partition, last.partition) ||
        next.bucket < last.bucket) {
      CP_TRY(add_partition(view, next.partition, key_fields, key, &partition, error));
    }
    if (partition->bucket_count == 0 || next.bucket != last.bucket) {
      view->buckets[view->bucket_count].number = next.bucket;
      view->buckets[view->bucket_count++].first_split = i;
      partition->bucket_count++;
    }
    view->buckets[view->bucket_count - 1].split_count++;
    note_total_buckets(partition, split);
    last = next;
  }
  return CPAIMON_OK;
}

static CP_STATUS fill_view(cp_lookup_view *view, cpaimon_monitor *monitor, cpaimon_error *error) {
  const cp_schema *schema = view->scan->result->schema;
  view->key =
      CP_TRY_ALLOC(cp_row_of_fields(&view->arena, schema->row, schema->primary_keys), error);
  if (cp_lookup_needs_scans(view->scan)) return CPAIMON_OK;
  view->scan->result->tests_placement = true;
  CP_TRY(cp_scan_plan(view->scan, monitor, &view->plan, error));
  CP_TRY(describe_columns(view, error));
  cp_buffer key = {0};
  cpaimon_status status = group_splits(view, &key, error);
  cp_buffer_destroy(&key);
  return status;
}

cpaimon_status cp_lookup_view_create(cp_scan *scan, cpaimon_monitor *monitor, cp_lookup_view **out,
                                     cpaimon_error *error) {
  cp_lookup_view *view = CP_TRY_ALLOC_ELSE(calloc(1, sizeof *view), cp_scan_release(scan), error);
  view->scan = scan;
  cpaimon_status status = fill_view(view, monitor, error);
  return CP_HAND_OVER(status, out, view, cp_lookup_view_release(view));
}

void cp_lookup_view_release(cp_lookup_view *view) {
  if (view == NULL || !cp_refcount_release(&view->owners)) return;
  for (size_t i = 0; i < view->bucket_count; i++) cp_lookup_runs_destroy(view->buckets[i].runs);
  cp_interner_destroy(&view->partition_keys);
  cp_read_context_destroy(&view->context);
  cp_arena_destroy(&view->arena);
  cp_plan_release(view->plan);
  cp_scan_release(view->scan);
  free(view);
}
