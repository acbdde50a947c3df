/* expire, clean, tag, branch and rollback. */
#include <inttypes.h>

#include "commands/commands.h"
#include "text.h"
#include "upkeep.h"

enum { MOST_NAMES_SHOWN = 10 };

static const listing_column COLUMNS[] = {
    {"snapshot_id", LISTING_NUMBER}, {"snapshots", LISTING_NUMBER}, {"changelogs", LISTING_NUMBER},
    {"tags", LISTING_NUMBER},        {"consumers", LISTING_NUMBER}, {"files", LISTING_NUMBER},
    {"bytes", LISTING_NUMBER}};

/* One run of one of the commands. */
typedef struct job {
  session *run;
  const invocation *call;
  const char *table; /* These two are for printing. */
  const char *name;
  cpaimon_maintain_options options;
  cpaimon_maintain_report *report;
} job;

static STATUS begin(session *run, job *out, cpaimon_error *error) {
  const invocation *call = &run->call;
  *out = (job){run, call, printable(call->operand),
               call->argument_count > 0 ? printable(call->arguments[0]) : NULL};
  out->options = (cpaimon_maintain_options){.struct_size = sizeof out->options,
                                            .dry_run = call_has(call, FLAG_DRY_RUN),
                                            .options = call->table_options.items,
                                            .option_count = call->table_options.count,
                                            .older_than = call->values[FLAG_OLDER_THAN],
                                            .tag = call->values[FLAG_TAG],
                                            .as_of = call->values[FLAG_AS_OF],
                                            .retain = call->values[FLAG_RETAIN],
                                            .empty = call_has(call, FLAG_EMPTY)};
  TRY(call_number(call, FLAG_KEEP, 1, INT64_MAX, &out->options.keep, error));
  TRY(call_number(call, FLAG_SNAPSHOT, 1, INT64_MAX, &out->options.snapshot_id, error));
  TRY(destination_choose(&run->output, call, error));
  return upkeep_open_table(run, error);
}

/* Each of these flags chooses what the command does, or goes with one such choice. */
static STATUS check_flags(const invocation *call, cpaimon_error *error) {
  static const struct {
    flag_id flag;
    flag_id action; /* FLAG_COUNT for creating. */
  } USES[] = {{FLAG_DELETE, FLAG_DELETE},
              {FLAG_RENAME_TO, FLAG_RENAME_TO},
              {FLAG_FAST_FORWARD, FLAG_FAST_FORWARD},
              {FLAG_IF_EXISTS, FLAG_DELETE},
              {FLAG_SNAPSHOT, FLAG_COUNT},
              {FLAG_TAG, FLAG_COUNT},
              {FLAG_AS_OF, FLAG_COUNT},
              {FLAG_RETAIN, FLAG_COUNT},
              {FLAG_EMPTY, FLAG_COUNT},
              {FLAG_IF_NOT_EXISTS, FLAG_COUNT}};
  flag_id action = FLAG_COUNT;
  for (size_t i = 0; i < COUNT_OF(USES); i++) {
    if (!call_has(call, USES[i].flag)) continue;
    if (action == FLAG_COUNT && USES[i].flag == USES[i].action) action = USES[i].flag;
    if (USES[i].action == action) continue;
    const char *name = flags[USES[i].flag].name;
    return action == FLAG_COUNT
               ? fail(error, CPAIMON_INVALID, "--%s needs --%s", name, flags[USES[i].action].name)
               : fail(error, CPAIMON_INVALID, "--%s does not go with --%s", name,
                      flags[action].name);
  }
  return CPAIMON_OK;
}

static const char *joined(const char *list, const char *item) {
  return *list != '\0' ? keep_format("%s, %s", list, item) : item;
}

static const char *names_text(const cpaimon_names *names, const char *noun) {
  size_t count = cpaimon_names_count(names);
  const char *list = "";
  for (size_t i = 0; i < count && i <= MOST_NAMES_SHOWN; i++) {
    list = joined(list, i < MOST_NAMES_SHOWN ? printable(cpaimon_names_at(names, i)) : "...");
  }
  return keep_format("%s (%s)", count_text((int64_t)count, noun), list);
}

