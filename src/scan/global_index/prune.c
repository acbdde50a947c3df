/* Splits are taken in rounds: list what covers each of their row groups, ask those indexes
 * together, and combine the answers for each group. */
#include "scan/global_index/prune.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "meta/global_index/candidates.h"
#include "scan/global_index/answers.h"
#include "scan/global_index/coverage.h"
#include "scan/global_index/probes.h"

/* A round ends once it has this many bits of answers times groups, which bounds its memory. */
#define ROUND_BITS (INT64_C(1) << 29)
/* A larger group would need its bits before a footer has confirmed their number. */
#define MOST_GROUP_ROWS (INT64_C(1) << 30)

/* An answer for some rows of a group. */
typedef struct cover {
  size_t probe;
  const cp_global_answer *answer;
  cp_covered_rows rows;
} cover;

typedef struct covered_group {
  cp_row_group rows;
  size_t first_cover;
  size_t end_cover;
} covered_group;

/* What is known of an index. */
typedef struct index_use {
  bool is_refused;
  cp_global_answer **answers; /* In this round, by probe. NULL if there are none. */
} index_use;

typedef struct narrowing {
  cp_plan *plan;
  const cp_branch_scan *scan;
  uint64_t digest;
  cp_global_index_list list;
  cp_probes probes;
  cp_index_coverage coverage;
  cp_index_asker asker;
  index_use *uses; /* By position in the list. */
  cp_buffer text;

  /* The present round. */
  cp_arena arena;
  int64_t bits;
  struct {
    covered_group *items;
    size_t count;
    size_t capacity;
  } groups;
  struct {
    cover *items;
    size_t count;
    size_t capacity;
  } covers;
  struct {
    cp_global_answer **items;
    size_t count;
    size_t capacity;
  } answers;
} narrowing;

static CP_STATUS find_answer(narrowing *self, size_t index, size_t probe, const cp_split *split,
                             const cp_global_answer **out, cpaimon_error *error) {
  index_use *use = &self->uses[index];
  if (use->answers == NULL) {
    use->answers =
        CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, cp_global_answer *, self->probes.count), error);
  }
  if (use->answers[probe] == NULL) {
    cp_global_answer *answer = CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, cp_global_answer, 1), error);
    const cp_global_index *asked = &self->list.items[index];
    *answer = (cp_global_answer){
        asked, &self->probes.items[probe].query, split, {asked->rows, self->scan->runtime->memory}};
    CP_TRY(CP_LIST_MAKE_ROOM(&self->answers, error));
    use->answers[probe] = self->answers.items[self->answers.count++] = answer;
  }
  *out = use->answers[probe];
  return CPAIMON_OK;
}

static bool is_covered_whole(const narrowing *self, const covered_group *group, size_t columns) {
  for (size_t i = group->first_cover; i < self->covers.count; i++) {
    const cover *known = &self->covers.items[i];
    if (known->answer->index->columns == columns && known->rows.rows == group->rows.rows)
      return true;
  }
  return false;
}

static CP_STATUS offer_index(narrowing *self, const covered_group *group, size_t position,
                             cpaimon_error *error) {
  const cp_global_index *index = &self->list.items[position];
  if (self->uses[position].is_refused || is_covered_whole(self, group, index->columns)) {
    return CPAIMON_OK;
  }
  cover found = {0};
  cpaimon_error failure;
  for (; found.probe < self->probes.count; found.probe++) {
    if (self->probes.items[found.probe].columns != index->columns) continue;
    if (found.rows.rows == 0 && cp_index_coverage_find(&self->coverage, position, &group->rows,
                                                       &found.rows, &failure) != CPAIMON_OK) {
      self->uses[position].is_refused = true;
      return cp_index_asker_excuse(&self->asker, index->files[0]->name, &failure, error);
    }
    if (found.rows.rows == 0) break;
    CP_TRY(find_answer(self, position, found.probe, group->rows.split, &found.answer, error));
    CP_TRY(CP_LIST_MAKE_ROOM(&self->covers, error));
    self->covers.items[self->covers.count++] = found;
    self->bits += found.rows.rows;
  }
  return CPAIMON_OK;
}

