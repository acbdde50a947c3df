/* Finding a branch's snapshots, tags and consumers. Hints may be stale or missing, and the oldest
 * snapshots may expire at any moment. The calls block, and the caller releases what it gets. */
#pragma once

#include "meta/stored_table.h"

/* `*out` is NULL if there is no such snapshot. */
CP_STATUS cp_snapshot_find(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                           cp_snapshot **out, cpaimon_error *error);
/* If there is none, fails and says which there are. */
CP_STATUS cp_snapshot_load(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                           cp_snapshot **out, cpaimon_error *error);
/* `*out` is NULL for a table that was never written to. One that was dropped, or has lost its
 * latest snapshot, is an error. */
CP_STATUS cp_snapshot_latest(cp_stored_table *table, cpaimon_monitor *monitor, cp_snapshot **out,
                             cpaimon_error *error);
CP_STATUS cp_snapshot_earliest(cp_stored_table *table, cpaimon_monitor *monitor, cp_snapshot **out,
                               cpaimon_error *error);

/* As cp_snapshot_find and cp_snapshot_earliest, for long-lived changelogs, which stand in for
 * expired snapshots in a stream. */
CP_STATUS cp_changelog_find(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                            cp_snapshot **out, cpaimon_error *error);
CP_STATUS cp_changelog_earliest(cp_stored_table *table, cpaimon_monitor *monitor, cp_snapshot **out,
                                cpaimon_error *error);

/* `*out` is NULL if there is no such tag. */
CP_STATUS cp_tag_find(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                      cp_snapshot **out, cpaimon_error *error);
/* If there is none, fails and says which there are. */
CP_STATUS cp_tag_load(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                      cp_snapshot **out, cpaimon_error *error);
/* Fills the zeroed `out` with the tags' names, sorted. */
CP_STATUS cp_tag_list(cp_stored_table *table, cpaimon_monitor *monitor, cp_names *out,
                      cpaimon_error *error);

/* The next snapshot that a consumer wants; 0 if there is no such consumer. Its file is appended to
 * `text`, unless that is NULL. */
CP_STATUS cp_consumer_read(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                           int64_t *next_id, cp_buffer *text, cpaimon_error *error);
static inline CP_STATUS cp_consumer_find(cp_stored_table *table, const char *name,
                                         cpaimon_monitor *monitor, int64_t *next_id,
                                         cpaimon_error *error) {
  return cp_consumer_read(table, name, monitor, next_id, NULL, error);
}
