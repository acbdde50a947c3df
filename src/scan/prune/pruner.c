#include "scan/prune/pruner.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "base/platform/lock.h"
#include "expr/match/matcher.h"
#include "meta/binary_row.h"
#include "scan/prune/column_stats.h"
#include "table/key_values.h"

/* How much is remembered of the filter's outcomes. Past it, the filter is worked out anew for each
 * new partition, and buckets are chosen as for any partition. */
enum { MOST_MEMO_BYTES = 16 << 20 };

/* A scan may offer columns that the table lacks, or offer the table's in another type. */
static CP_STATUS keep_stored_leaf(void *context, cp_arena *arena, const cp_filter *leaf,
                                  const cp_filter **out, cpaimon_error *error) {
  (void)arena;
  (void)error;
  const cp_type *row = ((const cp_schema *)context)->row;
  int32_t position = cp_type_find_id(row, leaf->path[0]->id);
  bool is_stored =
      position >= 0 && cp_type_equal(row->children[position].type, leaf->path[0]->type);
  *out = is_stored ? leaf : NULL;
  return CPAIMON_OK;
}

static void note_leaf(void *context, const cp_filter *leaf) {
  cp_pruner *pruner = context;
  bool is_on_partition = cp_partition_position(pruner->partition_type, leaf) >= 0;
  pruner->uses_sidecars |= is_on_partition;
  pruner->needs_stats |= !is_on_partition;
}

/* A key table's bucket key cannot be retyped, but an append table's can, which changes its hash. */
static CP_STATUS check_key_types(cp_pruner *pruner, const cp_branch_scan *scan,
                                 cpaimon_monitor *monitor, cpaimon_error *error) {
  const cp_type *key = pruner->bucketing.key;
  int64_t newest = CP_MAX(scan->schema->id, scan->table->schema->id);
  for (int64_t id = newest; id >= 0 && pruner->bucketing.key != NULL; id--) {
    cp_schema *schema;
    cpaimon_status status = cp_stored_table_schema(scan->table, id, monitor, &schema, error);
    if (status == CPAIMON_NOT_FOUND) { /* The key may have had any type then. */
      pruner->bucketing.key = NULL;
      return CPAIMON_OK;
    }
    CP_TRY(status);
    for (const cp_field *field = key->children; field < key->children + key->child_count; field++) {
      int32_t position = cp_type_find_id(schema->row, field->id);
      if (position < 0 || !cp_type_equal(schema->row->children[position].type, field->type)) {
        pruner->bucketing.key = NULL;
      }
    }
  }
  return CPAIMON_OK;
}

typedef struct key_search {
  const cp_type *key;
  bool is_found;
} key_search;

static void note_key_leaf(void *context, const cp_filter *leaf) {
  key_search *search = context;
  search->is_found |=
      leaf->op == CP_FILTER_IN && cp_type_find_id(search->key, leaf->path[0]->id) >= 0;
}

static CP_STATUS prepare_buckets(cp_pruner *pruner, const cp_branch_scan *scan,
                                 cpaimon_monitor *monitor, cpaimon_error *error) {
  CP_TRY(cp_bucketing_create(&pruner->arena, scan->schema, &pruner->bucketing, error));
  key_search search = {pruner->bucketing.key};
  if (search.key != NULL) cp_filter_visit(pruner->filter, note_key_leaf, &search);
  if (!search.is_found) {
    pruner->bucketing.key = NULL;
  } else if (scan->engine == CP_ENGINE_NONE) {
    CP_TRY(check_key_types(pruner, scan, monitor, error));
  }
  return cp_bucket_keys_create(&pruner->arena, &pruner->bucketing, pruner->filter,
                               &pruner->bucket_keys, error);
}

