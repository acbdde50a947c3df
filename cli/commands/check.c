/* What a check found: for people, as one JSON object, or as a row for each finding. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "commands/commands.h"
#include "listing.h"
#include "request.h"
#include "text.h"

typedef struct outcome {
  const char *name;
  bool is_deep;
  cpaimon_check_report *report;
  cpaimon_check_summary summary;
} outcome;

static void print_json_finding(FILE *out, const outcome *result, size_t index,
                               const cpaimon_finding *finding) {
  fprintf(out, "{\"kind\":\"%s\",\"is_fault\":%s,\"path\":", finding->kind,
          finding->is_fault ? "true" : "false");
  print_json_text(out, finding->path);
  fprintf(out, finding->bytes < 0 ? ",\"bytes\":null" : ",\"bytes\":%" PRId64, finding->bytes);
  fputs(",\"message\":", out);
  print_json_text(out, finding->message);
  fputs(",\"affects\":[", out);
  cpaimon_affected part = CPAIMON_AFFECTED_INIT;
  for (size_t i = 0; cpaimon_check_report_affected(result->report, index, i, &part); i++) {
    fputs(i > 0 ? ",{\"branch\":" : "{\"branch\":", out);
    print_json_text(out, part.branch);
    fprintf(out, ",\"kind\":\"%s\",\"tag\":", part.kind);
    print_json_text(out, part.tag);
    fprintf(out, ",\"first_id\":%" PRId64 ",\"last_id\":%" PRId64 "}", part.first_id, part.last_id);
  }
  fputs("]}", out);
}

static void print_json(FILE *out, const outcome *result) {
  const cpaimon_check_summary *summary = &result->summary;
  fputs("{\"table\":", out);
  print_json_text(out, result->name);
  fprintf(out,
          ",\"ok\":%s,\"deep\":%s,\"branches\":%" PRId64 ",\"snapshots\":%" PRId64
          ",\"tags\":%" PRId64 ",\"files\":%" PRId64 ",\"bytes\":%" PRId64 ",\"rows_read\":%" PRId64
          ",\"findings\":[",
          summary->faults == 0 ? "true" : "false", result->is_deep ? "true" : "false",
          summary->branches, summary->snapshots, summary->tags, summary->files, summary->bytes,
          summary->rows_read);
  cpaimon_finding finding = CPAIMON_FINDING_INIT;
  for (size_t i = 0; cpaimon_check_report_finding(result->report, i, &finding); i++) {
    if (i > 0) putc(',', out);
    print_json_finding(out, result, i, &finding);
  }
  fputs("]}\n", out);
}

static STATUS print_rows(const destination *to, const outcome *result, cpaimon_error *error) {
  static const listing_column columns[] = {
      {"kind"}, {"severity"}, {"path"}, {"bytes", LISTING_NUMBER}, {"message"}, {"affects"}};
  listing rows = LISTING_OF(columns);
  cpaimon_finding finding = CPAIMON_FINDING_INIT;
  for (size_t i = 0; cpaimon_check_report_finding(result->report, i, &finding); i++) {
    listing_add_text(&rows, finding.kind);
    listing_add_text(&rows, finding.is_fault ? "fault" : "note");
    listing_add_text(&rows, finding.path);
    if (finding.bytes < 0) {
      listing_add_text(&rows, NULL);
    } else {
      listing_add_number(&rows, finding.bytes);
    }
    listing_add_text(&rows, finding.message);
    listing_add_text(&rows, finding.affects);
  }
  return listing_write(&rows, to, error);
}

static const char *within(const char *directory, const char *path) {
  size_t size = strlen(directory);
  return strncmp(path, directory, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}

static void print_finding(FILE *out, const char *location, const cpaimon_finding *finding) {
  fprintf(out, "%s: ", finding->kind);
  if (finding->path != NULL) fprintf(out, "%s: ", printable(within(location, finding->path)));
  fputs(printable(finding->message), out);
  if (*finding->affects != '\0') fprintf(out, " (hurts %s)", printable(finding->affects));
  putc('\n', out);
}

static void print_for_people(const session *run, const outcome *result) {
  FILE *out = run->output.file;
  const cpaimon_check_summary *summary = &result->summary;
  cpaimon_finding finding = CPAIMON_FINDING_INIT;
  const char *last_kind = "";
  int64_t alike = 0, hidden = 0;
  for (size_t i = 0; cpaimon_check_report_finding(result->report, i, &finding); i++) {
    alike = strcmp(finding.kind, last_kind) == 0 ? alike + 1 : 0;
    last_kind = finding.kind;
    if (run->output.is_capped && alike >= TERMINAL_ROWS) {
      hidden++;
    } else {
      print_finding(out, cpaimon_table_location(run->table), &finding);
    }
  }
  if (hidden > 0) fprintf(out, "To see %s, use --all.\n", count_text(hidden, "more finding"));
  fprintf(out, "%s: %s in %s", printable(result->name),
          summary->faults == 0 ? "no faults" : count_text(summary->faults, "fault"),
          count_text(summary->snapshots, "snapshot"));
  if (summary->tags > 0) fprintf(out, ", %s", count_text(summary->tags, "tag"));
  if (summary->branches > 1) fprintf(out, ", %" PRId64 " branches", summary->branches);
  fprintf(out, " and %s", count_text(summary->files, "file"));
  if (result->is_deep) fprintf(out, "; read %s", count_text(summary->rows_read, "row"));
  putc('\n', out);
}

static STATUS print_outcome(session *run, const outcome *result, cpaimon_error *error) {
  destination *to = &run->output;
  TRY(destination_open(to, FILE_REPLACE, error));
  switch (to->options.format) {
    case CPAIMON_OUTPUT_TABLE: print_for_people(run, result); break;
    case CPAIMON_OUTPUT_JSONL: print_json(to->file, result); break;
    default: TRY(print_rows(to, result, error)); break;
  }
  return destination_commit(to, error);
}

cpaimon_status run_check(session *run, cpaimon_error *error) {
  cpaimon_scan_options given;
  TRY(request_prepare(run, &given, error));
  outcome result = {cpaimon_table_name(run->table), call_has(&run->call, FLAG_DEEP), NULL,
                    CPAIMON_CHECK_SUMMARY_INIT};
  cpaimon_check_options options = {sizeof options, given.options, given.option_count,
                                   result.is_deep};
  if (result.is_deep) progress_start(&run->progress, run->monitor);
  TRY(cpaimon_table_check(run->table, &options, run->monitor, &result.report, error));
  progress_clear(&run->progress);
  run->progress = (progress){0};
  cpaimon_check_report_summary(result.report, &result.summary);
  cpaimon_status status = print_outcome(run, &result, error);
  cpaimon_check_report_release(result.report);
  if (result.summary.faults == 0 || (status != CPAIMON_OK && run->output.write_errno != EPIPE)) {
    return status;
  }
  /* The status says so even if the reader of a pipe has left. */
  run->output.write_errno = 0;
  return fail(error, CPAIMON_CORRUPT, "table '%s' has %s", result.name,
              count_text(result.summary.faults, "fault"));
}