static CP_STATUS list_split(narrowing *self, const cp_split *split, cpaimon_error *error) {
  size_t first, end;
  cp_global_index_list_find(&self->list, split->partition_info->partition, split->bucket, &first,
                            &end);
  bool needs_filter = !cp_partition_satisfies_filter(
      split->partition_info->partition, self->scan->schema->partition_type, self->scan->filter);
  for (size_t file = 0; file < split->file_count;) {
    covered_group group = {cp_row_group_at(split, file, self->scan->engine == CP_ENGINE_NONE),
                           self->covers.count};
    for (size_t i = first; i < end && needs_filter && group.rows.rows <= MOST_GROUP_ROWS; i++) {
      CP_TRY(offer_index(self, &group, i, error));
    }
    group.end_cover = self->covers.count;
    CP_TRY(CP_LIST_MAKE_ROOM(&self->groups, error));
    self->groups.items[self->groups.count++] = group;
    file = group.rows.end_file;
  }
  return CPAIMON_OK;
}

/* The rows of a group that may match. A zeroed one has all. */
typedef struct row_set {
  bool is_empty;
  uint64_t *bits; /* NULL for all rows or none. */
} row_set;

/* Clears the covered rows that are no hits. */
static void keep_hits(const cover *covered, uint64_t *bits) {
  const uint64_t *hits = covered->answer->hits.bits;
  size_t first = (size_t)covered->rows.first_in_index, end = first + (size_t)covered->rows.rows;
  for (size_t at = first; at < end;) {
    size_t hit = hits == NULL ? end : cp_bits_find(hits, at, end, true);
    if (hit > at)
      cp_bits_fill(bits, (size_t)covered->rows.first_in_group + at - first, hit - at, false);
    at = hit == end ? end : cp_bits_find(hits, hit, end, false);
  }
}

static bool has_no_hit(const cover *covered) {
  const uint64_t *hits = covered->answer->hits.bits;
  size_t first = (size_t)covered->rows.first_in_index, end = first + (size_t)covered->rows.rows;
  return hits == NULL || cp_bits_find(hits, first, end, true) == end;
}

static CP_STATUS evaluate_probe(const narrowing *self, const covered_group *group, size_t probe,
                                row_set *out, cpaimon_error *error) {
  size_t rows = (size_t)group->rows.rows;
  for (size_t i = group->first_cover; i < group->end_cover; i++) {
    const cover *covered = &self->covers.items[i];
    if (covered->probe != probe || covered->answer->hits.is_abandoned) continue;
    if (covered->rows.rows == group->rows.rows && has_no_hit(covered)) {
      cp_free(out->bits);
      *out = (row_set){.is_empty = true};
      break;
    }
    if (out->bits == NULL) {
      out->bits = CP_TRY_ALLOC(cp_alloc(self->scan->runtime->memory, cp_bits_bytes(rows)), error);
      memset(out->bits, 0xff, cp_bits_bytes(rows));
    }
    keep_hits(covered, out->bits);
  }
  return CPAIMON_OK;
}

/* The caller frees the bits, also after a failure. */
static CP_STATUS evaluate(const narrowing *self, const covered_group *group,
                          const cp_probe_node *node, row_set *out, cpaimon_error *error) {
  *out = (row_set){.is_empty = node->op == CP_FILTER_OR};
  if (node->first_child == NULL) return evaluate_probe(self, group, node->probe, out, error);
  bool is_and = node->op == CP_FILTER_AND;
  for (const cp_probe_node *child = node->first_child; child != NULL; child = child->next) {
    row_set own;
    cpaimon_status status = evaluate(self, group, child, &own, error);
    bool decides = own.bits == NULL && own.is_empty == is_and;
    if (status != CPAIMON_OK || decides || (own.bits != NULL && out->bits == NULL)) {
      cp_free(out->bits);
      *out = own;
      if (status != CPAIMON_OK || decides) return status;
    } else if (own.bits != NULL) {
      (is_and ? cp_bits_and : cp_bits_or)(out->bits, own.bits, (size_t)group->rows.rows);
      cp_free(own.bits);
    }
  }
  return CPAIMON_OK;
}

