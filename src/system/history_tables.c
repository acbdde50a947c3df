/* $snapshots, $tags, $branches and $consumers. Whatever is removed while they are listed is left
 * out. */
#include <inttypes.h>
#include <stdlib.h>

#include "meta/folders.h"
#include "meta/history.h"
#include "meta/json.h"
#include "meta/tag.h"
#include "system/metadata_tables.h"

typedef struct snapshot_walk {
  cp_ids ids;
  size_t next;
} snapshot_walk;

static CP_STATUS start_snapshots(cp_system_read *read, cpaimon_error *error) {
  snapshot_walk *walk = read->state;
  return cp_folder_list_ids(read->table, CP_SNAPSHOT_FOLDER, read->monitor, &walk->ids, error);
}

static bool may_match_id(void *context, const cp_filter *leaf) {
  return leaf->path[0]->id != 0 || cp_filter_leaf_matches(leaf, context);
}

static CP_STATUS next_snapshot(cp_system_read *read, cpaimon_error *error) {
  snapshot_walk *walk = read->state;
  read->is_done = walk->next == walk->ids.count;
  if (read->is_done) return CPAIMON_OK;
  cp_value id = {.integer = walk->ids.items[walk->next++]};
  /* Each row costs a request, so a filter on the id is worth applying first. */
  if (!cp_filter_may_match(read->scan->filter, may_match_id, &id)) return CPAIMON_OK;
  cp_snapshot *snapshot;
  CP_TRY(cp_snapshot_find(read->table, id.integer, read->monitor, &snapshot, error));
  if (snapshot == NULL) return CPAIMON_OK;

  cp_put_number(read, snapshot->id);
  cp_put_number(read, snapshot->schema_id);
  cp_put_text(read, snapshot->commit_user);
  cp_put_number(read, snapshot->commit_identifier);
  cp_put_text(read, cp_commit_kind_name(snapshot->commit_kind));
  cp_put_number(read, snapshot->time_millis);
  cp_put_text(read, snapshot->base_list.name);
  cp_put_text(read, snapshot->delta_list.name);
  cp_put_text(read, snapshot->changelog_list.name);
  cp_put_number(read, snapshot->total_record_count);
  cp_put_number(read, snapshot->delta_record_count);
  cp_put_optional(read, snapshot->changelog_record_count, -1);
  if (snapshot->states_watermark) {
    cp_put_number(read, snapshot->watermark);
  } else {
    cp_put_null(read);
  }
  cp_put_optional(read, snapshot->next_row_id, -1);
  cp_put_text(read, snapshot->operation);
  cp_put_text(read, snapshot->writer_version);
  cp_snapshot_release(snapshot);
  return cp_row_end(read, error);
}

static void finish_snapshots(cp_system_read *read) {
  free(((snapshot_walk *)read->state)->ids.items);
}

static const cp_system_column SNAPSHOT_COLUMNS[] = {
    {"snapshot_id", "BIGINT NOT NULL", 1},
    {"schema_id", "BIGINT NOT NULL"},
    {"commit_user", "STRING NOT NULL"},
    {"commit_identifier", "BIGINT NOT NULL"},
    {"commit_kind", "STRING NOT NULL"},
    {"commit_time", "TIMESTAMP(3) NOT NULL"},
    {"base_manifest_list", "STRING NOT NULL"},
    {"delta_manifest_list", "STRING NOT NULL"},
    {"changelog_manifest_list", "STRING"},
    {"total_record_count", "BIGINT"},
    {"delta_record_count", "BIGINT"},
    {"changelog_record_count", "BIGINT"},
    {"watermark", "BIGINT"},
    {"next_row_id", "BIGINT"},
    {"operation", "STRING"},
    {"writer_version", "STRING"},
    {NULL},
};

const cp_system_table cp_snapshots_table = {.name = "snapshots",
                                            .columns = SNAPSHOT_COLUMNS,
                                            .state_size = sizeof(snapshot_walk),
                                            .start = start_snapshots,
                                            .next = next_snapshot,
                                            .finish = finish_snapshots};

/* The state of the other three is the list of their names. */
static void finish_names(cp_system_read *read) { cp_names_destroy(read->state); }

/* As Java's Duration: PT36H, PT1M0.5S. */
static void add_duration(int64_t millis, cp_buffer *out) {
  int64_t hours = millis / 3600000;
  int minutes = (int)(millis / 60000 % 60);
  int rest = (int)(millis % 60000);
  cp_buffer_add(out, "PT");
  if (hours > 0) cp_buffer_format(out, "%" PRId64 "H", hours);
  if (minutes > 0) cp_buffer_format(out, "%dM", minutes);
  if (rest == 0 && millis > 0) return;
  cp_buffer_format(out, "%d", rest / 1000);
  if (rest % 1000 != 0) cp_buffer_add_char(out, '.');
  for (rest %= 1000; rest != 0; rest = rest % 100 * 10) cp_buffer_format(out, "%d", rest / 100);
  cp_buffer_add_char(out, 'S');
}

