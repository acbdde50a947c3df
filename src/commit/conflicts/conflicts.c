#include "commit/conflicts/conflicts.h"

#include <inttypes.h>

#include "commit/conflicts/file_names.h"
#include "io/prefetch/await.h"

enum { MOST_CHECKED_AT_ONCE = 64 };

static CP_STATUS check_total_buckets(cp_attempt *attempt, cpaimon_error *error) {
  cp_branch_state *state = &attempt->committer->state;
  const cp_changed_buckets *buckets = &attempt->buckets;
  if (attempt->committer->bucket_count <= 0) return CPAIMON_OK;
  if (attempt->overwritten == NULL) CP_TRY(cp_state_summarize(state, &buckets->partitions, error));
  int32_t total = 0;
  for (size_t i = 0; i < buckets->count; i++) {
    const cp_changed_bucket *bucket = &buckets->items[i];
    if (i == 0 || bucket->id.partition != bucket[-1].id.partition) {
      total = 0;
      if (attempt->overwritten == NULL)
        CP_TRY(cp_state_total_buckets(state, bucket->id.partition, &total, error));
    }
    for (size_t j = 0; j < bucket->added_count; j++) {
      int32_t own = (int32_t)bucket->added[j].entry->total_buckets;
      if (total == 0) total = own;
      if (own == total) continue;
      return cp_fail_conflict(attempt->committer, bucket->partition, error,
                              "it has %d buckets, but the new files were written for %d; only an "
                              "overwrite can change their number",
                              total, own);
    }
  }
  return CPAIMON_OK;
}

/* Adds the names of the files that the increment adds or deletes. */
static CP_STATUS gather_names(const cp_entry_list *files, int64_t kind, cp_interner *names,
                              cpaimon_error *error) {
  for (size_t i = 0; i < files->count; i++) {
    if (files->items[i].kind != kind) continue;
    CP_TRY(cp_interner_add(names, files->items[i].name, &(size_t){0}, error));
  }
  return CPAIMON_OK;
}

static bool has(const cp_interner *names, cp_bytes name) {
  return cp_interner_find(names, name, &(size_t){0});
}

/* A walk over the table's files, beside those of an increment. */
typedef struct replay {
  cp_arena arena;
  cp_state_files files;
  cp_interner added; /* Names. */
  cp_interner deleted;
  cp_interner identities;    /* Of the DELETEs. */
  cp_file_names old_vectors; /* Those in the index files that are replaced. */
  cp_file_names staying;     /* Files of the next snapshot, in the partitions that are touched. */
  cp_buffer scratch;
} replay;

static void replay_destroy(replay *r) {
  cp_state_files_close(&r->files);
  cp_interner_destroy(&r->added);
  cp_interner_destroy(&r->deleted);
  cp_interner_destroy(&r->identities);
  cp_file_names_destroy(&r->old_vectors);
  cp_file_names_destroy(&r->staying);
  cp_buffer_destroy(&r->scratch);
  cp_arena_destroy(&r->arena);
}

static CP_STATUS find_files(cp_branch_state *state, cp_entry_list *files, replay *r, bool *out,
                            cpaimon_error *error) {
  cp_changed_buckets buckets;
  CP_TRY(cp_changed_buckets_group(files, state->key_type, &state->partitions, &r->arena, &buckets,
                                  error));
  CP_TRY(gather_names(files, CP_ENTRY_ADD, &r->added, error));
  CP_TRY(gather_names(files, CP_ENTRY_DELETE, &r->deleted, error));
  CP_TRY(cp_state_files_open(state, &buckets.partitions, CP_EVERY_ENTRY, &r->files, error));
  const cp_manifest_entry *entry;
  do {
    CP_TRY(cp_state_files_next(&r->files, &entry, error));
  } while (entry != NULL && (!has(&r->added, entry->name) || has(&r->deleted, entry->name)));
  *out = entry != NULL;
  return CPAIMON_OK;
}

