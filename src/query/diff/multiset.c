/* Comparing rows that have no key. A compaction or a DELETE writes old rows to new files, and only
 * comparing shows which those are.
 *
 * 1. Both sides are read, and each row's 128-bit hash is noted with the row's number. The notes are
 *    divided by hash into shares that each fit in memory, and wait in a scratch file.
 * 2. Share by share, equal hashes of the two sides cancel, and the other rows get a bit set.
 * 3. A side with any such bit is read again, unless it was small enough to be kept. */
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/containers/array.h"
#include "base/platform/scratch.h"
#include "column/vector/copy.h"
#include "column/vector/identity.h"
#include "query/diff/comparer.h"

enum {
  LEAST_BLOCK_NOTES = 128,
  MOST_SHARES = 1 << 16,
  CACHED_ROWS = 1 << 15 /* A share of this many has a table that stays in the processor's cache. */
};

typedef struct note {
  XXH128_hash_t hash;
  uint64_t place; /* Twice the row's number, plus its side. */
} note;

typedef struct slot {
  XXH128_hash_t hash; /* Its high half is never 0, which marks a free slot. */
  int64_t surplus;    /* The rows that the second side has, less those of the first. */
} slot;

typedef struct share {
  note *notes; /* Those that are not yet in a block. */
  size_t count;
  size_t room;
  struct {
    int64_t *items; /* Offsets in the scratch file. */
    size_t count;
    size_t capacity;
  } blocks;
} share;

typedef struct side_rows {
  size_t count;
  uint64_t *differing;
  size_t end; /* Past the last differing row. */
  cp_vector kept;
  bool is_kept;
} side_rows;

typedef struct multiset {
  cp_comparer base;
  cp_comparer_input input;
  cp_memory *memory;
  side_rows sides[CP_END_COUNT];
  share *shares;
  size_t share_count;
  size_t block_notes;
  cp_scratch *scratch;
  cp_buffer row; /* The row that is being hashed. */
  slot *slots;
  size_t slot_count; /* A power of two. */
  size_t used_slots;

  int side; /* The side that is being read, and how far. */
  cp_batches *batches;
  size_t position;
} multiset;

static void close_batches(multiset *self) {
  if (self->batches != NULL) self->batches->close(self->batches);
  self->batches = NULL;
}

static CP_STATUS make_shares(multiset *self, cpaimon_error *error) {
  const size_t bytes_per_row = 4 * sizeof(slot); /* A table is at least a quarter full. */
  size_t rows_per_share = self->input.bytes / 2 / bytes_per_row + 1;
  double rows = 0;
  for (int side = 0; side < CP_END_COUNT; side++) {
    cp_split_span splits = self->input.sides[side];
    for (size_t i = 0; i < splits.count; i++) {
      rows += (double)cpaimon_split_stored_rows(splits.items[i]);
    }
  }
  size_t notes = self->input.bytes / 4 / sizeof(note);
  double needed = rows / (double)rows_per_share;
  double wanted = CP_MIN(rows / CACHED_ROWS, (double)notes / (8 * LEAST_BLOCK_NOTES));
  size_t count = (size_t)CP_MIN(CP_MAX(needed, wanted), (double)MOST_SHARES) + 1;
  self->block_notes = CP_MAX(notes / count, (size_t)LEAST_BLOCK_NOTES);
  self->shares = CP_TRY_ALLOC(calloc(count, sizeof *self->shares), error);
  self->share_count = count;
  return CPAIMON_OK;
}

static CP_STATUS add_note(multiset *self, note added, cpaimon_error *error) {
  share *to = &self->shares[added.hash.high64 % self->share_count];
  size_t size = to->count * sizeof added;
  if (to->count == to->room) {
    size_t room = CP_MIN(2 * to->count + LEAST_BLOCK_NOTES, self->block_notes);
    CP_TRY(cp_reserve(self->memory, &to->notes, size, room * sizeof added, error));
    to->room = room;
  }
  to->notes[to->count++] = added;
  if (to->count < self->block_notes) return CPAIMON_OK;
  if (self->scratch == NULL) CP_TRY(cp_scratch_open(NULL, &self->scratch, error));
  CP_TRY(CP_LIST_MAKE_ROOM(&to->blocks, error));
  to->count = 0;
  return cp_scratch_append(self->scratch, cp_bytes_of(to->notes, size + sizeof added),
                           &to->blocks.items[to->blocks.count++], error);
}

