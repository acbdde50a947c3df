#include "read/merger.h"

#include <stdlib.h>

#include "read/merging.h"

enum {
  KEY_WINDOW_ROWS = 1 << 15, /* When only keys are read: few enough to stay in the cache. */
  MOST_OPEN_RUNS = 24
};

/* The sequence numbers that a file holds. */
typedef struct age {
  int64_t least;
  int64_t most;
  size_t run;
} age;

static int compare_ages(const void *a, const void *b) {
  const age *x = a;
  const age *y = b;
  return x->least != y->least ? (x->least < y->least ? -1 : 1)
                              : (x->run > y->run) - (x->run < y->run);
}

/* Unless files of two runs interleave in time, the manifest alone says which record is newer. */
static bool do_ages_overlap(age *ages, size_t count) {
  qsort(ages, count, sizeof *ages, compare_ages);
  age reaching = ages[0]; /* Of those so far, the one that reaches furthest. */
  for (size_t i = 0; i < count; i++) {
    if (ages[i].most < ages[i].least) return true;
    if (ages[i].least <= reaching.most && ages[i].run != reaching.run) return true;
    if (ages[i].most > reaching.most) reaching = ages[i];
  }
  return false;
}

static cpaimon_status open_runs(cp_merger *merger, const cp_overlap *overlap, size_t *file_count,
                                cpaimon_error *error) {
  const cp_section *section = overlap->section;
  merger->runs = CP_ARENA_NEW(&merger->arena, cp_run_reader, section->run_count);
  if (merger->runs == NULL) return cp_fail_no_memory(error);
  merger->run_count = section->run_count;
  double total = 1;
  for (size_t i = 0; i < section->run_count; i++) {
    const cp_run *planned = &section->runs[i];
    cp_run_reader *run = &merger->runs[i];
    run->files = CP_ARENA_NEW(&merger->arena, cp_open_file *, planned->file_count);
    if (run->files == NULL) return cp_fail_no_memory(error);
    for (; run->file_count < planned->file_count; run->file_count++) {
      CP_TRY(cp_open_file_create(&overlap->origin,
                                 overlap->first_file + planned->files[run->file_count], CP_ON_KEYS,
                                 &run->files[run->file_count], error));
      run->share += (double)CP_MAX(run->files[run->file_count]->meta.rows, 0);
    }
    *file_count += run->file_count;
    total += run->share;
  }
  for (size_t i = 0; i < section->run_count; i++) merger->runs[i].share /= total;
  return CPAIMON_OK;
}

static cpaimon_status survey_files(cp_merger *merger, size_t file_count, bool *needs_numbers,
                                   bool *needs_kinds, cpaimon_error *error) {
  const cp_reading *reading = merger->order.reading;
  age *ages = CP_ARENA_NEW(&merger->arena, age, file_count);
  if (ages == NULL) return cp_fail_no_memory(error);
  size_t count = 0;
  size_t deep_files = 0;
  *needs_kinds = reading->shows_kinds;
  merger->is_columnar = true;
  for (size_t run = 0; run < merger->run_count; run++) {
    for (size_t i = 0; i < merger->runs[run].file_count; i++) {
      const cp_open_file *file = merger->runs[run].files[i];
      if (reading->orders_by_snapshot && file->meta.origin == CP_ORIGIN_UNKNOWN) {
        return cp_fail(
            error, CPAIMON_UNSUPPORTED,
            "data file %s does not record its source, which 'sequence.snapshot-ordering' needs",
            file->location);
      }
      ages[count++] = (age){file->meta.min_sequence, file->meta.max_sequence, run};
      deep_files += file->meta.level > 0;
      *needs_kinds |= file->meta.delete_rows != 0;
      merger->is_columnar &= file->format->is_columnar;
    }
  }
  merger->order.has_deeper_levels = reading->merging->is_lookup && deep_files > 1;
  *needs_numbers = reading->orders_by_snapshot || do_ages_overlap(ages, count);
  return CPAIMON_OK;
}

static cpaimon_status choose_columns(cp_merger *merger, const cp_type *values, bool needs_numbers,
                                     bool needs_kinds, cpaimon_error *error) {
  const cp_merging *merging = merger->order.reading->merging;
  size_t count = merging->key_count + merging->sequence_count;
  size_t value_count = values == NULL ? 0 : values->child_count;
  cp_field *fields = CP_ARENA_NEW(&merger->arena, cp_field, count + 2 + value_count);
  if (fields == NULL) return cp_fail_no_memory(error);
  memcpy(fields, merging->order_fields, count * sizeof *fields);
  merger->order.numbers_at = needs_numbers ? (int32_t)count : -1;
  if (needs_numbers) {
    fields[count++] =
        (cp_field){CP_SEQUENCE_NUMBER_ID, CP_SEQUENCE_NUMBER, cp_type_of(CPAIMON_BIGINT, false)};
  }
  merger->order.kinds_at = needs_kinds ? (int32_t)count : -1;
  if (needs_kinds) fields[count++] = *cp_value_kind_field();
  for (size_t i = 0; i < value_count; i++) fields[count + i] = values->children[i];

  merger->columns.ordered = cp_type_row(&merger->arena, fields, count, false);
  merger->columns.fetched = cp_type_row(&merger->arena, fields, count + value_count, false);
  bool is_whole = merger->columns.ordered != NULL && merger->columns.fetched != NULL;
  return is_whole ? CPAIMON_OK : cp_fail_no_memory(error);
}

