#include "maintain/orphans.h"

#include <stdlib.h>

#include "base/text/text.h"
#include "io/location/location.h"
#include "io/store/store.h"
#include "io/write.h"
#include "maintain/reach/survey.h"
#include "meta/history.h"
#include "table/own_files.h"

typedef struct search {
  cp_upkeep *upkeep;
  int64_t before_millis;
  const cp_names *settings;
  cp_names inner_tables; /* Their folders, each with a last slash. */
  cp_candidates files;
  int64_t *modified_millis; /* By candidate. */
  cp_buffer location;
} search;

/* Another table may have been made in a folder that looks like a partition. */
static CP_STATUS find_inner_tables(search *self, const cp_listing *tree, cpaimon_error *error) {
  for (size_t i = 0; i < tree->count; i++) {
    const char *path = tree->items[i].name, *mark = strstr(path, "/schema/schema-");
    if (mark == NULL || cp_starts_with(path, "branch/branch-")) continue;
    CP_TRY(cp_names_add(&self->inner_tables,
                        CP_UPKEEP_TEXT(self->upkeep, error, "%.*s/", (int)(mark - path), path),
                        error));
  }
  cp_names_sort(&self->inner_tables);
  return CPAIMON_OK;
}

static bool is_disposable(const search *self, const char *path) {
  for (size_t i = 0; i < self->inner_tables.count; i++) {
    if (cp_starts_with(path, self->inner_tables.items[i])) return false;
  }
  cp_file_role role = cp_file_role_of(self->settings, path);
  if (role >= CP_ROLE_UNSURE) return false;
  const char *name = strrchr(path, '/') + 1;
  if (cp_is_temporary_name(name) || cp_is_journal_name(name)) return true;
  /* Hadoop's checksum of a snapshot, say, has no name that a manifest could vouch for. */
  if (name[0] == '.') return cp_is_checksum_of_data(self->settings, path);
  return role == CP_ROLE_DATA || role == CP_ROLE_MANIFEST;
}

static CP_STATUS add_candidates(search *self, const cp_listing *tree, cpaimon_error *error) {
  CP_TRY(cp_upkeep_settings(self->upkeep, &self->settings, error));
  CP_TRY(find_inner_tables(self, tree, error));
  self->modified_millis =
      CP_TRY_ALLOC(calloc(tree->count + 1, sizeof *self->modified_millis), error);
  for (const cp_file_status *file = tree->items; file < tree->items + tree->count; file++) {
    bool is_old = file->modified_millis > 0 && file->modified_millis <= self->before_millis;
    if (file->is_directory || !is_old || !is_disposable(self, file->name)) continue;
    cp_buffer_truncate(&self->location, 0);
    cp_buffer_format(&self->location, "%s/%s", self->upkeep->table->location, file->name);
    CP_TRY(cp_buffer_check(&self->location, error));
    self->modified_millis[self->files.count] = file->modified_millis;
    CP_TRY(cp_candidates_add(&self->files, self->location.data, file->size, true, error));
  }
  self->files.has_data_files = true;
  return CPAIMON_OK;
}

/* A branch whose latest snapshots are lost would make their files look like orphans. */
static CP_STATUS check_latest(cp_upkeep *upkeep, const char *name, cpaimon_error *error) {
  cp_stored_table *branch;
  cp_snapshot *latest = NULL;
  cpaimon_status status =
      cp_stored_table_open_branch(upkeep->table, name, true, upkeep->monitor, &branch, error);
  if (status != CPAIMON_OK)
    return status == CPAIMON_NOT_FOUND && name != NULL ? CPAIMON_OK : status;
  status = cp_snapshot_latest(branch, upkeep->monitor, &latest, error);
  cp_snapshot_release(latest);
  cp_stored_table_release(branch);
  return status;
}

static CP_STATUS check_branches(cp_upkeep *upkeep, cpaimon_error *error) {
  cp_names branches = {0};
  cpaimon_status status = check_latest(upkeep, NULL, error);
  if (status == CPAIMON_OK) status = cp_branches_list(upkeep, &branches, error);
  for (size_t i = 0; i < branches.count && status == CPAIMON_OK; i++)
    status = check_latest(upkeep, branches.items[i], error);
  cp_names_destroy(&branches);
  return status;
}

/* Files are listed before roots, so one that is committed in between is seen to be needed. */
static CP_STATUS find(search *self, cpaimon_error *error) {
  cp_upkeep *upkeep = self->upkeep;
  cp_listing tree = {0};
  cpaimon_status status =
      cp_io_list_tree(upkeep->table->io, upkeep->table->location, upkeep->monitor, &tree, error);
  if (status == CPAIMON_OK) status = add_candidates(self, &tree, error);
  cp_listing_destroy(&tree);
  CP_TRY(status);
  CP_TRY(check_branches(upkeep, error));
  cp_survey survey = {upkeep, &self->files};
  status = cp_survey_run(&survey, NULL, error);
  /* Again, for a root that moved from a branch that was yet to be read to one that had been. */
  if (status == CPAIMON_OK) status = cp_survey_run(&survey, NULL, error);
  cp_survey_destroy(&survey);
  /* Paimon makes no links. */
  for (size_t i = 0; i < self->files.count && status == CPAIMON_OK; i++) {
    cp_candidate *file = &self->files.items[i];
    if (cp_candidate_is_free(&self->files, file))
      file->is_absent = cp_location_is_link(file->location);
  }
  return status;
}

static void end_search(search *self) {
  cp_names_destroy(&self->inner_tables);
  cp_candidates_destroy(&self->files);
  cp_buffer_destroy(&self->location);
  free(self->modified_millis);
}

cpaimon_status cp_orphans_list(cp_upkeep *upkeep, int64_t before_millis, cp_listing *out,
                               cpaimon_error *error) {
  search self = {upkeep, before_millis};
  cpaimon_status status = find(&self, error);
  for (size_t i = 0; i < self.files.count && status == CPAIMON_OK; i++) {
    const cp_candidate *file = &self.files.items[i];
    if (!cp_candidate_is_free(&self.files, file)) continue;
    status = cp_listing_add(
        out, cp_bytes_of_text(file->location),
        (cp_file_status){.size = file->size, .modified_millis = self.modified_millis[i]}, error);
  }
  end_search(&self);
  return status;
}

cpaimon_status cp_orphans_remove(cp_upkeep *upkeep, int64_t before_millis, cpaimon_error *error) {
  search self = {upkeep, before_millis};
  cpaimon_status status = CP_IN_CONTEXT(find(&self, error), error, "nothing was deleted");
  if (status == CPAIMON_OK) status = cp_candidates_delete(upkeep, &self.files, error);
  end_search(&self);
  return status;
}
