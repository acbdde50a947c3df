#include "scan/plan/commit_changes.h"

#include <inttypes.h>

#include "meta/history.h"
#include "scan/plan/touched_partitions.h"

/* One call of cp_plan_commit_changes. */
typedef struct commit {
  cp_branch_scan *scan;
  const cp_snapshot *snapshot;
  cp_producer producer;
  cp_plan_request request;
  cp_manifest_list deltas;
  cp_manifest_totals totals;
  cp_snapshot *previous; /* NULL until it is needed, and if it has expired. */
  cpaimon_monitor *monitor;
  cpaimon_error *error;
} commit;

typedef enum source { NOTHING, DELTA, CHANGELOG, REWRITE } source;

cpaimon_status cp_plan_request_keep_produced(cp_plan_request *request, const cp_branch_scan *scan,
                                             cp_producer producer, cpaimon_error *error) {
  int32_t level = producer == CP_PRODUCER_LOOKUP ? 1 : 0;
  if (producer == CP_PRODUCER_FULL_COMPACTION) {
    CP_TRY(cp_config_top_level(scan->config, &level, error));
    request->max_level = level;
  }
  request->min_level = CP_MAX(request->min_level, level);
  return CPAIMON_OK;
}

/* Only deduplication is sure to give the same rows from merged records: sums of floats, for one,
 * depend on their order. And a compaction shows what was hidden on level 0 or postponed. */
static bool compaction_keeps_rows(const cp_config *config) {
  return config->merge_engine.value == CP_ENGINE_DEDUPLICATE &&
         !config->has_deletion_vectors.value && config->bucket_count.value != CP_POSTPONED_BUCKET &&
         config->record_expiry.value == NULL;
}

bool cp_commit_may_remove_rows(const cp_snapshot *snapshot, const cp_schema *schema) {
  if (snapshot->commit_kind != CP_COMMIT_COMPACT) {
    return snapshot->commit_kind == CP_COMMIT_OVERWRITE;
  }
  cp_config config = cp_config_parse(&schema->options);
  return schema->primary_keys.count > 0 && !compaction_keeps_rows(&config);
}

/* The one that the table had at the time, if it has been changed since. */
static CP_STATUS find_producer(commit *c) {
  const cp_branch_scan *scan = c->scan;
  if (scan->engine == CP_ENGINE_NONE) return CPAIMON_OK;
  cp_schema *schema;
  CP_TRY(
      cp_stored_table_schema(scan->table, c->snapshot->schema_id, c->monitor, &schema, c->error));
  cp_config then = cp_config_parse(&schema->options), now = cp_config_parse(&scan->schema->options);
  c->producer = CP_TRY_OPTION(then.producer, c->error);
  if (c->producer == CP_TRY_OPTION(now.producer, c->error)) {
    c->producer = CP_TRY_OPTION(scan->config->producer, c->error);
  }
  return CPAIMON_OK;
}

static CP_STATUS read_deltas(commit *c) {
  CP_TRY(cp_manifest_list_read(c->scan->table, &c->snapshot->delta_list, 1, c->monitor, &c->deltas,
                               c->error));
  c->totals = cp_manifest_list_totals(&c->deltas);
  c->request.deltas = &c->deltas;
  return CPAIMON_OK;
}

static CP_STATUS find_previous(commit *c) {
  if (c->previous != NULL || c->snapshot->id == 1) return CPAIMON_OK;
  return cp_snapshot_find(c->scan->table, c->snapshot->id - 1, c->monitor, &c->previous, c->error);
}

/* An overwrite drops the changelog of the compaction that its own writer makes. Its rows are then
 * the first of their buckets to reach the levels that count as produced. */
static CP_STATUS may_lack_changelog(commit *c, bool *out) {
  bool takes_pending = false, adds_produced = false;
  cp_entry_reader *reader;
  CP_TRY(read_deltas(c));
  CP_TRY(cp_entry_reader_open(c->scan->table, c->deltas.items, c->deltas.count, CP_EVERY_ENTRY,
                              c->monitor, &reader, c->error));
  cpaimon_status status;
  const cp_manifest_entry *entry;
  while ((status = cp_entry_reader_next(reader, &entry, c->error)) == CPAIMON_OK && entry != NULL) {
    bool is_produced = entry->level >= c->request.min_level;
    takes_pending |= entry->kind == CP_ENTRY_DELETE && !is_produced;
    adds_produced |= entry->kind == CP_ENTRY_ADD && is_produced;
  }
  cp_entry_reader_close(reader);
  *out = takes_pending && adds_produced;
  return status;
}

