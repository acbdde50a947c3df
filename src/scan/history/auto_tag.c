#include "scan/history/auto_tag.h"

#include "column/text/calendar.h"
#include "meta/history.h"

static const char LETTERS[] = "yMdHm";
enum { YEAR, MONTH, DAY, HOUR, MINUTE };

cpaimon_status cp_tag_spelling_of(const cp_config *config, cp_tag_spelling *out,
                                  cpaimon_error *error) {
  static const char *const PATTERNS[][3] = {
      [CP_TAG_DAILY] = {"yyyy-MM-dd", "yyyyMMdd", "yyyyMMdd"},
      [CP_TAG_HOURLY] = {"yyyy-MM-dd HH", "yyyyMMdd HH", "yyyyMMddHH"},
      [CP_TAG_TWO_HOURS] = {"yyyy-MM-dd HH", "yyyy-MM-dd HH", "yyyy-MM-dd HH"}};
  cp_tag_period period = CP_TRY_OPTION(config->tag_period, error);
  cp_tag_formatter formatter = CP_TRY_OPTION(config->tag_formatter, error);
  bool has_duration = CP_OPTION_IS_SET(config->tag_period_millis);
  *out = has_duration ? (cp_tag_spelling){"yyyyMMddHHmm", false}
                      : (cp_tag_spelling){PATTERNS[period][formatter], period == CP_TAG_DAILY};
  return CPAIMON_OK;
}

bool cp_auto_tag_parse(const char *name, cp_tag_spelling form, int64_t *out) {
  int parts[sizeof LETTERS] = {0};
  for (const char *wanted = form.pattern; *wanted != '\0'; wanted++, name++) {
    const char *letter = strchr(LETTERS, *wanted);
    if (letter == NULL ? *name != *wanted : *name < '0' || *name > '9') return false;
    if (letter != NULL) parts[letter - LETTERS] = parts[letter - LETTERS] * 10 + (*name - '0');
  }
  if (*name != '\0' && !(form.is_daily && *name == ' ')) return false;
  cp_date date = {parts[YEAR], parts[MONTH], parts[DAY]};
  if (date.month < 1 || date.month > 12 || date.day < 1 ||
      date.day > cp_days_in_month(date.year, date.month) || parts[HOUR] > 23 ||
      parts[MINUTE] > 59) {
    return false;
  }
  *out = (cp_date_to_days(date) * 24 + parts[HOUR]) * 60 + parts[MINUTE];
  return true;
}

void cp_auto_tag_format(int64_t minutes, cp_tag_spelling form, cp_buffer *out) {
  cp_date date = cp_date_from_days(cp_floor_div(minutes, 24 * 60));
  int64_t time = cp_floor_mod(minutes, 24 * 60);
  const int64_t parts[] = {date.year, date.month, date.day, time / 60, time % 60};
  for (const char *at = form.pattern; *at != '\0';) {
    const char *letter = strchr(LETTERS, *at);
    int width = (int)strspn(at, (char[]){*at, '\0'});
    if (letter == NULL) {
      cp_buffer_add_char(out, *at);
    } else {
      cp_buffer_format(out, "%0*lld", width, (long long)parts[letter - LETTERS]);
    }
    at += width;
  }
}

cpaimon_status cp_auto_tag_find_previous(cp_stored_table *table, const cp_config *config,
                                         const char *name, cpaimon_monitor *monitor,
                                         cp_snapshot **out, cpaimon_error *error) {
  cp_tag_spelling form;
  int64_t end;
  CP_TRY(cp_tag_spelling_of(config, &form, error));
  if (!cp_auto_tag_parse(name, form, &end)) {
    return cp_fail(error, CPAIMON_INVALID,
                   "'%s' is not the name of an automatic tag of table '%s', which are spelled %s",
                   name, table->name, form.pattern);
  }
  cp_names tags = {0};
  cpaimon_status status = cp_tag_list(table, monitor, &tags, error);
  const char *previous = NULL;
  int64_t previous_time = INT64_MIN;
  for (size_t i = 0; i < tags.count; i++) {
    int64_t time;
    if (!cp_auto_tag_parse(tags.items[i], form, &time) || time >= end || time <= previous_time)
      continue;
    previous = tags.items[i];
    previous_time = time;
  }
  *out = NULL;
  if (status == CPAIMON_OK && previous) status = cp_tag_load(table, previous, monitor, out, error);
  cp_names_destroy(&tags);
  return status;
}