/* Gives the number of rows that may match, and unless that is all of them, their candidates. */
static CP_STATUS find_candidates(narrowing *self, const covered_group *group, int64_t *kept,
                                 cp_bytes *out, cpaimon_error *error) {
  size_t rows = (size_t)group->rows.rows;
  row_set found = {0};
  cpaimon_status status = CPAIMON_OK;
  if (group->end_cover > group->first_cover) {
    status = evaluate(self, group, self->probes.root, &found, error);
  }
  *kept = found.is_empty ? 0 : group->rows.rows;
  if (found.bits != NULL && status == CPAIMON_OK) {
    found.bits[(rows - 1) / 64] &= cp_low_bits((rows - 1) % 64 + 1);
    *kept = (int64_t)cp_bits_count(found.bits, 0, rows);
  }
  cp_buffer_truncate(&self->text, 0);
  if (*kept < group->rows.rows && status == CPAIMON_OK) {
    cp_candidates_write(self->digest, found.bits, *kept == 0 ? 0 : rows, &self->text);
    status = cp_buffer_check(&self->text, error);
  }
  cp_free(found.bits);
  *out = cp_buffer_bytes(&self->text);
  return status;
}

/* A file of a merge may hide records of other files, so it stays even without candidates. The read
 * heeds them only where it merges nothing. */
static CP_STATUS narrow_split(narrowing *self, const covered_group *groups, size_t group_count,
                              cpaimon_error *error) {
  cp_split *split = (cp_split *)groups->rows.split;
  cp_plan *plan = self->plan;
  const cp_file_record **files =
      CP_TRY_ALLOC(CP_ARENA_NEW(&plan->arena, const cp_file_record *, split->file_count), error);
  cp_file_details *details =
      CP_TRY_ALLOC(CP_ARENA_NEW(&plan->arena, cp_file_details, split->file_count), error);
  bool is_merged = split->kind != CP_SPLIT_RAW && split->kind != CP_SPLIT_COLUMN_FILES;
  uint32_t count = 0;
  for (const covered_group *group = groups; group < groups + group_count; group++) {
    int64_t kept;
    cp_bytes candidates;
    CP_TRY(find_candidates(self, group, &kept, &candidates, error));
    cp_plan_counts_add_rows(&plan->counts, group->rows.rows,
                            is_merged ? 0 : group->rows.rows - kept);
    if (kept == 0 && candidates.size > 0 && !is_merged) continue;
    uint32_t first = count;
    for (size_t i = group->rows.first_file; i < group->rows.end_file; i++, count++) {
      files[count] = split->files[i];
      if (split->details != NULL) details[count] = split->details[i];
    }
    if (candidates.size == 0) continue;
    const char *copy = CP_TRY_ALLOC(cp_arena_copy(&plan->arena, candidates), error);
    details[first].candidates = cp_bytes_of(copy, candidates.size);
  }
  plan->counts.pruned[CP_STEP_GLOBAL_INDEX] += split->file_count - count;
  plan->counts.planned_files -= split->file_count - count;
  split->files = files;
  split->details = details;
  split->file_count = count;
  return CPAIMON_OK;
}

static void clear_round(narrowing *self) {
  for (size_t i = 0; i < self->answers.count; i++) cp_free(self->answers.items[i]->hits.bits);
  for (size_t i = 0; self->uses != NULL && i < self->list.count; i++) self->uses[i].answers = NULL;
  self->groups.count = self->covers.count = self->answers.count = 0;
  self->bits = 0;
  cp_arena_destroy(&self->arena);
}