/* Empty if nothing is deleted. */
static const char *deleted_text(const cpaimon_maintain_report *report, bool shows_tags) {
  const char *text = "";
  int64_t files = (int64_t)cpaimon_names_count(report->files);
  if (report->snapshots > 0) text = joined(text, count_text(report->snapshots, "snapshot"));
  if (report->changelogs > 0) text = joined(text, count_text(report->changelogs, "changelog"));
  if (shows_tags && cpaimon_names_count(report->tags) > 0)
    text = joined(text, names_text(report->tags, "tag"));
  if (cpaimon_names_count(report->consumers) > 0)
    text = joined(text, names_text(report->consumers, "consumer"));
  if (files > 0)
    text =
        joined(text, keep_format("%s (%s)", count_text(files, "file"), size_text(report->bytes)));
  return text;
}

static const char *verb(const job *self, const char *done, const char *planned) {
  return self->options.dry_run ? keep_format("Would %s", planned) : done;
}

static const char *with_deleted(const job *self, const char *sentence, bool shows_tags) {
  const char *deleted = deleted_text(self->report, shows_tags);
  return *deleted != '\0' ? keep_format("%s, deleting %s", sentence, deleted) : sentence;
}

/* Prints the outcome, and releases the report if there is one. */
static STATUS end(job *self, const char *sentence, cpaimon_error *error) {
  static const cpaimon_maintain_report NOTHING;
  const cpaimon_maintain_report *report = self->report != NULL ? self->report : &NOTHING;
  listing rows = LISTING_OF(COLUMNS);
  if (report->snapshot_id > 0) {
    listing_add_number(&rows, report->snapshot_id);
  } else {
    listing_add_text(&rows, NULL);
  }
  listing_add_number(&rows, report->snapshots);
  listing_add_number(&rows, report->changelogs);
  const cpaimon_names *lists[] = {report->tags, report->consumers, report->files};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    listing_add_number(&rows, lists[i] != NULL ? (int64_t)cpaimon_names_count(lists[i]) : 0);
  listing_add_number(&rows, report->bytes);
  cpaimon_maintain_report_release(self->report);
  return upkeep_report(self->run, sentence, &rows, error);
}

/* Ends a call that failed, unless a flag allows for that. */
static STATUS end_failed(job *self, cpaimon_status status, cpaimon_error *error) {
  bool is_allowed = (status == CPAIMON_NOT_FOUND && call_has(self->call, FLAG_IF_EXISTS)) ||
                    (status == CPAIMON_ALREADY_EXISTS && call_has(self->call, FLAG_IF_NOT_EXISTS));
  if (!is_allowed) return status;
  return end(self,
             keep_format("Did not change %s: it has %s %s %s", self->table,
                         status == CPAIMON_NOT_FOUND ? "no" : "the", self->call->command->name,
                         self->name),
             error);
}

cpaimon_status run_expire(session *run, cpaimon_error *error) {
  job self;
  TRY(begin(run, &self, error));
  TRY(cpaimon_table_expire_snapshots(run->table, &self.options, run->monitor, &self.report, error));
  const char *deleted = deleted_text(self.report, true), *why = self.report->kept_because;
  const char *sentence =
      *deleted != '\0'
          ? keep_format("%s from %s: %s", verb(&self, "Deleted", "delete"), self.table, deleted)
          : keep_format("Did not change %s: there is nothing to expire", self.table);
  if (why != NULL)
    sentence = keep_format("%s\nSnapshot %" PRId64 " stays, because %s", sentence,
                           self.report->snapshot_id, why);
  return end(&self, sentence, error);
}

