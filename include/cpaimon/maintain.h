/* Expiry, orphan removal, tags, branches and rollback. */
#ifndef CPAIMON_MAINTAIN_H
#define CPAIMON_MAINTAIN_H

#include "cpaimon/catalog.h"
#include "cpaimon/table.h"

CPAIMON_BEGIN_DECLS

/** Start from CPAIMON_MAINTAIN_OPTIONS_INIT. A field left at zero takes its default. Each call
 *  names the fields that it takes besides the first four, and refuses the others. */
typedef struct cpaimon_maintain_options {
  size_t struct_size;
  /** Changes nothing, and reports what the call would do. */
  bool dry_run;
  /** Table options for this call, such as `branch` or `snapshot.num-retained.max`. */
  const cpaimon_option *options;
  size_t option_count;

  /** The least number of snapshots to keep. */
  int64_t keep;
  /** An age such as "7d", or a time such as "2024-02-29 13:00", in UTC unless it has a zone. */
  const char *older_than;

  /** At most one of these three chooses a snapshot. An expired one is found through its tags. */
  int64_t snapshot_id;
  const char *tag;
  const char *as_of;

  /** How long a new tag is kept, such as "30d". */
  const char *retain;
  /** A new branch has the schema, and no rows. */
  bool empty;
  /** Lets a fast-forward delete commits, tags and schemas that the branch lacks. */
  bool discard_commits;
} cpaimon_maintain_options;
#define CPAIMON_MAINTAIN_OPTIONS_INIT \
  {sizeof(cpaimon_maintain_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** What a call did, or in a dry run would do. The library makes it, and may add fields at its end.
 */
typedef struct cpaimon_maintain_report {
  /** The snapshot that was tagged, branched from or moved to; after expiry, the earliest that is
   *  left. 0 if there is none. */
  int64_t snapshot_id;
  /** The rest tell what was deleted. */
  int64_t snapshots;
  int64_t changelogs;
  const cpaimon_names *tags;
  const cpaimon_names *consumers;
  const cpaimon_names *files; /**< Their locations. */
  int64_t bytes;
  /** For people: why expiry kept the earliest snapshot that is left. May be NULL. */
  const char *kept_because;
} cpaimon_maintain_report;

CPAIMON_API void cpaimon_maintain_report_release(cpaimon_maintain_report *report);

/* In these calls `options`, `monitor` and `out` may be NULL. They act on the table's branch. None
 * deletes a file that a snapshot, tag or changelog of any branch still needs, and if one of those
 * is unreadable, none deletes anything. After a failure or a kill, the same call finishes the job.
 */

/** Deletes old snapshots, changelogs and consumers as the table's options say, and the files
 *  that only they need. Takes `keep` in place of `snapshot.num-retained.min`, and `older_than` in
 *  place of `snapshot.time-retained`. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_expire_snapshots(
    cpaimon_table *table, const cpaimon_maintain_options *options, cpaimon_monitor *monitor,
    cpaimon_maintain_report **out, cpaimon_error *error);

/** Deletes the files that Paimon wrote and nothing refers to. Takes `older_than`, by default a day,
 *  which must be longer than any write in progress. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_remove_orphan_files(
    cpaimon_table *table, const cpaimon_maintain_options *options, cpaimon_monitor *monitor,
    cpaimon_maintain_report **out, cpaimon_error *error);

/** Takes a snapshot, by default the latest, and `retain`. CPAIMON_ALREADY_EXISTS if the name is
 * taken. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_create_tag(
    cpaimon_table *table, const char *name, const cpaimon_maintain_options *options,
    cpaimon_monitor *monitor, cpaimon_maintain_report **out, cpaimon_error *error);
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_rename_tag(cpaimon_table *table, const char *name, const char *new_name,
                         const cpaimon_maintain_options *options, cpaimon_monitor *monitor,
                         cpaimon_maintain_report **out, cpaimon_error *error);
/** Also deletes the files that only the tag needs. CPAIMON_NOT_FOUND if there is no such tag. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_delete_tag(
    cpaimon_table *table, const char *name, const cpaimon_maintain_options *options,
    cpaimon_monitor *monitor, cpaimon_maintain_report **out, cpaimon_error *error);

/** Takes a snapshot, by default the latest, or `empty`. Unless it starts from a tag, a branch gets
 *  the tag `cpaimon-branch-NAME`, which keeps its first snapshot from Java's expiry. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_create_branch(
    cpaimon_table *table, const char *name, const cpaimon_maintain_options *options,
    cpaimon_monitor *monitor, cpaimon_maintain_report **out, cpaimon_error *error);
/** Also deletes that tag, and the files that only the branch needs. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_delete_branch(
    cpaimon_table *table, const char *name, const cpaimon_maintain_options *options,
    cpaimon_monitor *monitor, cpaimon_maintain_report **out, cpaimon_error *error);
/** Gives the table the snapshots, tags and schemas of the branch `name`. CPAIMON_CONFLICT if the
 *  table has changed since the branch left it, unless `discard_commits` is set. If that replaces a
 *  schema, open the table again. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_fast_forward(
    cpaimon_table *table, const char *name, const cpaimon_maintain_options *options,
    cpaimon_monitor *monitor, cpaimon_maintain_report **out, cpaimon_error *error);

/** Needs a snapshot, and makes it the latest. Deletes the later snapshots, their tags, and the
 * files that only they need. The schema stays as it is. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_table_rollback(
    cpaimon_table *table, const cpaimon_maintain_options *options, cpaimon_monitor *monitor,
    cpaimon_maintain_report **out, cpaimon_error *error);

CPAIMON_END_DECLS
#endif