static CP_STATUS finish_round(narrowing *self, cpaimon_error *error) {
  CP_TRY(cp_index_asker_run(&self->asker, self->answers.items, self->answers.count, error));
  const covered_group *groups = self->groups.items;
  for (size_t first = 0, end = 0; first < self->groups.count; first = end) {
    while (end < self->groups.count && groups[end].rows.split == groups[first].rows.split) end++;
    CP_TRY(narrow_split(self, groups + first, end - first, error));
  }
  clear_round(self);
  return CPAIMON_OK;
}

static void drop_empty_splits(cp_plan *plan) {
  size_t series_count = 0;
  plan->split_count = 0;
  for (size_t i = 0; i < plan->series.count; i++) {
    cp_split_series series = plan->series.items[i];
    size_t count = 0;
    for (size_t j = 0; j < series.count; j++) {
      if (series.splits[j].file_count > 0) series.splits[count++] = series.splits[j];
    }
    if (count == 0) continue;
    plan->series.items[series_count++] = (cp_split_series){series.splits, count, plan->split_count};
    plan->split_count += count;
  }
  plan->series.count = series_count;
}

static CP_STATUS narrow(narrowing *self, const cp_pruner *pruner, cp_deletion_index *deletions,
                        cpaimon_error *error) {
  const cp_snapshot *snapshot = pruner->request->snapshot;
  cpaimon_error failure;
  if (cp_global_index_list_load(self->scan, snapshot, deletions, pruner->filter,
                                self->asker.monitor, &self->list, &failure) != CPAIMON_OK) {
    return cp_index_asker_excuse(&self->asker, cp_bytes_of_text(snapshot->index_manifest.name),
                                 &failure, error);
  }
  if (self->list.count == 0) return CPAIMON_OK;
  CP_TRY(cp_probes_create(&self->list.arena, &self->list, pruner->filter, &self->probes, error));
  if (self->probes.root == NULL) return CPAIMON_OK;
  self->uses = CP_TRY_ALLOC(CP_ARENA_NEW(&self->list.arena, index_use, self->list.count), error);
  self->digest = cp_candidates_digest(self->scan->filter);
  for (size_t i = 0; i < self->plan->split_count; i++) {
    CP_TRY(list_split(self, cp_plan_split(self->plan, i), error));
    if (self->bits >= ROUND_BITS) CP_TRY(finish_round(self, error));
  }
  CP_TRY(finish_round(self, error));
  drop_empty_splits(self->plan);
  return CPAIMON_OK;
}

cpaimon_status cp_plan_apply_global_indexes(cp_plan *plan, const cp_branch_scan *scan,
                                            const cp_pruner *pruner, cp_deletion_index *deletions,
                                            cpaimon_monitor *monitor, cpaimon_error *error) {
  const cp_snapshot *snapshot = pruner->request->snapshot;
  /* A key table has such indexes only with deletion vectors, so their manifest is then at hand. */
  bool may_have_indexes =
      scan->engine == CP_ENGINE_NONE ? scan->config->has_data_evolution.value : deletions != NULL;
  if (!may_have_indexes || !pruner->needs_stats || plan->split_count == 0 ||
      snapshot->index_manifest.name == NULL) {
    return CPAIMON_OK;
  }
  bool is_enabled = CP_TRY_OPTION(scan->config->uses_global_indexes, error);
  if (!is_enabled) return CPAIMON_OK;

  narrowing self = {plan, scan, .asker = {scan, monitor}};
  self.coverage = (cp_index_coverage){scan, snapshot, &self.list, plan->sets[0], monitor};
  cpaimon_status status = narrow(&self, pruner, deletions, error);
  if (status == CPAIMON_OK) cp_index_asker_warn(&self.asker);
  clear_round(&self);
  free(self.groups.items);
  free(self.covers.items);
  free((void *)self.answers.items);
  free(self.probes.items);
  cp_buffer_destroy(&self.text);
  cp_index_coverage_destroy(&self.coverage);
  cp_global_index_list_destroy(&self.list);
  return status;
}