cpaimon_status cp_pruner_init(cp_pruner *pruner, const cp_branch_scan *scan,
                              const cp_plan_request *request, cpaimon_monitor *monitor,
                              cpaimon_error *error) {
  *pruner = (cp_pruner){.request = request,
                        .schema = scan->schema,
                        .partition_type = scan->schema->partition_type,
                        .only_bucket = -1};
  if (CP_OPTION_IS_SET(scan->config->only_bucket)) {
    int64_t bucket = CP_TRY_OPTION(scan->config->only_bucket, error);
    if (bucket < 0 || bucket > INT32_MAX) {
      return cp_fail(error, CPAIMON_INVALID, "the option 'scan.bucket' is not a bucket's number");
    }
    pruner->only_bucket = (int32_t)bucket;
  }
  if (!request->ignores_filter && scan->filter != NULL) {
    CP_TRY(cp_filter_rewrite(&pruner->arena, scan->filter, keep_stored_leaf, scan->schema,
                             &pruner->filter, error));
  }
  cp_filter_visit(pruner->filter, note_leaf, pruner);
  if (pruner->filter != NULL) {
    CP_TRY(cp_partition_classes_create(&pruner->arena, pruner->partition_type, pruner->filter,
                                       &pruner->classes, error));
    CP_TRY(prepare_buckets(pruner, scan, monitor, error));
  } else if (scan->tests_placement) {
    CP_TRY(cp_bucketing_create(&pruner->arena, scan->schema, &pruner->bucketing, error));
  }
  pruner->uses_sidecars |=
      pruner->bucket_keys != NULL || pruner->only_bucket >= 0 || request->accepts_partition != NULL;
  pruner->uses_sidecars &= scan->config->uses_sidecars.value;
  return CPAIMON_OK;
}

static void destroy_memo(cp_result_memo *memo) {
  free(memo->items);
  cp_interner_destroy(&memo->names);
}

void cp_pruner_destroy(cp_pruner *pruner) {
  destroy_memo(&pruner->by_partition);
  destroy_memo(&pruner->by_class);
  destroy_memo(&pruner->by_remainder);
  cp_buffer_destroy(&pruner->class_name);
  cp_arena_destroy(&pruner->arena);
}

void cp_pruner_distrust_buckets(cp_pruner *pruner) {
  pruner->bucketing.key = NULL;
  pruner->bucket_keys = NULL;
  destroy_memo(&pruner->by_partition);
  destroy_memo(&pruner->by_class);
  pruner->by_partition = pruner->by_class = (cp_result_memo){0};
}

bool cp_pruner_accepts_buckets(const cp_pruner *pruner, const cp_bucket_keys *keys,
                               cp_bucket_memo *memo, int64_t least, int64_t greatest,
                               int64_t total_buckets) {
  if (pruner->only_bucket >= 0) {
    if (pruner->only_bucket < least || pruner->only_bucket > greatest) return false;
    least = greatest = pruner->only_bucket;
  }
  if (least < 0 && pruner->request->sees_postponed) return true;
  if (greatest < 0) return false;
  cp_bucket_choice choice;
  return keys == NULL || total_buckets <= 0 || total_buckets > INT32_MAX ||
         !cp_bucket_keys_choose(keys, (int32_t)total_buckets, memo, &choice) ||
         cp_bucket_choice_overlaps(choice, least, greatest);
}

bool cp_pruner_list_buckets(const cp_pruner *pruner, const cp_bucket_keys *keys,
                            int32_t total_buckets, cp_bucket_memo *memo, cp_bucket_choice *out) {
  if (pruner->only_bucket >= 0) {
    *out = (cp_bucket_choice){&pruner->only_bucket, 1};
    return true;
  }
  return keys != NULL && total_buckets > 0 && !pruner->request->sees_postponed &&
         cp_bucket_keys_choose(keys, total_buckets, memo, out);
}

typedef struct manifest_probe {
  const cp_type *partition_type;
  const cp_manifest *manifest;
} manifest_probe;

static bool manifest_may_match(void *context, const cp_filter *leaf) {
  const manifest_probe *probe = context;
  int32_t position = cp_partition_position(probe->partition_type, leaf);
  if (position < 0) return true;
  const cp_manifest *manifest = probe->manifest;
  cp_column_stats stats =
      cp_manifest_stats_column(&manifest->partition_stats, (size_t)position, cp_filter_type(leaf),
                               manifest->added_files + manifest->deleted_files);
  return cp_filter_leaf_may_match(leaf, &stats);
}

static bool has_bounds(int64_t least, int64_t greatest) {
  return least != CP_ABSENT && greatest != CP_ABSENT && least <= greatest;
}

