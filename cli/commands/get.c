/* `get`: the rows of some keys, as a stream with a batch for each group of keys. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "key_text.h"
#include "request.h"
#include "signals.h"

enum { READ_BYTES = 64 << 10, MOST_KEY_BYTES = 64 << 20, POLL_MILLIS = 100 };

typedef struct getter {
  session *run;
  cpaimon_lookup *lookup;
  cpaimon_lookup_cursor *cursor;
  const cpaimon_type *key_type;
  size_t width;
  bool reads_input;
  bool has_ended;
  bool is_past_header;
  char *input; /* What has been read, with a NUL after it. */
  size_t input_size;
  size_t input_used;
  cpaimon_literal *values;
  size_t value_count;
  size_t value_capacity;
  cpaimon_error failure;
} getter;

static void *grown(void *items, size_t size) {
  void *larger = realloc(items, size);
  if (larger == NULL) exit_out_of_memory();
  return larger;
}

static STATUS add_key(getter *self, char *text, cpaimon_error *error) {
  if (self->value_count + self->width > self->value_capacity) {
    self->value_capacity = 2 * (self->value_count + self->width);
    self->values = grown(self->values, self->value_capacity * sizeof *self->values);
  }
  cpaimon_literal *key = self->values + self->value_count;
  self->value_count += self->width;
  return parse_key(text, self->key_type, !self->reads_input, key, error);
}

static STATUS read_more(getter *self, cpaimon_error *error) {
  self->input_size -= self->input_used;
  if (self->input_size > MOST_KEY_BYTES)
    return fail(error, CPAIMON_INVALID, "a key on standard input does not end; is a quote open?");
  if (self->input_used > 0) memmove(self->input, self->input + self->input_used, self->input_size);
  self->input_used = 0;
  self->input = grown(self->input, self->input_size + READ_BYTES + 2);
  char *end = self->input + self->input_size;
  while (!was_interrupted() && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, POLL_MILLIS) == 0)
    continue;
  if (was_interrupted()) return fail(error, CPAIMON_CANCELLED, "interrupted");
  ssize_t size = read(STDIN_FILENO, end, READ_BYTES);
  if (size < 0) return fail(error, CPAIMON_IO, "cannot read standard input: %s", strerror(errno));
  if (memchr(end, '\0', (size_t)size) != NULL)
    return fail(error, CPAIMON_INVALID, "the keys on standard input are not UTF-8 text");
  self->has_ended = size == 0;
  if (self->has_ended) end[size++] = '\n';
  end[size] = '\0';
  self->input_size += (size_t)size;
  return CPAIMON_OK;
}

/* Takes the whole records that one more read gives. */
static STATUS take_input(getter *self, cpaimon_error *error) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  TRY(read_more(self, error));
  char *text = self->input;
  if (!self->is_past_header && strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
    text += strlen(byte_order_mark);
  for (char *end; (end = find_record_end(text, self->width)) != NULL; text = end + 1) {
    *end = '\0';
    if (text[strspn(text, " \t\r")] == '\0') continue;
    if (self->is_past_header || !is_key_header(text, self->key_type))
      TRY(add_key(self, text, error));
    self->is_past_header = true;
  }
  self->input_used = (size_t)(text - self->input);
  if (!self->has_ended || *text == '\0') return CPAIMON_OK;
  return fail(error, CPAIMON_INVALID, "a key on standard input has a quote that is never closed");
}

static STATUS take_words(getter *self, cpaimon_error *error) {
  const invocation *call = &self->run->call;
  self->has_ended = true;
  for (size_t i = 0; i < call->file_count; i++)
    TRY(add_key(self, keep_format("%s", call->files[i]), error));
  return CPAIMON_OK;
}

static STATUS next_rows(getter *self, struct ArrowArray *out, cpaimon_error *error) {
  for (*out = (struct ArrowArray){0}; out->release == NULL && !self->has_ended;) {
    self->value_count = 0;
    TRY(self->reads_input ? take_input(self, error) : take_words(self, error));
    TRY(cpaimon_lookup_get_many(self->cursor, self->values, self->value_count, self->run->monitor,
                                NULL, out, error));
    if (out->length == 0) out->release(out);
  }
  return CPAIMON_OK;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  getter *self = stream->private_data;
  return next_rows(self, out, &self->failure) == CPAIMON_OK ? 0 : EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  getter *self = stream->private_data;
  return cpaimon_lookup_arrow_schema(self->lookup, out, &self->failure) == CPAIMON_OK ? 0 : EIO;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  return ((getter *)stream->private_data)->failure.message;
}

static STATUS open_lookup(getter *self, cpaimon_error *error) {
  session *run = self->run;
  cpaimon_scan_options request;
  TRY(request_prepare(run, &request, error));
  cpaimon_lookup_options options = {sizeof options, request.columns, request.column_count,
                                    request.options, request.option_count};
  TRY(cpaimon_table_lookup(run->table, &options, run->monitor, &self->lookup, error));
  self->key_type = cpaimon_lookup_key_type(self->lookup);
  self->width = cpaimon_type_child_count(self->key_type);
  return cpaimon_lookup_cursor_create(self->lookup, &self->cursor, error);
}

cpaimon_status run_get(session *run, cpaimon_error *error) {
  const invocation *call = &run->call;
  if (call->file_count == 0) {
    return fail(error, CPAIMON_INVALID,
                "get needs keys after the table, or - to read them from standard input");
  }
  getter self = {run, .reads_input = call->file_count == 1 && strcmp(call->files[0], "-") == 0};
  cpaimon_status status = open_lookup(&self, error);
  if (status == CPAIMON_OK) {
    run->batches = (struct ArrowArrayStream){get_schema, get_next, get_last_error, NULL, &self};
    status = write_batches(run, error);
    if (self.failure.status != CPAIMON_OK) status = (*error = self.failure).status;
  }
  cpaimon_lookup_cursor_release(self.cursor);
  cpaimon_lookup_release(self.lookup);
  free(self.input);
  free(self.values);
  return status;
}
