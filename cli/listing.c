#include "listing.h"

#include <string.h>

typedef struct listing_cell {
  bool is_valid;
  const char *text;
  int64_t number;
} listing_cell;

static void add_cell(listing *rows, listing_cell cell) {
  rows->cells = keep_room(rows->cells, rows->cell_count, sizeof *rows->cells);
  rows->cells[rows->cell_count++] = cell;
}

void listing_add_text(listing *rows, const char *text) {
  add_cell(rows, (listing_cell){.is_valid = text != NULL, .text = text});
}

void listing_add_number(listing *rows, int64_t number) {
  add_cell(rows, (listing_cell){.is_valid = true, .number = number});
}

/* The Arrow structs hold only kept memory, so there is nothing to release. */
static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static struct ArrowSchema *make_schema(const char *name, const char *format) {
  struct ArrowSchema *schema = keep_array(1, sizeof *schema);
  *schema = (struct ArrowSchema){
      .format = format, .name = name, .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
  return schema;
}

static struct ArrowArray *make_array(size_t length, size_t buffer_count) {
  struct ArrowArray *array = keep_array(1, sizeof *array);
  *array = (struct ArrowArray){.length = (int64_t)length,
                               .null_count = -1,
                               .n_buffers = (int64_t)buffer_count,
                               .buffers = (const void **)keep_array(buffer_count, sizeof(void *)),
                               .release = release_array};
  return array;
}

static struct ArrowArray *make_column(const listing *rows, size_t column, size_t length) {
  bool is_text = rows->columns[column].type == LISTING_TEXT;
  uint8_t *validity = keep_array(length / 8 + 1, 1);
  int64_t *numbers = keep_array(length, sizeof *numbers);
  int32_t *offsets = keep_array(length + 1, sizeof *offsets);
  for (size_t row = 0; row < length; row++) {
    const listing_cell *cell = &rows->cells[row * rows->column_count + column];
    validity[row / 8] |= cell->is_valid << (row % 8);
    numbers[row] = cell->number;
    offsets[row + 1] = offsets[row] + (cell->text != NULL ? (int32_t)strlen(cell->text) : 0);
  }
  char *bytes = keep_array((size_t)offsets[length] + 1, 1);
  for (size_t row = 0; row < length; row++) {
    const char *text = rows->cells[row * rows->column_count + column].text;
    if (text != NULL) memcpy(bytes + offsets[row], text, strlen(text));
  }
  struct ArrowArray *array = make_array(length, is_text ? 3 : 2);
  array->buffers[0] = validity;
  array->buffers[1] = is_text ? (void *)offsets : (void *)numbers;
  if (is_text) array->buffers[2] = bytes;
  return array;
}

cpaimon_status listing_write(const listing *rows, const destination *to, cpaimon_error *error) {
  static const char *const formats[] = {
      [LISTING_TEXT] = "u", [LISTING_NUMBER] = "l", [LISTING_MILLIS] = "tsm:UTC"};
  size_t length = rows->cell_count / rows->column_count;
  struct ArrowSchema *schema = make_schema("", "+s");
  struct ArrowArray *batch = make_array(length, 1);
  schema->n_children = batch->n_children = (int64_t)rows->column_count;
  schema->children = (struct ArrowSchema **)keep_array(rows->column_count, sizeof(void *));
  batch->children = (struct ArrowArray **)keep_array(rows->column_count, sizeof(void *));
  for (size_t i = 0; i < rows->column_count; i++) {
    schema->children[i] = make_schema(rows->columns[i].name, formats[rows->columns[i].type]);
    batch->children[i] = make_column(rows, i, length);
  }

  cpaimon_writer *writer;
  TRY(cpaimon_writer_create(schema, &to->options, &writer, error));
  cpaimon_status status = cpaimon_writer_write(writer, batch, error);
  if (status == CPAIMON_OK) status = cpaimon_writer_finish(writer, error);
  cpaimon_writer_release(writer);
  return status;
}