static CP_STATUS choose_for_bare_compaction(commit *c, source *out) {
  bool is_needed = false;
  cpaimon_status status = may_lack_changelog(c, &is_needed);
  if (status == CPAIMON_NOT_FOUND) { /* A long-lived changelog has no such manifests. */
    cp_snapshot *earlier;
    CP_TRY(cp_changelog_find(c->scan->table, c->snapshot->id, c->monitor, &earlier, c->error));
    if (earlier != NULL) status = CPAIMON_OK;
    cp_snapshot_release(earlier);
  }
  c->request.skips_removals = c->request.takes_new_buckets = true;
  *out = is_needed ? REWRITE : NOTHING;
  return status;
}

static CP_STATUS choose_with_producer(commit *c, source *out) {
  const cp_snapshot *snapshot = c->snapshot;
  bool is_input = c->producer == CP_PRODUCER_INPUT;
  if (snapshot->changelog_list.name != NULL) {
    *out = CHANGELOG;
  } else if (snapshot->commit_kind == CP_COMMIT_COMPACT) {
    if (!is_input) return choose_for_bare_compaction(c, out);
  } else if (snapshot->delta_record_count < 0) {
    *out = REWRITE;
  } else if (is_input && snapshot->delta_record_count > 0) {
    *out = DELTA; /* Some writers pass over the option. Their data files are the input. */
  }
  return CPAIMON_OK;
}

static bool may_change_deletions(const commit *c) {
  const char *now = c->snapshot->index_manifest.name;
  if (!c->request.applies_deletion_vectors) return false;
  if (c->previous == NULL) return now != NULL && c->snapshot->commit_kind != CP_COMMIT_APPEND;
  const char *before = c->previous->index_manifest.name;
  return now == NULL || before == NULL ? now != before : strcmp(now, before) != 0;
}

/* Under data evolution, a new file may hold new values of old rows. */
static bool may_update_rows(const commit *c) {
  bool may = c->previous == NULL || c->previous->next_row_id < 0;
  for (size_t i = 0; i < c->deltas.count && !may; i++) {
    may = c->deltas.items[i].min_row_id < c->previous->next_row_id;
  }
  return may && c->snapshot->id > 1;
}

/* Up to Paimon 1.2, a DELETE or UPDATE was committed as an APPEND that removes files, or as a
 * COMPACT that only removes files or changes deletion vectors. */
static CP_STATUS choose_without_producer(commit *c, source *out) {
  bool is_keyed = c->scan->engine != CP_ENGINE_NONE;
  bool is_append = c->snapshot->commit_kind == CP_COMMIT_APPEND;
  bool has_data_evolution = c->scan->config->has_data_evolution.value;
  CP_TRY(read_deltas(c));
  bool adds = c->totals.added_files > 0, removes = c->totals.deleted_files > 0;
  if (!is_append && (adds || (removes && is_keyed))) return CPAIMON_OK;

  *out = removes ? REWRITE : is_append ? DELTA : NOTHING;
  if (is_keyed && is_append) return CPAIMON_OK; /* Its index manifest changes with any new key. */
  if (has_data_evolution || c->request.applies_deletion_vectors) CP_TRY(find_previous(c));
  if (may_change_deletions(c) || (has_data_evolution && adds && may_update_rows(c))) *out = REWRITE;
  return CPAIMON_OK;
}

/* When Spark rewrites files, a changelog has the rows that it copied, and not those that went. */
static bool has_exact_changelog(const commit *c) {
  const char *writer = c->snapshot->writer_version;
  return c->producer != CP_PRODUCER_NONE && c->snapshot->changelog_list.name != NULL &&
         writer != NULL && cp_starts_with(writer, "cpaimon-");
}

static CP_STATUS choose_source(commit *c, source *out) {
  cp_commit_kind kind = c->snapshot->commit_kind;
  *out = kind == CP_COMMIT_OVERWRITE ? REWRITE : NOTHING;
  if (kind == CP_COMMIT_OVERWRITE && has_exact_changelog(c)) *out = CHANGELOG;
  if (kind == CP_COMMIT_OVERWRITE || kind == CP_COMMIT_ANALYZE) return CPAIMON_OK;
  return c->producer == CP_PRODUCER_NONE ? choose_without_producer(c, out)
                                         : choose_with_producer(c, out);
}

static bool is_comparison(const commit *c) { return c->request.mode == CP_PLAN_COMPARISON; }

/* Files and deletion vectors that a commit removes go with the snapshot before it. */
static bool are_removals_gone(const commit *c) {
  if (c->previous != NULL || c->snapshot->id == 1) return false;
  bool only_adds_keys =
      !is_comparison(c) && c->scan->engine != CP_ENGINE_NONE && c->totals.added_files > 0;
  return c->request.deltas == NULL || c->totals.deleted_files > 0 ||
         (!only_adds_keys && may_change_deletions(c));
}

