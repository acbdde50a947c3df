/* The changed buckets fall into groups that no row can leave: mostly a partition. A group with
 * splits on one side only is passed on as it is read, and any other goes to a comparer. */
#include "query/diff/differences.h"

#include <stdlib.h>

#include "expr/match/by_value.h"
#include "query/diff/changed_buckets.h"
#include "read/file/record_fields.h"

/* Of the memory limit, one part is for each side's read, and one for the comparer. */
enum { MEMORY_PARTS = 3 };

static bool is_key_position(const cp_schema *schema, int32_t position) {
  for (size_t i = 0; i < schema->primary_keys.count; i++) {
    if (schema->primary_keys.items[i] == position) return true;
  }
  return false;
}

/* Masked keys are neither unique nor in order. */
static bool pairs_by_key(const cp_scan *states) {
  const cp_schema *schema = states->result->schema;
  for (size_t i = 0; i < states->rules.mask_count; i++) {
    if (is_key_position(schema, states->rules.masks[i].position)) return false;
  }
  return schema->primary_keys.count > 0;
}

/* A condition on the values of a key table would turn the other half of an update into a -D or a
 * +I, so it waits for the differences. */
static CP_STATUS keep_early_leaf(void *context, cp_arena *arena, const cp_filter *leaf,
                                 const cp_filter **out, cpaimon_error *error) {
  (void)arena;
  (void)error;
  const cp_schema *schema = context;
  int32_t position = cp_type_find_id(schema->row, leaf->path[0]->id);
  bool is_early =
      schema->primary_keys.count > 0 ? is_key_position(schema, position) : position >= 0;
  *out = is_early && !cp_filter_can_be_undecided(leaf) ? leaf : NULL;
  return CPAIMON_OK;
}

cpaimon_status cp_differences_prepare(cp_scan *states, const cp_branch_scan *result,
                                      cpaimon_error *error) {
  cp_branch_scan *stored = states->stored;
  states->is_compared = true;
  size_t part = result->runtime->memory_limit / MEMORY_PARTS + 1;
  CP_TRY(cp_branch_scan_run_on(states->result, result->runtime, 0, (int64_t)part, error));
  if (states->fallback != NULL) return CPAIMON_OK;
  stored->key_order = states->result->key_order =
      pairs_by_key(states) && !stored->config->is_clustered.value;
  if (states->rules.mask_count > 0 || result->filter == NULL) return CPAIMON_OK;
  const cp_filter *terms[] = {NULL, stored->filter};
  CP_TRY(cp_filter_rewrite(&stored->arena, result->filter, keep_early_leaf, stored->schema,
                           &terms[0], error));
  if (terms[0] == NULL) return CPAIMON_OK;
  return cp_filter_join(&stored->arena, CP_FILTER_AND, terms, terms[1] != NULL ? 2 : 1,
                        &stored->filter, error);
}

typedef struct differences {
  cp_batches base;
  cp_differences_request request;
  cpaimon_monitor *monitor;
  cp_changed_buckets buckets;
  size_t next_bucket;
  cp_buffer kinds;
  /* The group at hand has one of these. */
  cp_comparer *comparer;
  cp_batches *lone_side;
  cp_row_kind lone_kind;
} differences;

static bool keys_name_partitions(const cp_schema *schema) {
  for (size_t i = 0; i < schema->partition_keys.count; i++) {
    if (!is_key_position(schema, schema->partition_keys.items[i])) return false;
  }
  return true;
}

static bool has_partition_groups(const cp_scan *states) {
  const cp_schema *schema = states->result->schema;
  if (pairs_by_key(states)) return keys_name_partitions(schema);
  return states->rules.mask_count == 0; /* Masked rows of two partitions may be equal. */
}

/* The group that starts at this bucket. */
static cp_comparer_input group_at(const differences *self, size_t first) {
  const cp_changed_bucket *bucket = &self->buckets.items[first];
  cp_comparer_input group = {
      .scan = self->request.states,
      .buckets = bucket,
      .sides = {{bucket->sides[CP_FROM].items}, {bucket->sides[CP_TO].items}},
      .bytes = self->request.result->runtime->memory_limit / MEMORY_PARTS,
      .monitor = self->monitor};
  bool ends_with_partition = has_partition_groups(group.scan);
  cp_bytes partition = cp_changed_bucket_partition(bucket);
  for (; bucket < self->buckets.items + self->buckets.count; bucket++, group.bucket_count++) {
    if (ends_with_partition && !cp_bytes_equal(partition, cp_changed_bucket_partition(bucket)))
      break;
    for (int side = 0; side < CP_END_COUNT; side++)
      group.sides[side].count += bucket->sides[side].count;
  }
  return group;
}

