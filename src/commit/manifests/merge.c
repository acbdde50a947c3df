#include "commit/manifests/merge.h"

/* Fewer entries than this cost less to write again than a file of their own costs to read. */
enum { LEAST_SETTLED_ENTRIES = 1000 };

typedef struct merger {
  cp_committer *committer;
  cp_manifest_merge *merge;
  cp_entry_reader *reader;
  /* A manifest turned out to have fields that merging would lose, so all must start over. */
  bool met_unknown_fields;
} merger;

static bool is_partly_known(const merger *m, const cp_manifest *manifest) {
  return cp_interner_find(&m->committer->partly_known, manifest->name, &(size_t){0});
}

static int64_t entries_of(const cp_manifest *manifest) {
  return manifest->added_files + manifest->deleted_files;
}

static CP_STATUS next_entry(void *context, const cp_manifest_entry **out, cpaimon_error *error) {
  merger *m = context;
  CP_TRY(cp_entry_reader_next(m->reader, out, error));
  const cp_manifest *manifest = *out != NULL ? cp_entry_reader_partly_known(m->reader) : NULL;
  if (manifest == NULL) return CPAIMON_OK;
  *out = NULL;
  m->met_unknown_fields = true;
  return cp_interner_add(&m->committer->partly_known, manifest->name, &(size_t){0}, error);
}

static CP_STATUS open_reader(merger *m, const cp_manifest *manifests, size_t count,
                             cp_entry_choice choice, cpaimon_error *error) {
  const cp_branch_state *state = &m->committer->state;
  cp_entry_reader_close(m->reader);
  m->reader = NULL;
  return cp_entry_reader_open(state->table, manifests, count, choice, state->monitor, &m->reader,
                              error);
}

static CP_STATUS rewrite(merger *m, const cp_manifest *manifests, size_t count,
                         cp_entry_choice choice, cpaimon_error *error) {
  CP_TRY(open_reader(m, manifests, count, choice, error));
  return cp_manifests_write(&m->merge->output, next_entry, m, &m->merge->after, error);
}

static CP_STATUS keep(merger *m, const cp_manifest *manifests, size_t count, cpaimon_error *error) {
  return cp_manifest_list_add(&m->merge->after, manifests, count, error);
}

/* Java merges all of the small manifests at the end, and so writes up to 8 MB again every 30
 * commits. Leaving out those that dwarf their successors makes that cost logarithmic. */
static size_t count_settled(const cp_manifest *manifests, size_t count) {
  int64_t rest = 0;
  for (size_t i = 0; i < count; i++) rest += entries_of(&manifests[i]);
  size_t settled = 0;
  for (; settled < count / 2; settled++) {
    int64_t entries = entries_of(&manifests[settled]);
    rest -= entries;
    if (entries < LEAST_SETTLED_ENTRIES || entries < 2 * rest) break;
  }
  return settled;
}

static CP_STATUS merge_group(merger *m, const cp_manifest *manifests, size_t count,
                             cpaimon_error *error) {
  return count < 2 ? keep(m, manifests, count, error)
                   : rewrite(m, manifests, count, CP_NET_ENTRIES, error);
}

/* Neighbours are merged once they fill a manifest together, or are too many. */
static CP_STATUS merge_minor(merger *m, const cp_manifest_list *list, cpaimon_error *error) {
  const cp_commit_config *config = &m->committer->config;
  size_t first = 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < list->count && !m->met_unknown_fields; i++) {
    const cp_manifest *group = &list->items[first], *manifest = &list->items[i];
    size_t count = i + 1 - first;
    bytes += manifest->size;
    if (is_partly_known(m, manifest)) {
      CP_TRY(merge_group(m, group, count - 1, error));
      CP_TRY(keep(m, manifest, 1, error));
    } else if (bytes >= config->manifest_target_size) {
      CP_TRY(merge_group(m, group, count, error));
    } else if (i + 1 == list->count) {
      size_t kept =
          (int64_t)count < config->manifest_merge_count ? count : count_settled(group, count);
      if (m->merge->is_forced) kept = 0;
      CP_TRY(keep(m, group, kept, error));
      CP_TRY(merge_group(m, group + kept, count - kept, error));
    } else {
      continue;
    }
    first = i + 1;
    bytes = 0;
  }
  return CPAIMON_OK;
}

static bool must_change(const merger *m, const cp_manifest *manifest) {
  return manifest->deleted_files > 0 || manifest->size < m->committer->config.manifest_target_size;
}

static CP_STATUS gather_deleted(merger *m, const cp_manifest *manifest, cp_interner *names,
                                cpaimon_error *error) {
  CP_TRY(open_reader(m, manifest, 1, CP_EVERY_ENTRY, error));
  for (const cp_manifest_entry *entry;;) {
    CP_TRY(cp_entry_reader_next(m->reader, &entry, error));
    if (entry == NULL) return CPAIMON_OK;
    if (entry->kind == CP_ENTRY_DELETE)
      CP_TRY(cp_interner_add(names, entry->name, &(size_t){0}, error));
  }
}

static CP_STATUS has_any(merger *m, const cp_manifest *manifest, const cp_interner *names,
                         bool *out, cpaimon_error *error) {
  CP_TRY(open_reader(m, manifest, 1, CP_EVERY_ENTRY, error));
  const cp_manifest_entry *entry;
  do {
    CP_TRY(cp_entry_reader_next(m->reader, &entry, error));
  } while (entry != NULL && !cp_interner_find(names, entry->name, &(size_t){0}));
  *out = entry != NULL;
  return CPAIMON_OK;
}