static CP_STATUS find_indexes(cp_branch_state *state, const cp_index_list *indexes, replay *r,
                              bool *out, cpaimon_error *error) {
  if (indexes->count == 0) return CPAIMON_OK;
  CP_TRY(cp_state_load_indexes(state, error));
  for (size_t i = 0; i < indexes->count; i++) {
    if (indexes->items[i].kind != CP_ENTRY_ADD) continue;
    CP_TRY(cp_interner_add(&r->added, indexes->items[i].name, &(size_t){0}, error));
  }
  for (size_t i = 0; i < state->indexes.count; i++)
    *out |= has(&r->added, state->indexes.items[i].name);
  return CPAIMON_OK;
}

cpaimon_status cp_committer_has_files(cp_committer *committer, cp_increment *increment, bool *out,
                                      cpaimon_error *error) {
  replay r = {0};
  cpaimon_status status = find_files(&committer->state, &increment->files, &r, out, error);
  if (status == CPAIMON_OK)
    status = find_indexes(&committer->state, &increment->indexes, &r, out, error);
  replay_destroy(&r);
  return status;
}

static CP_STATUS identify(replay *r, const cp_manifest_entry *entry, cp_bytes *out,
                          cpaimon_error *error) {
  cp_buffer_truncate(&r->scratch, 0);
  cp_manifest_entry_identify(entry, &r->scratch);
  *out = cp_buffer_bytes(&r->scratch);
  return cp_buffer_check(&r->scratch, error);
}

/* Each level above 0 is one sorted run, and lies under every older record of its keys. */
static CP_STATUS check_levels(const cp_attempt *attempt, const cp_manifest_entry *live,
                              size_t partition, cp_value *scratch, cpaimon_error *error) {
  const cp_type *key_type = attempt->committer->state.key_type;
  const cp_changed_bucket *bucket = cp_changed_buckets_find(
      &attempt->buckets, (cp_bucket_id){(uint32_t)partition, (int32_t)live->bucket});
  if (bucket == NULL || key_type->child_count == 0) return CPAIMON_OK;
  cp_key_range keys = cp_key_range_of(key_type, live, scratch);
  for (size_t i = 0; i < bucket->added_count; i++) {
    const cp_manifest_entry *added = bucket->added[i].entry;
    bool would_hide = live->level < added->level && live->max_sequence < added->min_sequence;
    if (added->level == 0 || (live->level != added->level && !would_hide) ||
        !cp_key_ranges_meet(key_type, &keys, &bucket->added[i].keys)) {
      continue;
    }
    return cp_fail_conflict(attempt->committer, live->partition, error,
                            "the keys of a new file at level %" PRId64
                            " overlap those of %.*s, "
                            "which another commit put at level %" PRId64,
                            added->level, CP_NAME(live->name), live->level);
  }
  return CPAIMON_OK;
}

static bool has_deletion_vectors(const cp_index_list *indexes) {
  for (size_t i = 0; i < indexes->count; i++) {
    if (indexes->items[i].range_count > 0) return true;
  }
  return false;
}

/* Equal for a vector and a copy of it, since vectors only grow. */
static CP_STATUS identify_vector(replay *r, const cp_deletion_range *range, cp_bytes *out,
                                 cpaimon_error *error) {
  cp_buffer_truncate(&r->scratch, 0);
  cp_buffer_append(&r->scratch, &range->cardinality, sizeof range->cardinality);
  cp_buffer_append(&r->scratch, range->data_file.data, range->data_file.size);
  *out = cp_buffer_bytes(&r->scratch);
  return cp_buffer_check(&r->scratch, error);
}

/* A vector that is only carried over may be left from a file that is long gone. */
static CP_STATUS check_index(const cp_attempt *attempt, replay *r, const cp_index_entry *index,
                             cpaimon_error *error) {
  cp_bucket_id id;
  CP_TRY(cp_bucket_id_of(&attempt->committer->state.partitions, index->partition, index->bucket,
                         &id, error));
  for (size_t i = 0; i < index->range_count; i++) {
    cp_bytes name = index->ranges[i].data_file, vector;
    CP_TRY(identify_vector(r, &index->ranges[i], &vector, error));
    if (index->kind == CP_ENTRY_DELETE)
      CP_TRY(cp_file_names_add(&r->old_vectors, id, vector, error));
    if (cp_file_names_has(&r->old_vectors, id, vector) || cp_file_names_has(&r->staying, id, name))
      continue;
    return cp_fail_conflict(attempt->committer, index->partition, error,
                            "another commit has removed %.*s, from which rows were to be deleted",
                            CP_NAME(name));
  }
  return CPAIMON_OK;
}

