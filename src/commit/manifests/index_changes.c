#include "commit/manifests/index_changes.h"

#include "commit/conflicts/file_names.h"

/* What the attempt does, in the form that each of the state's indexes is checked against. */
typedef struct index_changes {
  cp_attempt *attempt;
  cp_interner deleted;        /* Names of index files. */
  cp_interner seen;           /* Likewise, of those that the writer read. */
  cp_interner hash_buckets;   /* The ids of buckets that get a new hash index. */
  cp_interner vector_buckets; /* Likewise for deletion vectors, where a bucket has but one index. */
  cp_file_names vector_files; /* Data files that get a new deletion vector. */
  cp_file_names removed_files;
  cp_file_names added_files;
  size_t deletes_found;
} index_changes;

static bool has(const cp_interner *set, cp_bytes item) {
  return cp_interner_find(set, item, &(size_t){0});
}

static CP_STATUS add(cp_interner *set, cp_bytes item, cpaimon_error *error) {
  return cp_interner_add(set, item, &(size_t){0}, error);
}

static CP_STATUS note_added(index_changes *c, const cp_index_entry *entry, cpaimon_error *error) {
  cp_committer *committer = c->attempt->committer;
  cp_bucket_id id;
  CP_TRY(
      cp_bucket_id_of(&committer->state.partitions, entry->partition, entry->bucket, &id, error));
  cp_bytes key = cp_bytes_of(&id, sizeof id);
  for (size_t i = 0; i < entry->range_count; i++)
    CP_TRY(cp_file_names_add(&c->vector_files, id, entry->ranges[i].data_file, error));
  bool is_hash = cp_index_has_type(entry, CP_HASH_INDEX);
  bool is_unaware = !cp_committer_has_keys(committer) && committer->bucket_count == -1;
  if (!is_hash && (is_unaware || !cp_index_has_type(entry, CP_DELETION_INDEX))) return CPAIMON_OK;
  cp_interner *buckets = is_hash ? &c->hash_buckets : &c->vector_buckets;
  if (has(buckets, key)) {
    return cp_fail(error, CPAIMON_INVALID, "one commit gives bucket %d two indexes of type %.*s",
                   id.bucket, CP_NAME(entry->index_type));
  }
  return add(buckets, key, error);
}

static CP_STATUS note_changes(index_changes *c, cpaimon_error *error) {
  const cp_increment *increment = c->attempt->increment;
  const cp_index_list *base = &c->attempt->changes->base_indexes;
  for (size_t i = 0; i < increment->indexes.count; i++) {
    const cp_index_entry *entry = &increment->indexes.items[i];
    CP_TRY(entry->kind == CP_ENTRY_ADD ? note_added(c, entry, error)
                                       : add(&c->deleted, entry->name, error));
  }
  if (!c->attempt->buckets.has_deletes) return CPAIMON_OK;
  for (size_t i = 0; i < base->count; i++) CP_TRY(add(&c->seen, base->items[i].name, error));
  for (size_t i = 0; i < increment->files.count; i++) {
    const cp_manifest_entry *entry = &increment->files.items[i];
    cp_bucket_id id;
    CP_TRY(cp_bucket_id_of(&c->attempt->committer->state.partitions, entry->partition,
                           entry->bucket, &id, error));
    CP_TRY(cp_file_names_add(entry->kind == CP_ENTRY_ADD ? &c->added_files : &c->removed_files, id,
                             entry->name, error));
  }
  return CPAIMON_OK;
}

/* For an index that the attempt does not replace. */
static bool has_lost_vectors(const index_changes *c, const cp_index_entry *entry, cp_bucket_id id) {
  if (!cp_index_has_type(entry, CP_DELETION_INDEX)) return false;
  bool is_seen = has(&c->seen, entry->name);
  for (size_t i = 0; i < entry->range_count; i++) {
    cp_bytes name = entry->ranges[i].data_file;
    if (cp_file_names_has(&c->vector_files, id, name)) return true;
    /* Rewriting a file from before its vector would bring the deleted rows back. */
    if (!is_seen && cp_file_names_has(&c->removed_files, id, name) &&
        !cp_file_names_has(&c->added_files, id, name))
      return true;
  }
  return has(&c->vector_buckets, cp_bytes_of(&id, sizeof id));
}

