#include "scan/manifests/manifest_batch.h"

#include <stdlib.h>

enum {
  BYTES_A_THREAD = 16 << 20,
  MOST_BYTES = 128 << 20,
  ROUND_TRIP_BYTES = 256 << 10 /* A smaller remote manifest comes sooner without its sidecar. */
};

static bool has_chosen_entries(cp_load_choice choice, const cp_manifest *manifest) {
  return (choice != CP_LOAD_REMOVED && manifest->added_files > 0) ||
         (choice != CP_LOAD_ADDED && manifest->deleted_files > 0);
}

/* Replacing a table can change its partition columns, and so the meaning of a manifest's bounds.
 * Passing over old ADDs does no harm, but passing over their DELETEs would bring the files back. */
static CP_STATUS may_delete_replaced_files(const cp_load_request *request,
                                           const cp_manifest *manifest, bool *out,
                                           cpaimon_error *error) {
  const cp_schema *current = request->pruner->schema;
  *out = false;
  if (manifest->deleted_files == 0 || manifest->schema_id == current->id) return CPAIMON_OK;
  cp_schema *schema;
  cpaimon_status status =
      cp_stored_table_schema(request->table, manifest->schema_id, request->monitor, &schema, error);
  if (status != CPAIMON_OK && status != CPAIMON_NOT_FOUND) return status;
  *out = status != CPAIMON_OK || !cp_type_equal(schema->partition_type, current->partition_type);
  return CPAIMON_OK;
}

static CP_STATUS is_needed(const cp_load_request *request, const cp_manifest *manifest,
                           cp_bucket_memo *memo, bool *out, cpaimon_error *error) {
  *out = has_chosen_entries(request->choice, manifest);
  if (!*out || request->pruner == NULL) return CPAIMON_OK;
  *out = cp_pruner_accepts_manifest(request->pruner, manifest, memo);
  if (*out && !cp_pruner_accepts_partition_bounds(request->pruner, manifest)) {
    CP_TRY(may_delete_replaced_files(request, manifest, out, error));
  }
  request->counts->manifests++;
  request->counts->pruned[CP_STEP_MANIFESTS] += !*out;
  return CPAIMON_OK;
}

static CP_STATUS fetch_whole(cp_batched_manifest *opened, cpaimon_error *error) {
  opened->blocks.ranges.count = 0;
  opened->blocks.entries = opened->manifest->added_files + opened->manifest->deleted_files;
  CP_TRY(cp_manifest_file_fetch(&opened->file, error));
  return cp_byte_ranges_add(&opened->blocks.ranges, 0, INT64_MAX, error);
}

static CP_STATUS open_file(const cp_load_request *request, cp_batched_manifest *opened,
                           cpaimon_error *error) {
  const cp_manifest *manifest = opened->manifest;
  cp_stored_table *table = request->table;
  CP_TRY(cp_manifest_file_open(table, (const char *)manifest->name.data, manifest->size,
                               request->monitor, &opened->file, error));
  cp_file_version version = {table->identity};
  CP_TRY(cp_source_use_cache(opened->file.source, &version, error));
  cp_bytes name;
  if (request->pruner == NULL || !request->pruner->uses_sidecars ||
      (cp_source_is_remote(opened->file.source) && manifest->size < ROUND_TRIP_BYTES) ||
      !cp_encoded_list_find_suffix(manifest->extra_files, CP_SIDECAR_SUFFIX, &name)) {
    return fetch_whole(opened, error);
  }
  const char *location;
  CP_TRY(cp_manifest_folder_locate(table, name, &opened->file.arena, &location, error));
  return cp_source_open_whole_cached(table->io, location, &version, request->monitor,
                                     &opened->sidecar, error);
}

cpaimon_status cp_manifest_batch_open(cp_manifest_batch *batch, const cp_load_request *request,
                                      size_t *position, cp_bucket_memo *memo,
                                      cpaimon_error *error) {
  int threads = cp_pool_threads(request->pool);
  int64_t room = CP_MIN((int64_t)BYTES_A_THREAD * threads, MOST_BYTES);
  while (*position < request->manifests->count && batch->count < CP_MANIFESTS_PER_BATCH &&
         room > 0) {
    const cp_manifest *manifest = &request->manifests->items[(*position)++];
    bool is_wanted;
    CP_TRY(is_needed(request, manifest, memo, &is_wanted, error));
    if (!is_wanted) continue;
    cp_batched_manifest *opened = &batch->files[batch->count++];
    *opened = (cp_batched_manifest){manifest};
    CP_TRY(open_file(request, opened, error));
    room -= manifest->size;
  }
  return CPAIMON_OK;
}

typedef struct block_filter {
  cp_pruner *pruner;
  cp_bucket_memo *memo;
} block_filter;

