/* Adds `tail`'s text to a file exactly once.
 *
 * After a kill, the file may hold records past the saved position, the last of them torn. The
 * stream gives those records again, so each new record is compared with what the file has there. A
 * record that is already there is left out, and a torn record is completed. Lines that other
 * programs added match nothing, and stay. */
#pragma once

#include "destination.h"
#include "state_file.h"

typedef struct appender {
  destination *to;
  FILE *reader;      /* The same file. NULL if the output is no file that can be read back. */
  bool is_comparing; /* `reader` has not yet reached the end of the file. */
  bool was_writing;  /* The last run stopped in the middle of a snapshot. */
  bool is_known;     /* The output is the file that the state file describes. */
  bool has_other_header;
  char *record; /* The last record read back. A CSV record can have several lines. */
  size_t record_size, record_capacity;
  bool is_whole;
} appender;

/* `to` is open for appending. Reading starts at the saved size if this is the file that `saved`
 * describes, and otherwise at 0. */
void appender_open(appender *self, destination *to, const output_state *saved, bool was_writing);

/* For a file that the state does not describe, these two move the point where comparing starts. The
 * first is a `write` callback, to be given a header alone, and sets `has_other_header`. */
int appender_skip_header(void *context, const void *header, size_t size);
void appender_skip_all(appender *self);

/* Truncates the records that a stopped run left, for when the stream would not repeat them exactly.
 * All of them must be changes of `snapshot_id` or later. */
STATUS appender_cut_changes(appender *self, int64_t snapshot_id, cpaimon_error *error);

/* A writer's `write` callback, whose context is the appender. It takes whole records. */
int appender_write(void *context, const void *data, size_t size);

/* The file's size up to the last record that was written or matched. */
int64_t appender_size(const appender *self);

/* Accepts a zeroed appender. */
void appender_close(appender *self);