static CP_STATUS decide(index_changes *c, size_t position, bool *stays, cpaimon_error *error) {
  const cp_attempt *attempt = c->attempt;
  const cp_branch_state *state = &attempt->committer->state;
  const cp_index_entry *entry = &state->indexes.items[position];
  const cp_bucket_id id = {(uint32_t)state->index_partitions[position], (int32_t)entry->bucket};
  cp_bytes bucket = cp_bytes_of(&id, sizeof id);
  bool is_deleted = has(&c->deleted, entry->name);
  c->deletes_found += is_deleted;
  *stays = !is_deleted &&
           !(cp_index_has_type(entry, CP_HASH_INDEX) && has(&c->hash_buckets, bucket)) &&
           !(attempt->overwritten != NULL &&
             cp_partition_set_has(attempt->overwritten, &state->partitions, id.partition));
  if (!*stays || !has_lost_vectors(c, entry, id)) return CPAIMON_OK;
  return cp_fail_conflict(attempt->committer, entry->partition, error,
                          "another commit has changed the deletion vectors of bucket %d",
                          id.bucket);
}

static CP_STATUS apply(index_changes *c, cp_index_list *list, cp_arena *arena, bool *has_changed,
                       cpaimon_error *error) {
  cp_attempt *attempt = c->attempt;
  cp_branch_state *state = &attempt->committer->state;
  const cp_index_list *own = &attempt->increment->indexes;
  CP_TRY(cp_state_load_indexes(state, error));
  CP_TRY(note_changes(c, error));
  bool *stays = CP_TRY_ALLOC(CP_ARENA_NEW(&attempt->arena, bool, state->indexes.count), error);
  *has_changed = own->count > 0 || (state->manifests.has_other_format && state->indexes.count > 0);
  for (size_t i = 0; i < state->indexes.count; i++) {
    CP_TRY(decide(c, i, &stays[i], error));
    *has_changed |= !stays[i];
  }
  if (c->deletes_found < c->deleted.count && attempt->overwritten == NULL) {
    return cp_fail_conflict(
        attempt->committer, (cp_bytes){0}, error,
        "another commit has already replaced an index file that this one replaces");
  }
  if (!*has_changed) return CPAIMON_OK;
  if (state->indexes.is_partly_known) {
    return cp_fail(error, CPAIMON_UNSUPPORTED,
                   "the index manifest of table '%s' has fields of a newer Paimon, which this "
                   "commit would lose",
                   state->table->name);
  }
  for (size_t i = 0; i < state->indexes.count; i++) {
    if (stays[i]) CP_TRY(cp_index_list_add(list, arena, &state->indexes.items[i], error));
  }
  for (size_t i = 0; i < own->count; i++) {
    if (own->items[i].kind == CP_ENTRY_ADD)
      CP_TRY(cp_index_list_add(list, arena, &own->items[i], error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_attempt_change_indexes(cp_attempt *attempt, cp_index_manifest *out,
                                         bool *has_changed, cpaimon_error *error) {
  *has_changed = false;
  if (attempt->increment->indexes.count == 0 && attempt->overwritten == NULL &&
      !attempt->buckets.has_deletes && !attempt->committer->state.manifests.has_other_format) {
    return CPAIMON_OK;
  }
  index_changes c = {attempt};
  cp_index_list list = {0};
  cpaimon_status status = apply(&c, &list, &out->arena, has_changed, error);
  *out = (cp_index_manifest){list.items, list.count, list.capacity, out->arena};
  cp_interner *sets[] = {&c.deleted, &c.seen, &c.hash_buckets, &c.vector_buckets};
  for (size_t i = 0; i < CP_COUNT_OF(sets); i++) cp_interner_destroy(sets[i]);
  cp_file_names_destroy(&c.vector_files);
  cp_file_names_destroy(&c.removed_files);
  cp_file_names_destroy(&c.added_files);
  return status;
}