/* Drops every DELETE with its ADD. A full manifest that loses no file stays as it is. */
static CP_STATUS merge_full(merger *m, const cp_manifest_list *list, cp_interner *deleted,
                            cp_manifest_list *changed, cpaimon_error *error) {
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i].deleted_files > 0)
      CP_TRY(gather_deleted(m, &list->items[i], deleted, error));
  }
  for (size_t i = 0; i < list->count; i++) {
    const cp_manifest *manifest = &list->items[i];
    bool changes = list->has_other_format || must_change(m, manifest);
    if (!changes && deleted->count > 0) CP_TRY(has_any(m, manifest, deleted, &changes, error));
    CP_TRY(cp_manifest_list_add(changes ? changed : &m->merge->after, manifest, 1, error));
  }
  return rewrite(m, changed->items, changed->count, CP_LIVE_ENTRIES, error);
}

static bool has_partly_known(const merger *m, const cp_manifest_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    if (is_partly_known(m, &list->items[i])) return true;
  }
  return false;
}

static bool wants_full_merge(const merger *m, const cp_manifest_list *list) {
  if (has_partly_known(m, list)) return false;
  int64_t bytes = 0, count = 0;
  bool has_deletes = false;
  for (size_t i = 0; i < list->count; i++) {
    if (!must_change(m, &list->items[i])) continue;
    bytes += list->items[i].size;
    count++;
    has_deletes |= list->items[i].deleted_files > 0;
  }
  if (m->merge->is_forced && (count > 1 || has_deletes)) return true;
  /* Java 2.1 reads only Avro, so manifests of another format are all written anew. */
  const cp_commit_config *config = &m->committer->config;
  return list->has_other_format ||
         (config->merges_manifests && count > 1 && bytes >= config->manifest_full_merge_size);
}

static CP_STATUS merge_once(merger *m, const cp_manifest_list *list, cpaimon_error *error) {
  cp_interner deleted = {0};
  cp_manifest_list changed = {0};
  cpaimon_status status = CPAIMON_OK;
  if (wants_full_merge(m, list)) {
    status = merge_full(m, list, &deleted, &changed, error);
  } else if (m->merge->is_forced ? has_partly_known(m, list)
                                 : m->committer->config.merges_manifests) {
    status = merge_minor(m, list, error);
  } else {
    status = keep(m, list->items, list->count, error);
  }
  cp_entry_reader_close(m->reader);
  cp_manifest_list_destroy(&changed);
  cp_interner_destroy(&deleted);
  return status;
}

static bool is_reusable(const cp_manifest_merge *merge, const cp_manifest_list *list) {
  if (merge->before.count == 0 || merge->before.count > list->count) return false;
  for (size_t i = 0; i < merge->before.count; i++) {
    if (!cp_bytes_equal(merge->before.items[i].name, list->items[i].name)) return false;
  }
  return true;
}

cpaimon_status cp_manifest_merge_run(cp_manifest_merge *merge, cp_committer *committer,
                                     cp_manifest_list *out, cpaimon_error *error) {
  CP_TRY(cp_state_load_manifests(&committer->state, error));
  const cp_manifest_list *list = &committer->state.manifests;
  size_t merged = merge->before.count;
  for (bool is_done = is_reusable(merge, list); !is_done; merged = list->count) {
    cp_manifest_merge_end(merge, false);
    merger m = {committer, merge};
    CP_TRY(merge_once(&m, list, error));
    is_done = !m.met_unknown_fields;
    if (is_done && merge->output.locations.count > 0) {
      CP_TRY(cp_manifest_list_add(&merge->before, list->items, list->count, error));
    }
  }
  CP_TRY(cp_manifest_list_add(out, merge->after.items, merge->after.count, error));
  if (merged == list->count) return CPAIMON_OK;
  return cp_manifest_list_add(out, list->items + merged, list->count - merged, error);
}

/* A manifest's first entry shows whether it has unknown fields. */
static CP_STATUS find_partly_known(merger *m, const cp_manifest_list *list, cpaimon_error *error) {
  for (const cp_manifest *manifest = list->items; manifest < list->items + list->count;
       manifest++) {
    if (!must_change(m, manifest)) continue;
    CP_TRY(open_reader(m, manifest, 1, CP_EVERY_ENTRY, error));
    CP_TRY(next_entry(m, &(const cp_manifest_entry *){NULL}, error));
  }
  return CPAIMON_OK;
}

/* As merge_minor would find them. */
static bool has_small_neighbours(const merger *m, const cp_manifest_list *list) {
  for (size_t i = 1; i < list->count; i++) {
    const cp_manifest *first = &list->items[i - 1];
    if (first->size < m->committer->config.manifest_target_size && !is_partly_known(m, first) &&
        !is_partly_known(m, first + 1)) {
      return true;
    }
  }
  return false;
}

cpaimon_status cp_manifest_merge_is_useful(cp_committer *committer, bool *out,
                                           cpaimon_error *error) {
  CP_TRY(cp_state_load_manifests(&committer->state, error));
  const cp_manifest_list *list = &committer->state.manifests;
  merger m = {committer, &(cp_manifest_merge){.is_forced = true}};
  cpaimon_status status =
      wants_full_merge(&m, list) ? find_partly_known(&m, list, error) : CPAIMON_OK;
  cp_entry_reader_close(m.reader);
  *out = has_partly_known(&m, list) ? has_small_neighbours(&m, list) : wants_full_merge(&m, list);
  return status;
}

void cp_manifest_merge_end(cp_manifest_merge *merge, bool keeps_files) {
  cp_manifest_output_end(&merge->output, keeps_files);
  cp_manifest_list_destroy(&merge->before);
  cp_manifest_list_destroy(&merge->after);
}
