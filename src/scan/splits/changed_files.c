/* Which files of a bucket bear on how two snapshots differ.
 *
 * Files that make rows together are a group: those with overlapping keys, or under data evolution
 * with overlapping row ids. Any other file is a group by itself. A group that is the same in both
 * snapshots is left out, and any other is read on both sides. */
#include <stdlib.h>

#include "scan/splits/builder.h"
#include "table/sections.h"

typedef struct paired_file {
  const cp_file_record *records[CP_SIDE_COUNT]; /* NULL where that snapshot lacks it. */
  cp_data_file view;
} paired_file;

typedef struct comparison {
  cp_split_builder *builder;
  paired_file *files;
  size_t count;
  bool *has_whole_files;
} comparison;

/* Row ids can be reassigned, which puts a file in another group. */
static int compare_records(const comparison *c, const cp_file_record *a, const cp_file_record *b) {
  cp_data_file first = cp_file_record_view(a), second = cp_file_record_view(b);
  bool is_upgrade = c->builder->rules->request->mode == CP_PLAN_COMPARISON &&
                    a->level != b->level && cp_bytes_equal(first.name, second.name);
  int order = is_upgrade ? 0 : cp_file_record_compare(a, b);
  if (order != 0) return order;
  return (first.first_row_id > second.first_row_id) - (first.first_row_id < second.first_row_id);
}

/* Moves the files of both sides to `c->files`. */
static CP_STATUS pair_files(comparison *c, cpaimon_error *error) {
  cp_record_list *before = &c->builder->files[CP_BEFORE], *after = &c->builder->files[CP_AFTER];
  c->files = CP_TRY_ALLOC(
      CP_ARENA_NEW(&c->builder->scratch, paired_file, before->count + after->count), error);
  cp_files_sort(before);
  cp_files_sort(after);
  for (size_t i = 0, j = 0; i < before->count || j < after->count;) {
    int order = i == before->count  ? 1
                : j == after->count ? -1
                                    : compare_records(c, before->items[i], after->items[j]);
    paired_file file = {.view =
                            cp_file_record_view(order < 0 ? before->items[i] : after->items[j])};
    if (order <= 0) file.records[CP_BEFORE] = before->items[i++];
    if (order >= 0) file.records[CP_AFTER] = after->items[j++];
    if (file.view.rows > 0) c->files[c->count++] = file;
  }
  before->count = after->count = 0;
  return CPAIMON_OK;
}

static bool is_same_vector(const cp_deletion_place *a, const cp_deletion_place *b) {
  if (a == NULL || b == NULL) return a == b;
  return a->range->offset == b->range->offset && cp_bytes_equal(a->file->name, b->file->name);
}

typedef struct group_change {
  bool has_other_files;
  bool has_other_levels;
  bool has_other_deletions;
  bool has_deletions[CP_SIDE_COUNT];
} group_change;

static CP_STATUS compare_file(const comparison *c, const paired_file *file, group_change *change,
                              cpaimon_error *error) {
  change->has_other_files |= file->records[CP_BEFORE] == NULL || file->records[CP_AFTER] == NULL;
  if (change->has_other_files || cp_file_is_apart(file->view.name)) return CPAIMON_OK;
  change->has_other_levels |= file->records[CP_BEFORE]->level != file->records[CP_AFTER]->level;
  const cp_deletion_place *places[CP_SIDE_COUNT];
  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    CP_TRY(cp_split_builder_find_deletions(c->builder, side, file->records[side], &places[side],
                                           error));
    change->has_deletions[side] |= places[side] != NULL;
  }
  change->has_other_deletions |= !is_same_vector(places[CP_BEFORE], places[CP_AFTER]);
  return CPAIMON_OK;
}