cpaimon_status run_clean(session *run, cpaimon_error *error) {
  job self;
  TRY(begin(run, &self, error));
  TRY(cpaimon_table_remove_orphan_files(run->table, &self.options, run->monitor, &self.report,
                                        error));
  const cpaimon_names *files = self.report->files;
  size_t count = cpaimon_names_count(files);
  if (count == 0) {
    return end(
        &self,
        keep_format("Did not change %s: it has no orphan files older than %s", self.table,
                    self.options.older_than != NULL ? printable(self.options.older_than) : "a day"),
        error);
  }
  for (size_t i = 0; i < count && self.options.dry_run && !call_has(self.call, FLAG_FORMAT); i++)
    puts(printable(cpaimon_names_at(files, i)));
  return end(&self,
             keep_format("%s from %s: %s (%s)", verb(&self, "Deleted", "delete"), self.table,
                         count_text((int64_t)count, "orphan file"), size_text(self.report->bytes)),
             error);
}

cpaimon_status run_tag(session *run, cpaimon_error *error) {
  job self;
  TRY(check_flags(&run->call, error));
  TRY(begin(run, &self, error));
  const char *name = self.call->arguments[0], *new_name = self.call->values[FLAG_RENAME_TO];
  bool deletes = call_has(self.call, FLAG_DELETE);
  cpaimon_status status = deletes ? cpaimon_table_delete_tag(run->table, name, &self.options,
                                                             run->monitor, &self.report, error)
                          : new_name != NULL
                              ? cpaimon_table_rename_tag(run->table, name, new_name, &self.options,
                                                         run->monitor, &self.report, error)
                              : cpaimon_table_create_tag(run->table, name, &self.options,
                                                         run->monitor, &self.report, error);
  if (status != CPAIMON_OK) return end_failed(&self, status, error);
  if (deletes) {
    return end(&self,
               with_deleted(&self,
                            keep_format("%s the tag %s of %s", verb(&self, "Removed", "remove"),
                                        self.name, self.table),
                            false),
               error);
  }
  if (new_name != NULL) {
    return end(&self,
               keep_format("%s the tag %s of %s to %s", verb(&self, "Renamed", "rename"), self.name,
                           self.table, printable(new_name)),
               error);
  }
  return end(&self,
             keep_format("%s snapshot %" PRId64 " of %s as %s", verb(&self, "Tagged", "tag"),
                         self.report->snapshot_id, self.table, self.name),
             error);
}

cpaimon_status run_branch(session *run, cpaimon_error *error) {
  job self;
  TRY(check_flags(&run->call, error));
  TRY(begin(run, &self, error));
  bool deletes = call_has(self.call, FLAG_DELETE),
       forwards = call_has(self.call, FLAG_FAST_FORWARD);
  self.options.discard_commits = forwards && call_has(self.call, FLAG_YES);
  cpaimon_status status = (deletes    ? cpaimon_table_delete_branch
                           : forwards ? cpaimon_table_fast_forward
                                      : cpaimon_table_create_branch)(
      run->table, self.call->arguments[0], &self.options, run->monitor, &self.report, error);
  if (status != CPAIMON_OK) return end_failed(&self, status, error);
  int64_t id = self.report->snapshot_id;
  const char *sentence =
      deletes ? keep_format("%s the branch %s of %s", verb(&self, "Removed", "remove"), self.name,
                            self.table)
      : forwards
          ? keep_format("%s %s to snapshot %" PRId64 " of the branch %s",
                        verb(&self, "Fast-forwarded", "fast-forward"), self.table, id, self.name)
          : keep_format("%s the branch %s of %s %s", verb(&self, "Created", "create"), self.name,
                        self.table,
                        id > 0 ? keep_format("from snapshot %" PRId64, id) : "with no rows");
  return end(&self, with_deleted(&self, sentence, true), error);
}

cpaimon_status run_rollback(session *run, cpaimon_error *error) {
  const invocation *call = &run->call;
  if (call_has(call, FLAG_SNAPSHOT) + call_has(call, FLAG_TAG) + call_has(call, FLAG_AS_OF) != 1) {
    return fail(error, CPAIMON_INVALID, "give one of --snapshot, --tag and --as-of");
  }
  job self;
  TRY(begin(run, &self, error));
  TRY(cpaimon_table_rollback(run->table, &self.options, run->monitor, &self.report, error));
  const char *sentence =
      keep_format("%s %s back to snapshot %" PRId64, verb(&self, "Rolled", "roll"), self.table,
                  self.report->snapshot_id);
  return end(&self, with_deleted(&self, sentence, true), error);
}