bool cp_pruner_accepts_manifest(const cp_pruner *pruner, const cp_manifest *manifest,
                                cp_bucket_memo *memo) {
  if (has_bounds(manifest->min_level, manifest->max_level) &&
      (manifest->max_level < pruner->request->min_level ||
       manifest->min_level > pruner->request->max_level)) {
    return false;
  }
  /* A writer that ignores the bucket function shows only in the manifest itself. */
  bool trusts_hash = pruner->bucketing.function == CP_BUCKET_MURMUR;
  return !has_bounds(manifest->min_bucket, manifest->max_bucket) ||
         cp_pruner_accepts_buckets(pruner, trusts_hash ? pruner->bucket_keys : NULL, memo,
                                   manifest->min_bucket, manifest->max_bucket,
                                   manifest->total_buckets);
}

bool cp_pruner_accepts_partition_bounds(const cp_pruner *pruner, const cp_manifest *manifest) {
  const cp_type *type = pruner->partition_type;
  return cp_manifest_stats_width(&manifest->partition_stats) != type->child_count ||
         cp_filter_may_match(pruner->filter, manifest_may_match, &(manifest_probe){type, manifest});
}

typedef struct known_partition {
  const cp_type *type;
  const cp_value *values;
} known_partition;

static CP_STATUS settle_leaf(void *context, cp_arena *arena, const cp_filter *leaf,
                             const cp_filter **out, cpaimon_error *error) {
  (void)arena;
  (void)error;
  const known_partition *known = context;
  int32_t position = cp_partition_position(known->type, leaf);
  *out = position < 0 ? leaf
                      : cp_filter_constant(cp_filter_leaf_matches(leaf, &known->values[position]));
  return CPAIMON_OK;
}

static const cp_partition_result *recall(const cp_result_memo *memo, cp_bytes name) {
  size_t number;
  return cp_interner_find(&memo->names, name, &number) ? memo->items[number] : NULL;
}

/* Keeps a copy of the result, which becomes the memo's last item. */
static CP_STATUS remember(cp_pruner *pruner, cp_result_memo *memo, cp_bytes name,
                          const cp_partition_result *result, cpaimon_error *error) {
  cp_partition_result *copy =
      CP_TRY_ALLOC(CP_ARENA_NEW(&pruner->arena, cp_partition_result, 1), error);
  *copy = *result;
  size_t number;
  CP_TRY(CP_LIST_MAKE_ROOM(memo, error));
  CP_TRY(cp_interner_add(&memo->names, name, &number, error));
  memo->items[memo->count++] = copy;
  return CPAIMON_OK;
}

/* Appends a key for a residual filter. Its leaves are the pruner's, so addresses identify them. */
static void name_remainder(const cp_filter *filter, cp_buffer *out) {
  uintptr_t word =
      cp_filter_is_leaf(filter) ? (uintptr_t)filter : 4 * filter->child_count + filter->op;
  cp_buffer_append(out, &word, sizeof word);
  for (size_t i = 0; cp_filter_is_tuples(filter) && i < filter->matcher->tuples.width; i++) {
    const cp_tuple_column *column = &filter->matcher->tuples.columns[i];
    name_remainder(column->leaf, out);
    cp_buffer_append(out, &column->span, sizeof column->span);
  }
  for (size_t i = 0; i < filter->child_count; i++) name_remainder(filter->children[i], out);
}

static CP_STATUS choose_keys(cp_pruner *pruner, const cp_filter *remainder,
                             cp_partition_result *result, cpaimon_error *error) {
  cp_buffer name = {0};
  name_remainder(remainder, &name);
  cpaimon_status status;
  CP_TRY_OR(done, cp_buffer_check(&name, error));
  const cp_partition_result *known = recall(&pruner->by_remainder, cp_buffer_bytes(&name));
  if (known != NULL) {
    result->bucket_keys = known->bucket_keys;
  } else if (pruner->remainder_bytes < MOST_MEMO_BYTES) {
    const cp_bucket_keys *keys;
    CP_TRY_OR(done,
              cp_bucket_keys_create(&pruner->arena, &pruner->bucketing, remainder, &keys, error));
    if (keys != NULL) result->bucket_keys = keys;
    pruner->remainder_bytes += name.size + (keys != NULL ? keys->count * sizeof *keys->hashes : 0);
    status = remember(pruner, &pruner->by_remainder, cp_buffer_bytes(&name), result, error);
  }

done:
  cp_buffer_destroy(&name);
  return status;
}

