/* Merges manifests, so that a snapshot's list stays short however many commits came before. */
#pragma once

#include "commit/context.h"

/* Starts with `output` set up, and the rest zeroed. */
typedef struct cp_manifest_merge {
  cp_manifest_output output;
  cp_manifest_list before; /* Empty unless something was merged. */
  cp_manifest_list after;
  bool is_forced; /* Merges all that can be, whatever the table's thresholds. */
} cp_manifest_merge;

/* Appends the manifests of a new snapshot's base list to `out`. They have the same live files as
 * the committer's state. An earlier call's work is reused if the state has only gained manifests.
 */
CP_STATUS cp_manifest_merge_run(cp_manifest_merge *merge, cp_committer *committer,
                                cp_manifest_list *out, cpaimon_error *error);
/* Whether a forced merge would change the manifests of the committer's snapshot. */
CP_STATUS cp_manifest_merge_is_useful(cp_committer *committer, bool *out, cpaimon_error *error);
/* Frees the memory, and deletes the files unless they are kept. It can then be run again. */
void cp_manifest_merge_end(cp_manifest_merge *merge, bool keeps_files);