cpaimon_status cp_merger_init(cp_merger *out, const cp_overlap *overlap, const cp_type *values,
                              cpaimon_error *error) {
  *out = (cp_merger){.order.reading = overlap->origin.reading,
                     .window_rows = values == NULL ? KEY_WINDOW_ROWS : SIZE_MAX,
                     .is_crowded = overlap->section->run_count > MOST_OPEN_RUNS};
  size_t file_count = 0;
  bool needs_numbers;
  bool needs_kinds;
  CP_TRY(open_runs(out, overlap, &file_count, error));
  CP_TRY(survey_files(out, file_count, &needs_numbers, &needs_kinds, error));
  return choose_columns(out, values, needs_numbers, needs_kinds, error);
}

void cp_merger_destroy(cp_merger *merger) {
  for (size_t i = 0; i < merger->run_count; i++) cp_run_reader_destroy(&merger->runs[i]);
  cp_arena_destroy(&merger->arena);
}

static cp_record last_buffered(const cp_run_reader *run) {
  return (cp_record){&run->buffer, run->buffer.length - 1};
}

/* The run whose buffer ends at the least key: up to that key, every record is buffered. */
static const cp_run_reader *find_bound(const cp_merger *merger) {
  const cp_run_reader *bound = NULL;
  bool bound_ends_run = false;
  for (size_t i = 0; i < merger->run_count; i++) {
    const cp_run_reader *run = &merger->runs[i];
    if (run->segment == NULL) continue;
    bool ends_run = run->unread == 0 && run->next_file + 1 == run->file_count &&
                    run->next_part == cp_open_file_parts(run->segment->file);
    /* A run with nothing more to come bounds nothing, unless all are so: then the greatest does. */
    int order = bound == NULL
                    ? 0
                    : cp_compare_keys(&merger->order, last_buffered(run), last_buffered(bound));
    if (bound == NULL || (ends_run ? bound_ends_run && order > 0 : bound_ends_run || order < 0)) {
      bound = run;
      bound_ends_run = ends_run;
    }
  }
  return bound;
}

static size_t count_within(const cp_merger *merger, const cp_run_reader *run,
                           const cp_run_reader *bound) {
  size_t end = run->buffer.length;
  if (run != bound) {
    end = cp_first_key_above(&merger->order, (cp_record){&run->buffer, run->used}, end,
                             last_buffered(bound));
  }
  return end - run->used;
}

/* Takes the window's records from the runs, the oldest file's first. */
static cpaimon_status take_pieces(cp_merger *merger, const cp_run_reader *bound, cp_window *window,
                                  cpaimon_error *error) {
  cp_memory *memory = merger->order.reading->memory;
  /* Here `most` is how many records a run gives. */
  age *shares = cp_alloc_array(memory, merger->run_count, sizeof *shares);
  window->pieces = calloc(merger->run_count, sizeof *window->pieces);
  cpaimon_status status =
      shares == NULL || window->pieces == NULL
          ? cp_fail_no_memory(error)
          : cp_vector_init(&window->ordered, merger->columns.ordered, memory, error);
  size_t count = 0;
  size_t total = 0;
  for (size_t i = 0; status == CPAIMON_OK && i < merger->run_count; i++) {
    const cp_run_reader *run = &merger->runs[i];
    size_t records = run->segment == NULL ? 0 : count_within(merger, run, bound);
    if (records > 0)
      shares[count++] = (age){run->segment->file->meta.min_sequence, (int64_t)records, i};
    total += records;
  }
  if (count > 1) qsort(shares, count, sizeof *shares, compare_ages);
  for (size_t i = 0; status == CPAIMON_OK && i < merger->columns.ordered->child_count; i++) {
    status = cp_vector_reserve(&window->ordered.children[i], total, error);
  }
  for (size_t i = 0; status == CPAIMON_OK && i < count; i++) {
    cp_piece *piece = &window->pieces[window->piece_count++];
    piece->run = shares[i].run;
    status = cp_run_reader_take(&merger->runs[piece->run], (size_t)shares[i].most, &window->ordered,
                                piece, error);
  }
  cp_free(shares);
  return status;
}

cpaimon_status cp_merger_next(cp_merger *merger, cp_waker waker, cp_window *out,
                              cp_progress *progress, cpaimon_error *error) {
  cp_progress all = CP_FINISHED;
  for (size_t i = 0; i < merger->run_count; i++) {
    cp_run_reader *run = &merger->runs[i];
    cp_progress one;
    do {
      CP_TRY(cp_run_reader_fill(run, &merger->columns, merger->window_rows,
                                cp_waker_unless_waiting(waker, all), &one, error));
    } while (one == CP_WORKING && !cp_monitor_is_cancelled(merger->order.reading->monitor));
    if (one != CP_FINISHED && all != CP_WAITING) all = one;
    if (merger->is_crowded && run->segment != NULL) cp_open_file_rest(run->segment->file);
  }
  const cp_run_reader *bound = all == CP_FINISHED ? find_bound(merger) : NULL;
  *progress = bound != NULL ? CP_WORKING : all;
  if (bound == NULL) return CPAIMON_OK;
  CP_TRY(take_pieces(merger, bound, out, error));
  return cp_window_order(out, &merger->order, error);
}
