#include "table/write/append_config.h"

#include "base/text/text.h"
#include "column/text/real.h"

static CP_STATUS parse_ratio(const cp_options *options, const char *key, double *value,
                             cpaimon_error *error) {
  const char *text = cp_options_get(options, key);
  if (text == NULL || (cp_parse_double(cp_trim(cp_bytes_of_text(text)), value) && *value >= 0)) {
    return CPAIMON_OK;
  }
  return cp_fail(error, CPAIMON_INVALID, "the option '%s' must be a ratio such as 0.5, not '%s'",
                 key, text);
}

static const char *key_or_fallback(const cp_options *options, const char *key,
                                   const char *fallback) {
  return cp_options_get(options, key) != NULL ? key : fallback;
}

static CP_STATUS parse_clustering(const cp_options *options, cp_append_config *out,
                                  cpaimon_error *error) {
  enum { NONE, ORDER, AUTO };
  static const char *const STRATEGIES[] = {"none", "order", "auto", "zorder", "hilbert", NULL};
  CP_TRY(cp_options_bool(options, "clustering.incremental", &out->clusters_incrementally, error));
  const char *columns = cp_options_get(
      options, key_or_fallback(options, "clustering.columns", "sink.clustering.by-columns"));
  if (columns == NULL) return CPAIMON_OK;
  int strategy = AUTO;
  CP_TRY(cp_options_choice(
      options, key_or_fallback(options, "clustering.strategy", "sink.clustering.strategy"),
      STRATEGIES, &strategy, error));
  if (strategy != NONE) out->clustering_columns = cp_trim(cp_bytes_of_text(columns));
  out->clusters_on_curve = strategy != ORDER;
  return CPAIMON_OK;
}

cpaimon_status cp_append_config_parse(const cp_options *options, cp_append_config *out,
                                      cpaimon_error *error) {
  *out = (cp_append_config){
      .least_files = 5, .small_file_ratio = 0.7, .deleted_ratio = 0.2, .orders_buckets = true};
  CP_TRY(cp_options_int(options, "compaction.min.file-num", &out->least_files, error));
  out->least_files = CP_MAX(out->least_files, 2);
  CP_TRY(parse_ratio(options, "compaction.small-file-ratio", &out->small_file_ratio, error));
  CP_TRY(parse_ratio(options, "compaction.delete-ratio-threshold", &out->deleted_ratio, error));
  CP_TRY(cp_options_bool(options, "compaction.force-rewrite-all-files", &out->rewrites_all, error));
  CP_TRY(parse_clustering(options, out, error));
  return cp_options_bool(options, "bucket-append-ordered", &out->orders_buckets, error);
}