static CP_STATUS note_batch(multiset *self, int side, const cp_vector *batch,
                            cpaimon_error *error) {
  side_rows *rows = &self->sides[side];
  for (size_t row = 0; row < batch->length; row++) {
    cp_buffer_truncate(&self->row, 0);
    cp_vector_encode_identity(batch, row, &self->row);
    CP_TRY(cp_buffer_check(&self->row, error));
    note added = {XXH3_128bits(self->row.data, self->row.size), 2 * rows->count++ + (size_t)side};
    added.hash.high64 |= UINT64_C(1) << 63;
    CP_TRY(add_note(self, added, error));
  }
  size_t most_kept = CP_MIN(self->input.bytes / 8, (size_t)CP_BATCH_BYTES);
  rows->is_kept &=
      cp_vector_size(batch) + (rows->is_kept ? cp_vector_size(&rows->kept) : 0) <= most_kept;
  if (rows->is_kept) return cp_vector_append_range(&rows->kept, batch, 0, batch->length, error);
  cp_vector_destroy(&rows->kept);
  return CPAIMON_OK;
}

static CP_STATUS note_side(multiset *self, int side, cpaimon_error *error) {
  side_rows *rows = &self->sides[side];
  rows->is_kept = true;
  CP_TRY(cp_vector_init(&rows->kept, self->input.scan->result->output, self->memory, error));
  CP_TRY(cp_comparer_read(&self->input, self->input.sides[side], &self->batches, error));
  for (bool has_more = true; has_more;) {
    cp_vector batch = {0};
    cpaimon_status status = self->batches->next(self->batches, &batch, error);
    has_more = batch.length > 0;
    if (status == CPAIMON_OK && has_more) status = note_batch(self, side, &batch, error);
    cp_vector_destroy(&batch);
    CP_TRY(status);
  }
  close_batches(self);
  rows->differing =
      CP_TRY_ALLOC(cp_alloc_zeroed(self->memory, cp_bits_bytes(rows->count), 1), error);
  return CPAIMON_OK;
}

/* The hash's slot, which may be free. */
static slot *find_slot(const multiset *self, XXH128_hash_t hash) {
  size_t mask = self->slot_count - 1, at = hash.low64 & mask;
  while (self->slots[at].hash.high64 != 0 && !XXH128_isEqual(self->slots[at].hash, hash)) {
    at = (at + 1) & mask;
  }
  return &self->slots[at];
}

static CP_STATUS grow_table(multiset *self, cpaimon_error *error) {
  slot *old = self->slots;
  size_t old_count = self->slot_count, count = CP_MAX(2 * old_count, (size_t)LEAST_BLOCK_NOTES);
  self->slots = CP_TRY_ALLOC(cp_alloc_zeroed(self->memory, count, sizeof *old), error);
  self->slot_count = count;
  for (size_t i = 0; i < old_count; i++) {
    if (old[i].hash.high64 != 0) *find_slot(self, old[i].hash) = old[i];
  }
  cp_free(old);
  return CPAIMON_OK;
}

static int64_t weight_of(const note *row) { return row->place % 2 == CP_TO ? 1 : -1; }

static CP_STATUS count_notes(multiset *self, const note *notes, size_t count,
                             cpaimon_error *error) {
  for (const note *row = notes; row != NULL && row < notes + count; row++) {
    if (2 * self->used_slots >= self->slot_count) CP_TRY(grow_table(self, error));
    slot *found = find_slot(self, row->hash);
    self->used_slots += found->hash.high64 == 0;
    *found = (slot){row->hash, found->surplus + weight_of(row)};
  }
  return CPAIMON_OK;
}

static void mark_surplus(multiset *self, const note *notes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    slot *found = find_slot(self, notes[i].hash);
    if (found->surplus * weight_of(&notes[i]) <= 0) continue;
    found->surplus -= weight_of(&notes[i]);
    cp_bit_set(self->sides[notes[i].place % 2].differing, notes[i].place / 2);
  }
}

/* Goes through the notes twice, so that a row with any number of repeats takes one slot. */
static CP_STATUS settle_share(multiset *self, share *settled, note *block, cpaimon_error *error) {
  if (self->slots != NULL) memset(self->slots, 0, self->slot_count * sizeof(slot));
  self->used_slots = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0; i <= settled->blocks.count; i++) {
      bool is_last = i == settled->blocks.count;
      const note *notes = is_last ? settled->notes : block;
      size_t count = is_last ? settled->count : self->block_notes;
      CP_TRY(cp_monitor_check(self->input.monitor, error));
      if (!is_last) {
        CP_TRY(cp_scratch_read(self->scratch, settled->blocks.items[i], count * sizeof *block,
                               block, error));
      }
      if (pass == 0) CP_TRY(count_notes(self, notes, count, error));
      if (pass == 1) mark_surplus(self, notes, count);
    }
  }
  return CPAIMON_OK;
}