static void put_time_retained(cp_system_read *read, const json_t *json) {
  int64_t millis = cp_tag_retained_millis(json);
  if (millis < 0) {
    cp_put_text(read, json_string_value(json));
    return;
  }
  add_duration(millis, &read->text);
  cp_put_built(read);
}

static CP_STATUS put_tag(cp_system_read *read, const char *name, const cp_snapshot *tag,
                         cpaimon_error *error) {
  json_t *json;
  CP_TRY(cp_json_parse_object(cp_bytes_of_text(tag->json), &json, error));
  cp_put_text(read, name);
  cp_put_number(read, tag->id);
  cp_put_number(read, tag->schema_id);
  cp_put_number(read, tag->time_millis);
  cp_put_number(read, tag->total_record_count);
  cp_put_optional(read, cp_tag_create_millis(cp_json_member(json, CP_TAG_CREATE_TIME)), INT64_MIN);
  put_time_retained(read, cp_json_member(json, CP_TAG_TIME_RETAINED));
  json_decref(json);
  return cp_row_end(read, error);
}

static CP_STATUS list_tags(cp_system_read *read, cpaimon_error *error) {
  cp_names *names = read->state;
  CP_TRY(cp_tag_list(read->table, read->monitor, names, error));
  for (size_t i = 0; i < names->count; i++) {
    cp_snapshot *tag;
    CP_TRY(cp_tag_find(read->table, names->items[i], read->monitor, &tag, error));
    cpaimon_status status = tag != NULL ? put_tag(read, names->items[i], tag, error) : CPAIMON_OK;
    cp_snapshot_release(tag);
    CP_TRY(status);
  }
  return CPAIMON_OK;
}

static const cp_system_column TAG_COLUMNS[] = {
    {"tag_name", "STRING NOT NULL", 1}, {"snapshot_id", "BIGINT NOT NULL"},
    {"schema_id", "BIGINT NOT NULL"},   {"commit_time", "TIMESTAMP(3) NOT NULL"},
    {"record_count", "BIGINT"},         {"create_time", "TIMESTAMP(3)"},
    {"time_retained", "STRING"},        {NULL},
};

const cp_system_table cp_tags_table = {.name = "tags",
                                       .columns = TAG_COLUMNS,
                                       .state_size = sizeof(cp_names),
                                       .start = list_tags,
                                       .finish = finish_names};

static int64_t branch_time(const cp_listing *folders, const char *branch) {
  static const char PREFIX[] = "branch-";
  for (size_t i = 0; i < folders->count; i++) {
    const char *name = folders->items[i].name;
    if (cp_starts_with(name, PREFIX) && strcmp(name + strlen(PREFIX), branch) == 0) {
      return folders->items[i].modified_millis;
    }
  }
  return 0;
}

static CP_STATUS list_branches(cp_system_read *read, cpaimon_error *error) {
  cp_names *names = read->state;
  CP_TRY(cp_stored_table_list_branches(read->table, read->monitor, names, error));
  const char *directory =
      CP_TRY_ALLOC(cp_arena_format(&names->text, "%s/branch", read->table->location), error);
  cp_listing folders = {0};
  cpaimon_status status = cp_io_list(read->table->io, directory, read->monitor, &folders, error);
  for (size_t i = 0; i < names->count && status == CPAIMON_OK; i++) {
    cp_put_text(read, names->items[i]);
    cp_put_number(read, branch_time(&folders, names->items[i]));
    status = cp_row_end(read, error);
  }
  cp_listing_destroy(&folders);
  return status;
}

static const cp_system_column BRANCH_COLUMNS[] = {
    {"branch_name", "STRING NOT NULL", 1},
    {"create_time", "TIMESTAMP(3) NOT NULL"},
    {NULL},
};

const cp_system_table cp_branches_table = {.name = "branches",
                                           .columns = BRANCH_COLUMNS,
                                           .state_size = sizeof(cp_names),
                                           .start = list_branches,
                                           .finish = finish_names};

static CP_STATUS list_consumers(cp_system_read *read, cpaimon_error *error) {
  cp_stored_table *table = read->table;
  cp_names *names = read->state;
  CP_TRY(
      cp_folder_list(table, table->branch_root, CP_CONSUMER_FOLDER, read->monitor, names, error));
  for (size_t i = 0; i < names->count; i++) {
    int64_t next_id;
    CP_TRY(cp_consumer_find(table, names->items[i], read->monitor, &next_id, error));
    if (next_id == 0) continue;
    cp_put_text(read, names->items[i]);
    cp_put_number(read, next_id);
    CP_TRY(cp_row_end(read, error));
  }
  return CPAIMON_OK;
}

static const cp_system_column CONSUMER_COLUMNS[] = {
    {"consumer_id", "STRING NOT NULL", 1},
    {"next_snapshot_id", "BIGINT NOT NULL"},
    {NULL},
};

const cp_system_table cp_consumers_table = {.name = "consumers",
                                            .columns = CONSUMER_COLUMNS,
                                            .state_size = sizeof(cp_names),
                                            .start = list_consumers,
                                            .finish = finish_names};