static CP_STATUS check_removals_are_left(const commit *c) {
  bool wants_removals = c->scan->keeps_retractions || is_comparison(c);
  if (!wants_removals || c->request.skips_removals || !are_removals_gone(c)) return CPAIMON_OK;
  return cp_fail(c->error, CPAIMON_EXPIRED,
                 "the rows that snapshot %" PRId64
                 " of table '%s' removed cannot be read, because snapshot %" PRId64 " has expired",
                 c->snapshot->id, c->scan->table->name, c->snapshot->id - 1);
}

/* The previous snapshot has been looked for, if it is needed. */
static CP_STATUS plan_both_sides(commit *c, cp_plan **out) {
  cpaimon_status status = c->request.deltas == NULL ? read_deltas(c) : CPAIMON_OK;
  if (status == CPAIMON_OK || status == CPAIMON_NOT_FOUND) CP_TRY(check_removals_are_left(c));
  CP_TRY(status);
  c->request.before = c->previous;
  /* A repair replaces the base manifests, and names nothing in its delta. */
  if (c->deltas.count == 0 && c->previous != NULL &&
      c->previous->total_record_count != c->snapshot->total_record_count) {
    return cp_plan_create(c->scan, &c->request, c->monitor, out, c->error);
  }

  cp_branch_scan *narrowed = NULL;
  cp_interner partitions = {0};
  cp_stored_table *table = c->scan->table;
  CP_TRY_OR(done, cp_partitions_add_listed(table, &c->deltas, c->monitor, &partitions, c->error));
  if (c->previous != NULL && may_change_deletions(c)) {
    CP_TRY_OR(done, cp_partitions_add_with_new_deletions(table, c->previous, c->snapshot,
                                                         c->monitor, &partitions, c->error));
  }
  if (partitions.count == 0) c->request.snapshot = NULL;
  CP_TRY_OR(done, cp_branch_scan_derive(c->scan, &narrowed, c->error));
  CP_TRY_OR(done, cp_branch_scan_keep_partitions(narrowed, &partitions, c->error));
  status = cp_plan_create(narrowed, &c->request, c->monitor, out, c->error);

done:
  cp_branch_scan_release(narrowed);
  cp_interner_destroy(&partitions);
  return status;
}

static CP_STATUS plan_commit(commit *c, cp_plan **out) {
  cp_plan_request *request = &c->request;
  int32_t min_level = request->min_level, max_level = request->max_level;
  source chosen;
  CP_TRY(find_producer(c));
  CP_TRY(cp_plan_request_keep_produced(request, c->scan, c->producer, c->error));
  request->sees_postponed = c->producer == CP_PRODUCER_NONE;
  CP_TRY(choose_source(c, &chosen));
  if (chosen == REWRITE) {
    CP_TRY(find_previous(c));
    return plan_both_sides(c, out);
  }

  request->mode = chosen == CHANGELOG ? CP_PLAN_CHANGELOG : CP_PLAN_DELTA;
  request->min_level = min_level;
  request->max_level = max_level;
  request->applies_deletion_vectors = false;
  if (chosen == NOTHING) request->snapshot = NULL;
  return cp_plan_create(c->scan, request, c->monitor, out, c->error);
}

static CP_STATUS plan_comparison(commit *c, cp_plan **out) {
  const cp_snapshot *snapshot = c->snapshot;
  cp_schema *schema;
  CP_TRY(
      cp_stored_table_schema(c->scan->table, snapshot->schema_id, c->monitor, &schema, c->error));
  bool is_append = snapshot->commit_kind == CP_COMMIT_APPEND;
  /* Its own options say what the commit did, and today's which levels a read sees. */
  if (!is_append && !cp_commit_may_remove_rows(snapshot, schema) &&
      !cp_commit_may_remove_rows(snapshot, c->scan->schema)) {
    c->request.snapshot = NULL;
    return cp_plan_create(c->scan, &c->request, c->monitor, out, c->error);
  }
  CP_TRY(read_deltas(c));
  /* The base manifests of a commit that only adds files are the state before it, and unlike the
   * previous snapshot they cannot expire first. */
  if (!is_append || c->totals.deleted_files > 0) CP_TRY(find_previous(c));
  c->request.skips_removals &= are_removals_gone(c);
  return plan_both_sides(c, out);
}

cpaimon_status cp_plan_commit_changes(cp_branch_scan *scan, cp_plan_request request,
                                      cpaimon_monitor *monitor, cp_plan **out,
                                      cpaimon_error *error) {
  commit c = {scan, request.snapshot, .request = request, .monitor = monitor, .error = error};
  c.request.always_merges = false; /* The rows of a rewrite do not show their stored kinds. */
  cpaimon_status status = is_comparison(&c) ? plan_comparison(&c, out) : plan_commit(&c, out);
  cp_snapshot_release(c.previous);
  cp_manifest_list_destroy(&c.deltas);
  return status;
}