static void drop_notes(multiset *self) {
  for (size_t i = 0; i < self->share_count; i++) {
    cp_free(self->shares[i].notes);
    free(self->shares[i].blocks.items);
  }
  free(self->shares);
  cp_free(self->slots);
  cp_scratch_close(self->scratch);
  self->share_count = 0;
  self->shares = NULL;
  self->slots = NULL;
  self->scratch = NULL;
}

static CP_STATUS find_differing(multiset *self, cpaimon_error *error) {
  CP_TRY(make_shares(self, error));
  for (int side = 0; side < CP_END_COUNT; side++) CP_TRY(note_side(self, side, error));
  size_t block_notes = self->scratch != NULL ? self->block_notes : 0;
  note *block = CP_TRY_ALLOC(cp_alloc_array(self->memory, block_notes, sizeof *block), error);
  cpaimon_status status = CPAIMON_OK;
  for (size_t i = 0; status == CPAIMON_OK && i < self->share_count; i++) {
    status = settle_share(self, &self->shares[i], block, error);
  }
  cp_free(block);
  drop_notes(self);
  for (side_rows *rows = self->sides; rows < self->sides + CP_END_COUNT; rows++) {
    rows->end = cp_bits_trim(rows->differing, rows->count);
  }
  return status;
}

static CP_STATUS read_again(multiset *self, cp_vector *batch, cpaimon_error *error) {
  side_rows *rows = &self->sides[self->side];
  if (rows->is_kept) {
    cp_vector_move(batch, &rows->kept);
    return CPAIMON_OK;
  }
  if (self->batches == NULL) {
    CP_TRY(cp_comparer_read(&self->input, self->input.sides[self->side], &self->batches, error));
  }
  CP_TRY(self->batches->next(self->batches, batch, error));
  if (batch->length > 0 && batch->length <= rows->count - self->position) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_IO, "the files of table '%s' changed while they were compared",
                 self->input.scan->table->name);
}

static CP_STATUS take_differing(multiset *self, cp_vector *out, cpaimon_error *error) {
  cpaimon_status status;
  cp_vector batch = {0};
  uint64_t *bits = NULL;
  CP_TRY_OR(done, read_again(self, &batch, error));
  CP_TRY_OR(done, cp_reserve(self->memory, &bits, 0, cp_bits_bytes(batch.length), error));
  cp_bits_copy(bits, 0, self->sides[self->side].differing, self->position, batch.length);
  self->position += batch.length;
  status = cp_vector_append_selected(out, &batch, bits, error);

done:
  cp_free(bits);
  cp_vector_destroy(&batch);
  return status;
}

static CP_STATUS next_rows(cp_comparer *comparer, cp_vector *rows, cp_buffer *kinds,
                           cpaimon_error *error) {
  multiset *self = (multiset *)comparer;
  if (self->sides[CP_TO].differing == NULL) CP_TRY(find_differing(self, error));
  while (rows->length == 0 && self->side < CP_END_COUNT) {
    if (self->position < self->sides[self->side].end) {
      CP_TRY(take_differing(self, rows, error));
      cp_kinds_add(kinds, cp_kind_of_side(self->side), rows->length);
    } else {
      close_batches(self);
      self->side++;
      self->position = 0;
    }
  }
  return CPAIMON_OK;
}

static void close_comparer(cp_comparer *comparer) {
  multiset *self = (multiset *)comparer;
  close_batches(self);
  drop_notes(self);
  for (int side = 0; side < CP_END_COUNT; side++) {
    cp_free(self->sides[side].differing);
    cp_vector_destroy(&self->sides[side].kept);
  }
  cp_buffer_destroy(&self->row);
  free(self);
}

cpaimon_status cp_multiset_comparer_open(const cp_comparer_input *input, cp_comparer **out,
                                         cpaimon_error *error) {
  multiset *self = CP_TRY_ALLOC(calloc(1, sizeof *self), error);
  self->base = (cp_comparer){next_rows, close_comparer};
  self->input = *input;
  self->memory = input->scan->result->runtime->memory;
  *out = &self->base;
  return CPAIMON_OK;
}
