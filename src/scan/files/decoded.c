/* Manifests are taken in waves: while one is decoded, the next is fetched. Within a wave, threads
 * take ranges of bytes, so that one large manifest fills every core. */
#include "scan/files/decoded.h"

#include <stdlib.h>

#include "base/array.h"
#include "scan/files/block_decoder.h"

enum { WAVE_FILES = 64, WAVE_BYTES_A_THREAD = 16 << 20, TASK_BYTES = 512 << 10 };

typedef struct wave_file {
  const cp_manifest *manifest;
  cp_manifest_file file;
  int64_t entries;
} wave_file;

typedef struct wave {
  wave_file files[WAVE_FILES];
  size_t count;
} wave;

typedef struct task {
  wave_file *source; /* Only while its wave lasts. */
  cp_byte_range range;
  int worker;
  cp_file_batch *batches;
  int64_t entries;
} task;

typedef struct decoding {
  const cp_load_request *request;
  cp_pool *pool;
  cp_block_decoder *decoders;
  int decoder_count;
  size_t next_manifest;
  wave waves[2];
  wave *current;
  struct {
    task *items;
    size_t count;
    size_t capacity;
  } tasks;
  size_t first_task; /* Of the current wave. */
} decoding;

static bool has_chosen_entries(cp_load_choice choice, const cp_manifest *manifest) {
  return (choice != CP_LOAD_REMOVED && manifest->added_files > 0) ||
         (choice != CP_LOAD_ADDED && manifest->deleted_files > 0);
}

static bool is_needed(decoding *d, const cp_manifest *manifest) {
  const cp_load_request *request = d->request;
  if (!has_chosen_entries(request->choice, manifest)) return false;
  if (request->pruner == NULL) return true;
  bool is_accepted = cp_pruner_accepts_manifest(request->pruner, manifest, &d->decoders->buckets);
  request->tally->manifests++;
  request->tally->pruned[CP_STEP_MANIFESTS] += !is_accepted;
  return is_accepted;
}

static CP_STATUS open_wave(decoding *d, wave *next, cpaimon_error *error) {
  const cp_load_request *request = d->request;
  int64_t room = (int64_t)WAVE_BYTES_A_THREAD * CP_MIN(d->decoder_count, 16);
  while (d->next_manifest < request->manifests->count && next->count < WAVE_FILES && room > 0) {
    const cp_manifest *manifest = &request->manifests->items[d->next_manifest++];
    if (!is_needed(d, manifest)) continue;
    wave_file *opened = &next->files[next->count++];
    *opened = (wave_file){manifest};
    CP_TRY(cp_manifest_file_open(request->table, (const char *)manifest->name.data, manifest->size,
                                 request->monitor, &opened->file, error));
    CP_TRY(cp_manifest_file_fetch(&opened->file, error));
    room -= manifest->size;
  }
  return CPAIMON_OK;
}

static void close_wave(wave *done) {
  while (done->count > 0) cp_manifest_file_close(&done->files[--done->count].file);
}

static cpaimon_status prepare_later_file(void *context, size_t index, int worker,
                                         cpaimon_error *error) {
  (void)worker;
  wave_file *files = ((decoding *)context)->current->files;
  return cp_manifest_file_prepare(&files[index + 1].file, cp_manifest_entry_layout, &files[0].file,
                                  error);
}

static CP_STATUS prepare_wave(decoding *d, cpaimon_error *error) {
  wave *current = d->current;
  cpaimon_monitor *monitor = d->request->monitor;
  for (size_t i = 0; i < current->count; i++) {
    CP_TRY(cp_manifest_file_await(&current->files[i].file, monitor, error));
  }
  CP_TRY(cp_manifest_file_prepare(&current->files[0].file, cp_manifest_entry_layout, NULL, error));
  return cp_pool_for_each(d->pool, current->count - 1, prepare_later_file, d, monitor, error);
}

static CP_STATUS add_tasks(decoding *d, wave_file *source, cp_byte_range range,
                           cpaimon_error *error) {
  for (int64_t done = 0; done < range.size; done += TASK_BYTES) {
    CP_TRY(CP_LIST_MAKE_ROOM(&d->tasks, error));
    d->tasks.items[d->tasks.count++] =
        (task){source, {range.offset + done, CP_MIN(range.size - done, TASK_BYTES)}};
  }
  return CPAIMON_OK;
}

static cpaimon_status run_task(void *context, size_t index, int worker, cpaimon_error *error) {
  decoding *d = context;
  task *t = &d->tasks.items[d->first_task + index];
  t->worker = worker;
  return cp_block_decoder_run(&d->decoders[worker], &t->source->file, t->source->manifest, t->range,
                              &t->batches, &t->entries, error);
}

static CP_STATUS decode_wave(decoding *d, cpaimon_error *error) {
  wave *current = d->current;
  CP_TRY(prepare_wave(d, error));
  cp_monitor_add(d->request->monitor, CPAIMON_COUNTER_MANIFESTS_READ, (int64_t)current->count);
  d->first_task = d->tasks.count;
  for (size_t i = 0; i < current->count; i++) {
    wave_file *source = &current->files[i];
    CP_TRY(add_tasks(d, source, (cp_byte_range){0, cp_source_size(source->file.source)}, error));
  }
  CP_TRY(cp_pool_for_each(d->pool, d->tasks.count - d->first_task, run_task, d, d->request->monitor,
                          error));
  for (size_t i = d->first_task; i < d->tasks.count; i++) {
    d->tasks.items[i].source->entries += d->tasks.items[i].entries;
  }
  for (size_t i = 0; i < current->count; i++) {
    const wave_file *source = &current->files[i];
    CP_TRY(cp_manifest_file_check_count(&source->file, source->manifest, source->entries, error));
  }
  return CPAIMON_OK;
}

