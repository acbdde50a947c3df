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

cpaimon_status cp_append_config_parse(const cp_options *options, cp_append_config *out,
                                      cpaimon_error *error) {
  *out = (cp_append_config){
      .least_files = 5, .small_file_ratio = 0.7, .deleted_ratio = 0.2, .orders_buckets = true};
  CP_TRY(cp_options_int(options, "compaction.min.file-num", &out->least_files, error));
  out->least_files = CP_MAX(out->least_files, 2);
  CP_TRY(parse_ratio(options, "compaction.small-file-ratio", &out->small_file_ratio, error));
  CP_TRY(parse_ratio(options, "compaction.delete-ratio-threshold", &out->deleted_ratio, error));
  CP_TRY(cp_options_bool(options, "compaction.force-rewrite-all-files", &out->rewrites_all, error));
  return cp_options_bool(options, "bucket-append-ordered", &out->orders_buckets, error);
}