static CP_STATUS keep_if_changed(const comparison *c, const paired_file *group, size_t count,
                                 cpaimon_error *error) {
  group_change change = {0};
  for (size_t i = 0; i < count; i++) CP_TRY(compare_file(c, &group[i], &change, error));
  change.has_other_files |= count > 1 && change.has_other_levels; /* A merge may heed levels. */
  if (!change.has_other_files && !change.has_other_deletions) return CPAIMON_OK;
  /* A deleted record of a merge can uncover an older one, so there all rows are read. */
  bool is_merged = count > 1 && c->builder->rules->scan->engine != CP_ENGINE_NONE;
  bool is_whole = change.has_other_files || is_merged;
  *c->has_whole_files |= is_whole;

  for (int side = 0; side < CP_SIDE_COUNT; side++) {
    if (!is_whole && !change.has_deletions[1 - side]) continue;
    cp_record_list *kept = &c->builder->files[side];
    for (size_t i = 0; i < count; i++) {
      if (group[i].records[side] == NULL) continue;
      cp_file_record *copy =
          CP_TRY_ALLOC(cp_file_record_copy(c->builder->slab, group[i].records[side]), error);
      if (!is_whole) copy->flags |= CP_RECORD_DELETIONS_CHANGED;
      kept->items[kept->count++] = copy;
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS group_by_keys(const comparison *c, cpaimon_error *error) {
  cp_arena *scratch = &c->builder->scratch;
  cp_data_file *views = CP_TRY_ALLOC(CP_ARENA_NEW(scratch, cp_data_file, c->count), error);
  paired_file *group = CP_TRY_ALLOC(CP_ARENA_NEW(scratch, paired_file, c->count), error);
  for (size_t i = 0; i < c->count; i++) views[i] = c->files[i].view;
  const cp_section *sections;
  size_t section_count;
  CP_TRY(cp_sections_create(scratch, c->builder->rules->scan->schema->key_type, views, c->count,
                            &sections, &section_count, error));
  for (const cp_section *section = sections; section < sections + section_count; section++) {
    for (size_t i = 0; i < section->file_count; i++) group[i] = c->files[section->files[i]];
    CP_TRY(keep_if_changed(c, group, section->file_count, error));
  }
  return CPAIMON_OK;
}

static int compare_row_ids(const void *left, const void *right) {
  const paired_file *a = left, *b = right;
  if (a->view.first_row_id != b->view.first_row_id) {
    return a->view.first_row_id < b->view.first_row_id ? -1 : 1;
  }
  return cp_bytes_compare(a->view.name, b->view.name);
}

static CP_STATUS group_by_row_ids(const comparison *c, cpaimon_error *error) {
  qsort(c->files, c->count, sizeof *c->files, compare_row_ids);
  for (size_t start = 0, next = 0; start < c->count; start = next) {
    int64_t end = INT64_MAX;
    for (; next < c->count && c->files[next].view.first_row_id < end; next++) {
      int64_t file_end = c->files[next].view.first_row_id + c->files[next].view.rows;
      end = next == start ? file_end : CP_MAX(end, file_end);
    }
    CP_TRY(keep_if_changed(c, c->files + start, next - start, error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_split_builder_keep_changed(cp_split_builder *builder, bool *has_whole_files,
                                             cpaimon_error *error) {
  const cp_split_rules *rules = builder->rules;
  bool may_merge = rules->scan->engine != CP_ENGINE_NONE && !rules->is_clustered &&
                   builder->input->bucket >= 0 &&
                   !(cp_files_are_disjoint(rules, &builder->files[CP_BEFORE]) &&
                     cp_files_are_disjoint(rules, &builder->files[CP_AFTER]));
  *has_whole_files = false;
  comparison c = {builder, .has_whole_files = has_whole_files};
  CP_TRY(pair_files(&c, error));
  if (may_merge) return group_by_keys(&c, error);
  if (rules->has_data_evolution) return group_by_row_ids(&c, error);
  for (size_t i = 0; i < c.count; i++) CP_TRY(keep_if_changed(&c, &c.files[i], 1, error));
  return CPAIMON_OK;
}
