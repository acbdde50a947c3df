/* `lookup_worker TABLE KEYS FOLDER MEMORY` looks up single keys through the public API. Its
 * requests and replies are those of harness/lookup_worker.py. */
#include <cpaimon/cpaimon.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_COLUMNS = 64, MOST_THREADS = 2 };

static const uint64_t NULL_HASH = 0x5BD1E9955BD1E995, FACTOR = 0x9E3779B97F4A7C15;

typedef struct server {
  cpaimon_lookup *lookup;
  cpaimon_lookup_cursor *cursors[MOST_THREADS];
  cpaimon_kind kinds[MOST_COLUMNS];
  size_t column_count;
} server;

/* One thread's part of a pass. */
typedef struct share {
  const server *from;
  cpaimon_lookup_cursor *cursor;
  const int64_t *keys;
  int64_t *nanos;
  size_t count;
  bool is_exact;
  uint64_t rows, checksum;
} share;

static void require(bool holds, const char *message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* The twin of java/RowHash.java. */
static uint64_t hash_field(const cpaimon_row *row, size_t column, cpaimon_kind kind,
                           bool is_exact) {
  if (!cpaimon_row_has_value(row, column)) return NULL_HASH;
  uint64_t hash;
  if (kind == CPAIMON_DOUBLE) {
    memcpy(&hash, &(double){cpaimon_row_double(row, column)}, sizeof hash);
  } else if (kind == CPAIMON_DECIMAL) {
    cpaimon_row_decimal(row, column, &(int64_t){0}, &hash);
  } else if (kind == CPAIMON_VARCHAR) {
    size_t size;
    const char *text = cpaimon_row_bytes(row, column, &size);
    hash = (uint64_t)size << 32;
    for (size_t i = 0; is_exact && i < size; i++) hash += (unsigned char)text[i];
  } else {
    hash = (uint64_t)cpaimon_row_integer(row, column);
  }
  return hash;
}

static uint64_t hash_row(const share *own, const cpaimon_row *row) {
  uint64_t hash = 0;
  for (size_t i = 0; i < own->from->column_count; i++) {
    hash = hash * FACTOR + hash_field(row, i, own->from->kinds[i], own->is_exact);
  }
  return (hash ^ hash >> 32) * FACTOR;
}

static void *look_up(void *context) {
  share own = *(share *)context; /* A copy, so that threads write to no common cache line. */
  cpaimon_error error;
  int64_t before = now();
  for (size_t i = 0; i < own.count; i++) {
    cpaimon_literal key = cpaimon_literal_integer(own.keys[i]);
    const cpaimon_row *row;
    require(cpaimon_lookup_get(own.cursor, &key, 1, NULL, &row, &error) == CPAIMON_OK,
            error.message);
    if (row != NULL) {
      own.rows++;
      own.checksum += hash_row(&own, row);
    }
    int64_t after = now();
    own.nanos[i] = after - before;
    before = after;
  }
  *(share *)context = own;
  return NULL;
}

static void open_server(server *out, const char *location, const char *folder, int64_t memory) {
  cpaimon_error error;
  cpaimon_table *table;
  cpaimon_lookup_options options = CPAIMON_LOOKUP_OPTIONS_INIT;
  options.cache_dir = folder;
  options.memory_limit = memory;
  require(cpaimon_table_open(location, NULL, NULL, &table, &error) == CPAIMON_OK &&
              cpaimon_table_lookup(table, &options, NULL, &out->lookup, &error) == CPAIMON_OK,
          error.message);
  cpaimon_table_release(table);
  for (size_t i = 0; i < MOST_THREADS; i++) {
    require(cpaimon_lookup_cursor_create(out->lookup, &out->cursors[i], &error) == CPAIMON_OK,
            error.message);
  }
  const cpaimon_type *row = cpaimon_lookup_row_type(out->lookup);
  out->column_count = cpaimon_type_child_count(row);
  require(out->column_count <= MOST_COLUMNS, "too many columns");
  for (size_t i = 0; i < out->column_count; i++)
    out->kinds[i] = cpaimon_type_kind(cpaimon_field_type(cpaimon_type_child(row, i)));
}

static void close_server(server *open) {
  for (size_t i = 0; i < MOST_THREADS; i++) cpaimon_lookup_cursor_release(open->cursors[i]);
  cpaimon_lookup_release(open->lookup);
  *open = (server){0};
}

static int64_t *read_keys(const char *path, size_t first, size_t count) {
  int64_t *keys = malloc(count * sizeof *keys);
  FILE *file = fopen(path, "rb");
  require(keys != NULL && file != NULL &&
              fseek(file, (long)(first * sizeof *keys), SEEK_SET) == 0 &&
              fread(keys, sizeof *keys, count, file) == count,
          "cannot read the keys");
  fclose(file);
  return keys;
}

static int compare_nanos(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Divides `whole` among the threads, and replies. */
static void run_pass(share whole, size_t threads, int64_t start) {
  share shares[MOST_THREADS];
  pthread_t helpers[MOST_THREADS];
  for (size_t i = 0; i < threads; i++) {
    size_t first = whole.count * i / threads, end = whole.count * (i + 1) / threads;
    shares[i] =
        (share){whole.from,  whole.from->cursors[i], whole.keys + first, whole.nanos + first,
                end - first, whole.is_exact};
    if (i > 0) require(pthread_create(&helpers[i], NULL, look_up, &shares[i]) == 0, "no thread");
  }
  look_up(&shares[0]);
  for (size_t i = 0; i < threads; i++) {
    if (i > 0) pthread_join(helpers[i], NULL);
    whole.rows += shares[i].rows;
    whole.checksum += shares[i].checksum;
  }
  int64_t nanos = now() - start;
  qsort(whole.nanos, whole.count, sizeof *whole.nanos, compare_nanos);
  printf("{\"nanos\": %" PRId64 ", \"median\": %" PRId64 ", \"p99\": %" PRId64
         ", \"rows\": %" PRIu64 ", \"checksum\": %" PRIu64 "}\n",
         nanos, whole.nanos[whole.count / 2], whole.nanos[whole.count * 99 / 100], whole.rows,
         whole.checksum);
}

int main(int count, char **words) {
  require(count == 5, "usage: lookup_worker TABLE KEYS FOLDER MEMORY");
  server open = {0};
  for (char line[256]; fgets(line, sizeof line, stdin) != NULL; fflush(stdout)) {
    size_t first, size, threads, batch, is_exact;
    if (sscanf(line, "[%zu, %zu, %zu, %zu, %zu]", &first, &size, &threads, &batch, &is_exact) < 5) {
      close_server(&open);
      puts("{}");
      continue;
    }
    require(batch == 1 && threads <= MOST_THREADS, "only single keys, on one or two threads");
    int64_t *keys = read_keys(words[2], first, size), *nanos = calloc(size, sizeof *nanos);
    require(nanos != NULL, "out of memory");
    int64_t start = now();
    if (open.lookup == NULL) open_server(&open, words[1], words[3], strtoll(words[4], NULL, 10));
    run_pass((share){&open, NULL, keys, nanos, size, is_exact}, threads, start);
    free(keys);
    free(nanos);
  }
  close_server(&open);
  return 0;
}