/* What remains of the filter can be as long as the filter, so it is not kept. */
static CP_STATUS apply_filter(cp_pruner *pruner, cp_partition_result *result,
                              cpaimon_error *error) {
  cp_arena scratch = {0};
  const cp_filter *remainder;
  cpaimon_status status;
  CP_TRY_OR(done, cp_filter_rewrite(&scratch, pruner->filter, settle_leaf,
                                    &(known_partition){pruner->partition_type, result->values},
                                    &remainder, error));
  result->is_settled = remainder == NULL;
  result->is_rejected = remainder != NULL && remainder->op == CP_FILTER_FALSE;
  if (pruner->bucketing.key != NULL && remainder != pruner->filter && !result->is_settled &&
      !result->is_rejected) {
    status = choose_keys(pruner, remainder, result, error);
  }

done:
  cp_arena_destroy(&scratch);
  return status;
}

static CP_STATUS check_by_class(cp_pruner *pruner, cp_bytes partition, cp_partition_result *result,
                                cpaimon_error *error) {
  result->bucket_keys = pruner->bucket_keys;
  cpaimon_status status = cp_partition_decode(&pruner->arena, pruner->partition_type, partition,
                                              &result->values, error);
  /* A replaced table's old partitions can have other types, but their files have been deleted. If
   * one is left, making its split fails. */
  if (status != CPAIMON_OK) return status == CPAIMON_CORRUPT ? CPAIMON_OK : status;
  cp_buffer *name = &pruner->class_name;
  cp_buffer_truncate(name, 0);
  cp_partition_class_name(&pruner->classes, result->values, name);
  CP_TRY(cp_buffer_check(name, error));
  const cp_partition_result *known = recall(&pruner->by_class, cp_buffer_bytes(name));
  if (known != NULL) {
    const cp_value *values = result->values;
    *result = *known;
    result->values = values;
    return CPAIMON_OK;
  }
  CP_TRY(apply_filter(pruner, result, error));
  if (cp_interner_footprint(&pruner->by_class.names) >= MOST_MEMO_BYTES) return CPAIMON_OK;
  return remember(pruner, &pruner->by_class, cp_buffer_bytes(name), result, error);
}

static CP_STATUS check_partition(cp_pruner *pruner, cp_bytes partition,
                                 const cp_partition_result **out, cpaimon_error *error) {
  cp_result_memo *memo = &pruner->by_partition;
  *out = recall(memo, partition);
  if (*out != NULL) return CPAIMON_OK;
  const char *copy = CP_TRY_ALLOC(cp_arena_copy(&pruner->arena, partition), error);
  cp_bytes kept = cp_bytes_of(copy, partition.size);
  cp_partition_result result = {.is_settled = true};
  if (pruner->filter != NULL) CP_TRY(check_by_class(pruner, kept, &result, error));
  const cp_plan_request *request = pruner->request;
  if (!result.is_rejected && request->accepts_partition != NULL) {
    result.is_rejected = !request->accepts_partition(request->context, kept);
  }
  CP_TRY(remember(pruner, memo, partition, &result, error));
  *out = memo->items[memo->count - 1];
  return CPAIMON_OK;
}

cpaimon_status cp_pruner_check_partition(cp_pruner *pruner, cp_bytes partition,
                                         const cp_partition_result **out, cpaimon_error *error) {
  cp_lock(&pruner->lock);
  cpaimon_status status = check_partition(pruner, partition, out, error);
  cp_unlock(&pruner->lock);
  return status;
}

typedef struct stored_partition {
  const cp_type *type;
  cp_binary_row row;
} stored_partition;

static bool leaf_surely_matches(void *context, const cp_filter *leaf) {
  const stored_partition *partition = context;
  int32_t position = cp_partition_position(partition->type, leaf);
  cp_value value;
  return position >= 0 &&
         cp_binary_row_get(&partition->row, (size_t)position, cp_filter_type(leaf), &value, NULL) ==
             CPAIMON_OK &&
         cp_filter_leaf_matches(leaf, &value) && !cp_filter_leaf_is_undecided(leaf, &value);
}

/* A filter has no NOT, so if it holds with every other leaf false, it holds whatever they are. */
bool cp_partition_satisfies_filter(cp_bytes partition, const cp_type *type,
                                   const cp_filter *filter) {
  if (filter == NULL) return true;
  stored_partition stored = {type};
  return cp_binary_row_open(partition, &stored.row) &&
         stored.row.field_count == stored.type->child_count &&
         cp_filter_may_match(filter, leaf_surely_matches, &stored);
}