static CP_STATUS decode_waves(decoding *d, cpaimon_error *error) {
  CP_TRY(open_wave(d, &d->waves[0], error));
  for (size_t turn = 0; d->waves[turn].count > 0; turn = 1 - turn) {
    d->current = &d->waves[turn];
    CP_TRY(open_wave(d, &d->waves[1 - turn], error));
    CP_TRY(decode_wave(d, error));
    close_wave(d->current);
  }
  return CPAIMON_OK;
}

static void add_summary(cp_decoded_partition *sum, const cp_decoded_partition *part) {
  sum->file_count += part->file_count;
  sum->has_deletes |= part->has_deletes;
  sum->least_total_buckets = CP_MIN(sum->least_total_buckets, part->least_total_buckets);
  sum->greatest_total_buckets = CP_MAX(sum->greatest_total_buckets, part->greatest_total_buckets);
}

/* Joins the partitions that each decoder met. `places[decoder][its number]` is then the whole. */
static CP_STATUS join_partitions(decoding *d, cp_decoded *out, cp_decoded_partition ***places,
                                 cpaimon_error *error) {
  size_t most = 0;
  for (int i = 0; i < d->decoder_count; i++) most += d->decoders[i].partitions.count;
  out->partitions = cp_slab_array(out->scratch, most, sizeof *out->partitions);
  if (out->partitions == NULL) return cp_fail_no_memory(error);

  for (int i = 0; i < d->decoder_count; i++) {
    const cp_block_decoder *decoder = &d->decoders[i];
    places[i] = cp_slab_array(out->scratch, decoder->partitions.count, sizeof *places[i]);
    if (places[i] == NULL) return cp_fail_no_memory(error);
    for (size_t met = 0; met < decoder->partitions.count; met++) {
      const cp_decoded_partition *part = &decoder->partitions.items[met].summary;
      size_t known = out->partition_numbers.count, number;
      CP_TRY(cp_interner_add(&out->partition_numbers, decoder->partition_numbers.items[met],
                             &number, error));
      places[i][met] = &out->partitions[number];
      if (number == known) {
        out->partitions[number] = *part;
      } else {
        add_summary(&out->partitions[number], part);
      }
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS sort_by_partition(decoding *d, cp_decoded *out, cpaimon_error *error) {
  cp_decoded_partition ***places =
      cp_slab_array(out->scratch, (size_t)d->decoder_count, sizeof *places);
  if (places == NULL) return cp_fail_no_memory(error);
  CP_TRY(join_partitions(d, out, places, error));
  for (size_t i = 0; i < out->partition_numbers.count; i++) {
    cp_decoded_partition *partition = &out->partitions[i];
    partition->files = cp_slab_array(out->scratch, partition->file_count, sizeof(cp_placed_file));
    if (partition->files == NULL) return cp_fail_no_memory(error);
    partition->file_count = 0;
  }
  for (const task *t = d->tasks.items; t != NULL && t < d->tasks.items + d->tasks.count; t++) {
    for (const cp_file_batch *batch = t->batches; batch != NULL; batch = batch->next) {
      for (size_t i = 0; i < batch->count; i++) {
        cp_decoded_partition *partition = places[t->worker][batch->files[i].number];
        partition->files[partition->file_count++] = batch->files[i];
      }
    }
  }
  return CPAIMON_OK;
}

cpaimon_status cp_manifests_decode(const cp_load_request *request, cp_stats_models *models,
                                   cp_decoded *out, cpaimon_error *error) {
  cp_pool *pool = request->table->runtime->pool;
  int threads = cp_pool_threads(pool);
  decoding *d = calloc(1, sizeof *d + (size_t)threads * sizeof *d->decoders);
  out->records = cp_slab_create(0);
  out->scratch = cp_slab_create(0);
  if (d == NULL || out->records == NULL || out->scratch == NULL) {
    free(d);
    return cp_fail_no_memory(error);
  }
  d->request = request;
  d->pool = pool;
  d->decoders = (cp_block_decoder *)(d + 1);
  d->decoder_count = threads;
  for (int i = 0; i < threads; i++) d->decoders[i] = (cp_block_decoder){request, models};

  cpaimon_status status = decode_waves(d, error);
  if (status == CPAIMON_OK) status = sort_by_partition(d, out, error);

  for (int i = 0; i < threads; i++) {
    cp_block_decoder *decoder = &d->decoders[i];
    if (decoder->records != NULL) cp_slab_adopt(out->records, decoder->records);
    if (request->tally != NULL) cp_plan_tally_add(request->tally, &decoder->tally);
    cp_block_decoder_destroy(decoder);
  }
  close_wave(&d->waves[0]);
  close_wave(&d->waves[1]);
  free(d->tasks.items);
  free(d);
  return status;
}

void cp_decoded_destroy(cp_decoded *decoded) {
  cp_interner_destroy(&decoded->partition_numbers);
  cp_slab_release(decoded->records);
  cp_slab_release(decoded->scratch);
}
