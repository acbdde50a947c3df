#include "meta/tag.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/text/load_json.h"
#include "column/text/calendar.h"

/* How far a time zone can be behind UTC. */
enum { LONGEST_LAG_MILLIS = 12 * 3600 * 1000 };

/* A file has [year, month, day, hour, minute, second, nanos], less any zeros at the end. A catalog
 * gives milliseconds. */
int64_t cp_tag_create_millis(const json_t *json) {
  enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, NANOS, PART_COUNT };
  static const int64_t MOST[] = {999999, 12, 31, 23, 59, 59, CP_NANOS_PER_SECOND - 1};
  if (json_is_integer(json)) return json_integer_value(json);
  int64_t parts[PART_COUNT];
  for (size_t i = 0; i < PART_COUNT; i++) {
    parts[i] = json_integer_value(json_array_get(json, i));
    if (parts[i] < (i == MONTH || i == DAY) || parts[i] > MOST[i]) return INT64_MIN;
  }
  int64_t days = cp_date_to_days((cp_date){parts[YEAR], (int)parts[MONTH], (int)parts[DAY]});
  int64_t seconds = ((days * 24 + parts[HOUR]) * 60 + parts[MINUTE]) * 60 + parts[SECOND];
  return seconds * 1000 + parts[NANOS] / CP_NANOS_PER_MILLI;
}

/* A file has seconds. A catalog gives text, such as "1 d". */
int64_t cp_tag_retained_millis(const json_t *json) {
  int64_t millis;
  double seconds = json_number_value(json);
  if (json_is_number(json) && seconds >= 0 && seconds < 9e15)
    return (int64_t)(seconds * 1000 + 0.5);
  return json_is_string(json) && cp_parse_duration(json_string_value(json), &millis) ? millis : -1;
}

cpaimon_status cp_tag_deadline(const cp_snapshot *tag, int64_t modified_millis, int64_t *out,
                               cpaimon_error *error) {
  *out = INT64_MAX;
  if (strstr(tag->json, CP_TAG_TIME_RETAINED) == NULL) return CPAIMON_OK;
  json_t *json;
  CP_TRY(cp_json_parse_object(cp_bytes_of_text(tag->json), &json, error));
  int64_t created = cp_tag_create_millis(cp_json_member(json, CP_TAG_CREATE_TIME));
  int64_t retained = cp_tag_retained_millis(cp_json_member(json, CP_TAG_TIME_RETAINED));
  json_decref(json);
  if (created < 0 || created > INT64_MAX - LONGEST_LAG_MILLIS || retained < 0) return CPAIMON_OK;
  /* Java stores local time without its zone. The file's time keeps the tag from going early. */
  int64_t latest = created + LONGEST_LAG_MILLIS;
  created = modified_millis > 0 ? CP_MIN(CP_MAX(created, modified_millis), latest) : latest;
  if (retained < INT64_MAX - created) *out = created + retained;
  return CPAIMON_OK;
}

cpaimon_status cp_tag_format_plain(const cp_snapshot *source, cp_buffer *out,
                                   cpaimon_error *error) {
  json_t *json;
  CP_TRY(cp_json_parse_object(cp_bytes_of_text(source->json), &json, error));
  size_t members = json_object_size(json);
  (void)json_object_del(json, CP_TAG_CREATE_TIME);
  (void)json_object_del(json, CP_TAG_TIME_RETAINED);
  bool is_changed = json_object_size(json) != members;
  char *text = is_changed ? cp_json_dump(json, JSON_INDENT(2)) : NULL;
  json_decref(json);
  cp_buffer_add(out, is_changed ? CP_TRY_ALLOC(text, error) : source->json);
  free(text);
  return cp_buffer_check(out, error);
}

cpaimon_status cp_tag_format_expiring(const cp_snapshot *source, int64_t now_millis,
                                      int64_t retained_millis, cp_buffer *out,
                                      cpaimon_error *error) {
  CP_TRY(cp_tag_format_plain(source, out, error));
  size_t size = (size_t)(strrchr(out->data, '}') - out->data);
  while (out->data[size - 1] == '\n') size--;
  cp_buffer_truncate(out, size);
  cp_date date = cp_date_from_days(now_millis / CP_MILLIS_PER_DAY);
  int time = (int)(now_millis % CP_MILLIS_PER_DAY);
  cp_buffer_format(out, ",\n  \"" CP_TAG_CREATE_TIME "\" : [ %" PRId64 ", %d, %d, %d, %d, %d, %d ]",
                   date.year, date.month, date.day, time / 3600000, time / 60000 % 60,
                   time / 1000 % 60, time % 1000 * CP_NANOS_PER_MILLI);
  cp_buffer_format(out, ",\n  \"" CP_TAG_TIME_RETAINED "\" : %" PRId64 ".%03d000000\n}",
                   retained_millis / 1000, (int)(retained_millis % 1000));
  return cp_buffer_check(out, error);
}