/* Later groups of the same side join the read, so that many small ones keep all cores busy. */
static CP_STATUS begin_lone_side(differences *self, const cp_comparer_input *group, int side,
                                 cpaimon_error *error) {
  cp_split_span splits = group->sides[side];
  while (self->next_bucket < self->buckets.count) {
    cp_comparer_input next = group_at(self, self->next_bucket);
    if (next.sides[1 - side].count > 0) break;
    splits.count += next.sides[side].count;
    self->next_bucket += next.bucket_count;
  }
  self->lone_kind = cp_kind_of_side(side);
  return cp_comparer_read(group, splits, &self->lone_side, error);
}

static CP_STATUS begin_group(differences *self, cpaimon_error *error) {
  cp_comparer_input group = group_at(self, self->next_bucket);
  self->next_bucket += group.bucket_count;
  for (int side = 0; side < CP_END_COUNT; side++) {
    if (group.sides[1 - side].count == 0) return begin_lone_side(self, &group, side, error);
  }
  if (!pairs_by_key(group.scan)) return cp_multiset_comparer_open(&group, &self->comparer, error);
  bool keys_stay;
  CP_TRY(cp_keys_stay_in_buckets(&group, &keys_stay, error));
  keys_stay &= group.bucket_count == 1 || has_partition_groups(group.scan);
  return cp_key_comparer_open(&group, keys_stay, &self->comparer, error);
}

static void end_group(differences *self) {
  if (self->comparer != NULL) self->comparer->close(self->comparer);
  if (self->lone_side != NULL) self->lone_side->close(self->lone_side);
  self->comparer = NULL;
  self->lone_side = NULL;
}

/* Leaves `rows` empty at the end. */
static CP_STATUS find_rows(differences *self, cp_vector *rows, cpaimon_error *error) {
  const cp_branch_scan *states = self->request.states->result;
  cp_buffer_truncate(&self->kinds, 0);
  for (;;) {
    cp_vector_destroy(rows);
    if (self->comparer != NULL) {
      CP_TRY(cp_vector_init(rows, states->output, states->runtime->memory, error));
      CP_TRY(self->comparer->next(self->comparer, rows, &self->kinds, error));
    } else if (self->lone_side != NULL) {
      CP_TRY(self->lone_side->next(self->lone_side, rows, error));
      if (rows->length > 0) cp_kinds_add(&self->kinds, self->lone_kind, rows->length);
    }
    if (rows->length > 0) return cp_buffer_check(&self->kinds, error);
    end_group(self);
    if (self->next_bucket == self->buckets.count) return CPAIMON_OK;
    CP_TRY(begin_group(self, error));
  }
}

static CP_STATUS add_kinds(const differences *self, cp_vector *rows, cp_vector *out,
                           cpaimon_error *error) {
  const cp_type *type = self->base.type;
  size_t count = rows->length, width = rows->type->child_count;
  CP_TRY(cp_vector_init(out, type, self->request.result->runtime->memory, error));
  for (size_t i = 0; i < width; i++) cp_vector_move(&out->children[i], &rows->children[i]);
  CP_TRY(cp_append_kind_names(&out->children[width], (uint8_t *)self->kinds.data, count, error));
  if (width + 1 < type->child_count) {
    cp_value id = {.integer = self->request.snapshot_id};
    CP_TRY(cp_vector_append_value(&out->children[width + 1], &id, count, error));
  }
  return cp_vector_commit(out, count, NULL, 0, error);
}

static CP_STATUS next_batch(cp_batches *batches, cp_vector *out, cpaimon_error *error) {
  differences *self = (differences *)batches;
  cp_vector rows = {0};
  cpaimon_status status = find_rows(self, &rows, error);
  if (status == CPAIMON_OK && rows.length > 0) status = add_kinds(self, &rows, out, error);
  if (status != CPAIMON_OK) cp_vector_destroy(out);
  cp_vector_destroy(&rows);
  return status;
}

static void close_batches(cp_batches *batches) {
  differences *self = (differences *)batches;
  end_group(self);
  cp_changed_buckets_destroy(&self->buckets);
  cp_buffer_destroy(&self->kinds);
  cp_plan_release(self->request.before);
  cp_plan_release(self->request.plan);
  cp_branch_scan_release(self->request.result);
  cp_scan_release(self->request.states);
  cpaimon_monitor_release(self->monitor);
  free(self);
}

cpaimon_status cp_differences_open(const cp_differences_request *request, cpaimon_monitor *monitor,
                                   cp_batches **out, cpaimon_error *error) {
  differences *self = CP_TRY_ALLOC(malloc(sizeof *self), error);
  *self = (differences){.base = {request->result->row, true, next_batch, close_batches},
                        .request = *request,
                        .monitor = cp_monitor_retain(monitor)};
  CP_RETAIN(request->states);
  CP_RETAIN(request->result);
  cp_plan_retain(request->plan);
  if (request->before != NULL) cp_plan_retain(request->before);
  cpaimon_status status = cp_changed_buckets_list(request, &self->buckets, error);
  if (status != CPAIMON_OK) {
    close_batches(&self->base);
    return status;
  }
  cp_read_spec spec = cp_read_spec_of(request->result);
  return cp_batches_filter_and_limit(&self->base, &spec, out, error);
}
