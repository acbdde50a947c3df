#include "write/append/clustering.h"

#include "meta/field_list.h"

cpaimon_status cp_clustering_order(const cp_write_spec *spec, const cp_append_config *config,
                                   cp_arena *arena, cp_sort_order *out, cpaimon_error *error) {
  *out = (cp_sort_order){0};
  if (config->clustering_columns.size == 0) return CPAIMON_OK;
  CP_TRY(cp_find_listed_fields(arena, spec->schema->row, "clustering.columns",
                               config->clustering_columns, &out->columns, error));
  out->is_zorder = config->clusters_on_curve;
  return CP_IN_CONTEXT(cp_sort_order_check(spec->schema, *out, error), error, "the option '%s'",
                       "clustering.columns");
}

cpaimon_status cp_clustering_rules_of(const cp_config *config, cp_clustering_rules *out,
                                      cpaimon_error *error) {
  int32_t top;
  CP_TRY(cp_config_top_level(config, &top, error));
  int64_t trigger = CP_TRY_OPTION(config->compaction_trigger, error);
  *out = (cp_clustering_rules){CP_MAX(trigger, 2) - 1, CP_MAX(top, 1)};
  return CPAIMON_OK;
}

typedef struct level {
  int64_t number; /* INT64_MAX past the last. */
  int64_t files;
  double rows;
} level;

/* The first level after `previous` that has files. */
static level next_level(const cp_live_bucket *bucket, int64_t previous) {
  level next = {INT64_MAX};
  for (size_t i = 0; i < bucket->file_count; i++) {
    const cp_manifest_entry *file = bucket->files[i];
    if (file->level <= previous || file->level > next.number) continue;
    if (file->level < next.number) next = (level){file->level};
    next.files++;
    next.rows += (double)file->rows;
  }
  return next;
}

static int64_t runs_of(level at) { return at.number == 0 ? at.files : 1; }

int64_t cp_clustering_level(cp_clustering_rules rules, const cp_live_bucket *bucket,
                            int64_t needed_level) {
  int64_t runs = 0, output = rules.top_level;
  for (level at = next_level(bucket, -1); at.files > 0; at = next_level(bucket, at.number)) {
    runs += runs_of(at);
    output = CP_MAX(output, at.number);
  }
  if (runs <= rules.most_runs && needed_level < 0) return 0;
  double taken = 0;
  for (level at = next_level(bucket, -1); at.files > 0; at = next_level(bucket, at.number)) {
    /* A level stays if it outweighs the newer rows, and leaves a free level and few enough runs. */
    if (at.number > CP_MAX(needed_level, 1) && at.rows > 2 * taken && runs < rules.most_runs) {
      return at.number - 1;
    }
    runs -= runs_of(at);
    taken += at.rows;
  }
  return output;
}