static CP_STATUS check_vectors_have_files(const cp_attempt *attempt, replay *r,
                                          cpaimon_error *error) {
  for (size_t i = 0; i < attempt->buckets.count; i++) {
    const cp_changed_bucket *bucket = &attempt->buckets.items[i];
    for (size_t j = 0; j < bucket->added_count; j++)
      CP_TRY(cp_file_names_add(&r->staying, bucket->id, bucket->added[j].entry->name, error));
  }
  const cp_index_list *indexes = &attempt->increment->indexes;
  for (int64_t kind = CP_ENTRY_DELETE; kind >= CP_ENTRY_ADD; kind--) {
    for (size_t i = 0; i < indexes->count; i++) {
      if (indexes->items[i].kind == kind)
        CP_TRY(check_index(attempt, r, &indexes->items[i], error));
    }
  }
  return CPAIMON_OK;
}

/* Those in which the increment changes data files or index files. */
static CP_STATUS touched_partitions(cp_attempt *attempt, cp_partition_set *out,
                                    cpaimon_error *error) {
  const cp_partition_set *of_files = &attempt->buckets.partitions;
  const cp_index_list *indexes = &attempt->increment->indexes;
  size_t count = of_files->number_count + indexes->count;
  size_t *numbers = CP_TRY_ALLOC(CP_ARENA_NEW(&attempt->arena, size_t, count), error);
  cp_copy(numbers + indexes->count, of_files->numbers, of_files->number_count * sizeof *numbers);
  for (size_t i = 0; i < indexes->count; i++) {
    CP_TRY(cp_partitions_number(&attempt->committer->state.partitions, indexes->items[i].partition,
                                &numbers[i], error));
  }
  *out = cp_partition_set_of(numbers, count);
  return CPAIMON_OK;
}

static CP_STATUS replay_on_live_files(cp_attempt *attempt, replay *r, cpaimon_error *error) {
  cp_branch_state *state = &attempt->committer->state;
  const cp_entry_list *files = &attempt->increment->files;
  bool has_vectors = has_deletion_vectors(&attempt->increment->indexes);
  cp_bytes identity;
  size_t number;
  const cp_manifest_entry **missing = (const cp_manifest_entry **)CP_TRY_ALLOC(
      cp_arena_array(&r->arena, files->count, sizeof(cp_manifest_entry *)), error);
  cp_value *scratch =
      CP_TRY_ALLOC(CP_ARENA_NEW(&r->arena, cp_value, 2 * state->key_type->child_count), error);
  for (size_t i = 0; i < files->count; i++) {
    if (files->items[i].kind != CP_ENTRY_DELETE) continue;
    CP_TRY(identify(r, &files->items[i], &identity, error));
    CP_TRY(cp_interner_add(&r->identities, identity, &number, error));
    if (missing[number] != NULL) {
      return cp_fail(error, CPAIMON_INVALID, "one commit deletes %.*s twice",
                     CP_NAME(files->items[i].name));
    }
    missing[number] = &files->items[i];
  }
  cp_partition_set set;
  CP_TRY(touched_partitions(attempt, &set, error));
  CP_TRY(cp_state_files_open(state, &set, CP_LIVE_ENTRIES, &r->files, error));
  for (const cp_manifest_entry *entry;;) {
    CP_TRY(cp_state_files_next(&r->files, &entry, error));
    if (entry == NULL) break;
    CP_TRY(identify(r, entry, &identity, error));
    if (cp_interner_find(&r->identities, identity, &number)) {
      missing[number] = NULL;
      continue;
    }
    CP_TRY(check_levels(attempt, entry, r->files.partition, scratch, error));
    cp_bucket_id id = {(uint32_t)r->files.partition, (int32_t)entry->bucket};
    if (has_vectors) CP_TRY(cp_file_names_add(&r->staying, id, entry->name, error));
  }
  for (size_t i = 0; i < r->identities.count; i++) {
    if (missing[i] == NULL) continue;
    return cp_fail_conflict(attempt->committer, missing[i]->partition, error,
                            "another commit has already removed or moved %.*s",
                            CP_NAME(missing[i]->name));
  }
  return has_vectors ? check_vectors_have_files(attempt, r, error) : CPAIMON_OK;
}