static CP_STATUS accepts_partition(void *context, cp_bytes partition, bool *out,
                                   cpaimon_error *error) {
  const cp_partition_result *result;
  CP_TRY(cp_pruner_check_partition(((block_filter *)context)->pruner, partition, &result, error));
  *out = !result->is_rejected;
  return CPAIMON_OK;
}

static bool accepts_bucket(void *context, int32_t bucket, int32_t total_buckets) {
  const block_filter *filter = context;
  return cp_pruner_accepts_buckets(filter->pruner, filter->pruner->bucket_keys, filter->memo,
                                   bucket, bucket, total_buckets);
}

/* A sidecar only saves work, so one that is missing or damaged is passed over. */
static CP_STATUS consult_sidecar(const cp_load_request *request, cp_batched_manifest *opened,
                                 cp_bucket_memo *memo, cpaimon_error *error) {
  CP_TRY(cp_source_await(&opened->sidecar, request->monitor, error));
  cp_block_test test = {&(block_filter){request->pruner, memo}, accepts_partition, accepts_bucket};
  cp_bytes bytes;
  cpaimon_error failure;
  cpaimon_status status = cp_source_read_whole(opened->sidecar, &bytes, &failure);
  if (status == CPAIMON_OK) {
    status = cp_sidecar_choose_blocks(bytes, opened->manifest, &test, &opened->blocks, &failure);
  }
  cp_source_note_outcome(opened->sidecar, status);
  cp_source_close(opened->sidecar);
  opened->sidecar = NULL;
  if (status == CPAIMON_NO_MEMORY || status == CPAIMON_CANCELLED) {
    return cp_fail_from(error, &failure);
  }
  if (status != CPAIMON_OK) return fetch_whole(opened, error);
  return cp_manifest_file_fetch_blocks(&opened->file, opened->blocks.header_size,
                                       &opened->blocks.ranges, error);
}

static void close_file(cp_batched_manifest *opened) {
  cp_source_close(opened->sidecar);
  cp_manifest_file_close(&opened->file);
  free(opened->blocks.ranges.items);
}

static void drop_unwanted_files(cp_manifest_batch *batch, const cp_load_request *request) {
  size_t kept = 0;
  for (size_t i = 0; i < batch->count; i++) {
    if (batch->files[i].blocks.ranges.count > 0) {
      batch->files[kept++] = batch->files[i];
    } else {
      close_file(&batch->files[i]);
      request->counts->pruned[CP_STEP_MANIFESTS]++;
    }
  }
  batch->count = kept;
}

static CP_STATUS prepare_later_file(void *context, size_t index, int worker, cpaimon_error *error) {
  (void)worker;
  cp_batched_manifest *files = context;
  return cp_manifest_file_prepare(&files[index + 1].file, cp_manifest_entry_layout, &files[0].file,
                                  error);
}

/* With a prefilter, all of a manifest's files count as pruned until their block is decoded. */
static void set_prefilter(const cp_load_request *request, cp_batched_manifest *opened,
                          cp_bucket_memo *memo) {
  bool has_used_sidecar = opened->blocks.header_size > 0;
  if (request->pruner == NULL || request->choice != CP_LOAD_LIVE || has_used_sidecar) return;
  const cp_manifest *manifest = opened->manifest;
  opened->prefilter =
      cp_bucket_prefilter_for(request->pruner, manifest, &opened->file.decoder, memo);
  if (opened->prefilter.count > 0) {
    request->counts->pruned[CP_STEP_BUCKET] += manifest->added_files - manifest->deleted_files;
  }
}

cpaimon_status cp_manifest_batch_prepare(cp_manifest_batch *batch, const cp_load_request *request,
                                         cp_bucket_memo *memo, cpaimon_error *error) {
  for (cp_batched_manifest *opened = batch->files; opened < batch->files + batch->count; opened++) {
    if (opened->sidecar != NULL) CP_TRY(consult_sidecar(request, opened, memo, error));
  }
  drop_unwanted_files(batch, request);
  if (batch->count == 0) return CPAIMON_OK;
  for (size_t i = 0; i < batch->count; i++) {
    CP_TRY(cp_source_await(&batch->files[i].file.source, request->monitor, error));
  }
  CP_TRY(cp_manifest_file_prepare(&batch->files[0].file, cp_manifest_entry_layout, NULL, error));
  CP_TRY(cp_pool_for_each(request->pool, batch->count - 1, prepare_later_file, batch->files,
                          request->monitor, error));
  for (size_t i = 0; i < batch->count; i++) set_prefilter(request, &batch->files[i], memo);
  return CPAIMON_OK;
}

void cp_manifest_batch_close(cp_manifest_batch *batch) {
  while (batch->count > 0) close_file(&batch->files[--batch->count]);
}