/* New files at level 0 fit beside any others, so a plain append reads no entry. */
static bool needs_replay(const cp_attempt *attempt) {
  const cp_entry_list *files = &attempt->increment->files;
  if (attempt->overwritten != NULL) return false;
  for (size_t i = 0; i < files->count; i++) {
    if (files->items[i].kind == CP_ENTRY_DELETE || files->items[i].level > 0) return true;
  }
  return has_deletion_vectors(&attempt->increment->indexes);
}

static CP_STATUS check_added_once(cp_attempt *attempt, cp_interner *added, cpaimon_error *error) {
  size_t count = 0;
  for (size_t i = 0; i < attempt->buckets.count; i++)
    count += attempt->buckets.items[i].added_count;
  CP_TRY(gather_names(&attempt->increment->files, CP_ENTRY_ADD, added, error));
  if (added->count < count)
    return cp_fail(error, CPAIMON_INVALID, "one commit adds the same file twice");
  bool is_there = false;
  if (attempt->changes->has_copies) {
    CP_TRY(cp_committer_has_files(attempt->committer, attempt->increment, &is_there, error));
  }
  if (!is_there) return CPAIMON_OK;
  cp_increment_clear(attempt->increment);
  return cp_fail_conflict(attempt->committer, (cp_bytes){0}, error,
                          "some of the prepared files have been committed before");
}

cpaimon_status cp_attempt_check_files(cp_attempt *attempt, cpaimon_error *error) {
  replay r = {0};
  cpaimon_status status = check_added_once(attempt, &r.added, error);
  if (status == CPAIMON_OK) status = check_total_buckets(attempt, error);
  if (status == CPAIMON_OK && needs_replay(attempt))
    status = replay_on_live_files(attempt, &r, error);
  replay_destroy(&r);
  return status;
}

/* Starts fetching the file's last byte. */
static CP_STATUS ask_for_end(const cp_attempt *attempt, const cp_manifest_entry *entry,
                             cp_buffer *location, cp_source **out, cpaimon_error *error) {
  const cp_committer *committer = attempt->committer;
  cp_buffer_truncate(location, 0);
  CP_TRY(cp_data_file_locate(&committer->places, entry, location, error));
  /* Syncing a local file shows whether it is there. */
  if (entry->kind != CP_ENTRY_ADD || entry->size == 0 || !cp_location_is_remote(location->data)) {
    return CPAIMON_OK;
  }
  CP_TRY(cp_source_open(committer->state.table->io, location->data, entry->size, NULL,
                        committer->state.monitor, out, error));
  return cp_source_fetch(*out, &(cp_byte_range){entry->size - 1, 1}, 1, error);
}

static CP_STATUS read_end(const cp_attempt *attempt, cp_source **source, cpaimon_error *error) {
  CP_TRY(cp_source_await(source, attempt->committer->state.monitor, error));
  uint8_t *scratch = NULL;
  cpaimon_status status =
      cp_source_read(*source, cp_source_size(*source) - 1, 1, &scratch, &(cp_bytes){0}, error);
  cp_free(scratch);
  return status;
}

cpaimon_status cp_attempt_check_stored(cp_attempt *attempt, cpaimon_error *error) {
  const cp_entry_list *files = &attempt->increment->files;
  cp_buffer location = {0};
  cpaimon_status status = CPAIMON_OK;
  for (size_t first = 0; first < files->count && status == CPAIMON_OK;
       first += MOST_CHECKED_AT_ONCE) {
    cp_source *sources[MOST_CHECKED_AT_ONCE] = {0};
    size_t count = CP_MIN(files->count - first, (size_t)MOST_CHECKED_AT_ONCE);
    for (size_t i = 0; i < count && status == CPAIMON_OK; i++) {
      status = ask_for_end(attempt, &files->items[first + i], &location, &sources[i], error);
    }
    for (size_t i = 0; i < count; i++) {
      if (status == CPAIMON_OK && sources[i] != NULL)
        status = read_end(attempt, &sources[i], error);
      cp_source_close(sources[i]);
    }
  }
  cp_buffer_destroy(&location);
  return status;
}
