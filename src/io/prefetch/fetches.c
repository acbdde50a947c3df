#include "io/prefetch/fetches.h"

#include <stdlib.h>

#include "base/containers/array.h"
#include "base/platform/lock.h"

/* One connection is slower than several, so a long extent is asked for in parts. */
enum { LARGEST_PART = 8 << 20 };

typedef enum part_state { PART_PENDING, PART_ARRIVED, PART_FAILED, PART_TO_REPEAT } part_state;

/* One request. */
typedef struct part {
  cp_range_read read; /* First, so that its callback finds the part. */
  cp_fetches *owner;
  part_state state; /* Guarded by the owner's lock. */
} part;

/* Adjacent bytes in one block. The parts fill what the disk cache did not. */
typedef struct extent {
  cp_byte_range range;
  uint8_t *block; /* NULL for a whole file of unknown size, whose one part gets the block. */
  cp_fetches *owner;
  cp_store *store;
  size_t part_count;
  part parts[];
} extent;

struct cp_fetches {
  cp_io *io;
  cp_stored_file *file;
  cp_fetches *parent;
  const cp_cached_file *cached; /* May be NULL. */
  cp_memory *memory;
  cpaimon_monitor *monitor;

  cp_mutex lock; /* Guards the members below. */
  cp_condvar changed;
  unsigned fork_generation;
  struct {
    extent **items; /* By offset; no two overlap. */
    size_t count;
    size_t capacity;
  } extents;
  size_t pending_parts;
  size_t running_wakers;
  cp_waker waker;
  cpaimon_error *failure; /* That of the first part to fail, if there was memory for it. */
};

static int64_t end_of(cp_byte_range range) { return range.offset + range.size; }

/* A forked child inherits the requests in flight, but not the thread that would end them. So it
 * repeats them when their bytes are wanted. */
static void lock_fetches(cp_fetches *fetches) {
  cp_lock(&fetches->lock);
  if (fetches->fork_generation == cp_fork_generation()) return;
  fetches->fork_generation = cp_fork_generation();
  fetches->pending_parts = 0;
  fetches->waker = (cp_waker){0};
  fetches->running_wakers = 0;
  for (size_t i = 0; i < fetches->extents.count; i++) {
    extent *fetched = fetches->extents.items[i];
    for (part *at = fetched->parts; at < fetched->parts + fetched->part_count; at++) {
      if (at->state == PART_PENDING) at->state = PART_TO_REPEAT;
    }
  }
}

cp_fetches *cp_fetches_create(cp_io *io, cp_stored_file *file, cp_fetches *parent,
                              cp_memory *memory, cpaimon_monitor *monitor) {
  cp_fetches *fetches = malloc(sizeof *fetches);
  if (fetches == NULL) return NULL;
  *fetches = (cp_fetches){.io = io,
                          .file = file,
                          .parent = parent,
                          .cached = parent != NULL ? parent->cached : NULL,
                          .memory = memory,
                          .monitor = monitor,
                          .fork_generation = cp_fork_generation()};
  return fetches;
}

void cp_fetches_use_cache(cp_fetches *fetches, const cp_cached_file *cached) {
  fetches->cached = cached;
}

static void cancel_and_wait(cp_fetches *fetches) {
  lock_fetches(fetches);
  fetches->waker = (cp_waker){0};
  bool is_busy = fetches->pending_parts > 0;
  cp_unlock(&fetches->lock);

  for (size_t i = 0; is_busy && i < fetches->extents.count; i++) {
    extent *fetched = fetches->extents.items[i];
    for (size_t j = 0; j < fetched->part_count; j++) fetched->parts[j].read.is_cancelled = true;
    fetched->store->methods->end_cancelled_reads(fetched->store);
  }

  lock_fetches(fetches);
  while (fetches->pending_parts > 0 || fetches->running_wakers > 0) {
    cp_condvar_wait(&fetches->changed, &fetches->lock, CP_FOREVER);
  }
  cp_unlock(&fetches->lock);
}

static uint8_t *block_of(const extent *fetched) {
  return fetched->block != NULL ? fetched->block : fetched->parts[0].read.into;
}

/* Not as parts arrive, which would hold up the one thread that runs every request. */
static void store_arrived_parts(const extent *fetched) {
  const cp_fetches *fetches = fetched->owner;
  for (const part *at = fetched->parts; at < fetched->parts + fetched->part_count; at++) {
    const cp_range_read *read = &at->read;
    if (at->state != PART_ARRIVED || cp_monitor_is_cancelled(fetches->monitor)) continue;
    if (fetched->block == NULL) {
      cp_cached_file_store_whole(fetches->cached, cp_bytes_of(read->into, read->size));
    } else {
      cp_cached_file_store(fetches->cached, (cp_byte_range){read->offset, (int64_t)read->size},
                           read->into);
    }
  }
}

static void destroy_extent(extent *fetched) {
  if (fetched->owner->cached != NULL) store_arrived_parts(fetched);
  cp_store_release(fetched->store);
  cp_free(block_of(fetched));
  free(fetched);
}

void cp_fetches_destroy(cp_fetches *fetches) {
  if (fetches == NULL) return;
  cancel_and_wait(fetches);
  for (size_t i = 0; i < fetches->extents.count; i++) destroy_extent(fetches->extents.items[i]);
  free(fetches->extents.items);
  free(fetches->failure);
  free(fetches);
}

/* The index of the first extent that ends after `offset`. Needs the lock. */
static size_t first_ending_after(const cp_fetches *fetches, int64_t offset) {
  size_t low = 0;
  size_t high = fetches->extents.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (end_of(fetches->extents.items[middle]->range) > offset) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/* The extent that holds the start of `range`, or NULL. Shortens `range` to the part of which the
 * same is true. */
static extent *find_extent(cp_fetches *fetches, cp_byte_range *range) {
  for (; fetches != NULL; fetches = fetches->parent) {
    lock_fetches(fetches);
    size_t index = first_ending_after(fetches, range->offset);
    extent *next = index < fetches->extents.count ? fetches->extents.items[index] : NULL;
    cp_unlock(&fetches->lock);
    if (next == NULL) continue;

    bool holds_start = next->range.offset <= range->offset;
    int64_t limit = holds_start ? end_of(next->range) : next->range.offset;
    range->size = CP_MIN(range->size, limit - range->offset);
    if (holds_start) return next;
  }
  return NULL;
}

/* Needs the lock. */
static void settle_part(part *ended, const cpaimon_error *failure, bool is_worth_repeating) {
  cp_fetches *fetches = ended->owner;
  ended->state = failure == NULL ? PART_ARRIVED : is_worth_repeating ? PART_TO_REPEAT : PART_FAILED;
  if (ended->state == PART_FAILED && fetches->failure == NULL) {
    fetches->failure = malloc(sizeof *failure);
    if (fetches->failure != NULL) *fetches->failure = *failure;
  }
}

static void end_part(cp_range_read *read, const cpaimon_error *failure, bool is_worth_repeating) {
  cp_fetches *fetches = ((part *)read)->owner;
  lock_fetches(fetches);
  settle_part((part *)read, failure, is_worth_repeating);
  if (--fetches->pending_parts == 0 && fetches->waker.wake != NULL) {
    cp_waker waker = fetches->waker;
    fetches->waker = (cp_waker){0};
    fetches->running_wakers++;
    cp_unlock(&fetches->lock);
    waker.wake(waker.context);
    lock_fetches(fetches);
    fetches->running_wakers--;
  }
  cp_condvar_broadcast(&fetches->changed);
  cp_unlock(&fetches->lock);
}

static int64_t parts_for(cp_byte_range range) { return (range.size - 1) / LARGEST_PART + 1; }

/* The parts are of about one size, and hold whole blocks of the disk cache. */
static void add_parts(extent *made, cp_byte_range range) {
  cp_fetches *fetches = made->owner;
  int64_t unit = fetches->cached != NULL ? CP_CACHE_BLOCK_BYTES : 1;
  int64_t size = ((range.size - 1) / parts_for(range) / unit + 1) * unit;
  for (int64_t at = range.offset; at < end_of(range); at += CP_MIN(size, end_of(range) - at)) {
    made->parts[made->part_count++] =
        (part){.read = {.file = fetches->file,
                        .offset = at,
                        .size = (size_t)CP_MIN(size, end_of(range) - at),
                        .into = made->block + (at - made->range.offset),
                        .monitor = fetches->monitor,
                        .done = end_part},
               .owner = fetches};
  }
}

/* Takes `block`, unless there is no memory. */
static extent *create_extent_over(cp_fetches *fetches, cp_store *store, cp_byte_range range,
                                  uint8_t *block, const cp_byte_ranges *missing) {
  size_t part_count = 0;
  for (size_t i = 0; i < missing->count; i++) part_count += (size_t)parts_for(missing->items[i]);
  extent *made = malloc(sizeof *made + part_count * sizeof(part));
  if (made == NULL) return NULL;
  *made = (extent){range, block, fetches, cp_store_retain(store)};
  for (size_t i = 0; i < missing->count; i++) add_parts(made, missing->items[i]);
  return made;
}

/* What the disk cache has is copied now: by the time it is wanted, it might be overwritten. */
static extent *create_extent(cp_fetches *fetches, cp_store *store, cp_byte_range range) {
  uint8_t *block = cp_alloc(fetches->memory, (size_t)range.size);
  if (block == NULL) return NULL;
  cp_byte_ranges missing = {0};
  extent *made = NULL;
  if (fetches->cached == NULL) {
    made = create_extent_over(fetches, store, range, block, &(cp_byte_ranges){&range, 1});
  } else if (cp_cached_file_load(fetches->cached, range, block, &missing, NULL) == CPAIMON_OK) {
    made = create_extent_over(fetches, store, range, block, &missing);
  }
  free(missing.items);
  if (made == NULL) cp_free(block);
  return made;
}

static CP_STATUS keep_extent(cp_fetches *fetches, extent *made, cpaimon_error *error) {
  lock_fetches(fetches);
  cpaimon_status status = CP_LIST_MAKE_ROOM(&fetches->extents, error);
  if (status == CPAIMON_OK) {
    size_t index = first_ending_after(fetches, made->range.offset);
    extent **slot = &fetches->extents.items[index];
    memmove(slot + 1, slot, (fetches->extents.count++ - index) * sizeof(extent *));
    *slot = made;
    fetches->pending_parts += made->part_count;
  }
  cp_unlock(&fetches->lock);
  return status;
}

/* Takes over `made`, which is NULL if there was no memory for it. */
static CP_STATUS start_extent(cp_fetches *fetches, extent *made, cpaimon_error *error) {
  if (made == NULL) return cp_fail_no_memory(error);
  cp_store *store = made->store;
  cpaimon_status status = keep_extent(fetches, made, error);
  if (status != CPAIMON_OK) {
    destroy_extent(made);
    return status;
  }
  cpaimon_error failure;
  for (size_t i = 0; i < made->part_count; i++) {
    cp_range_read *read = &made->parts[i].read;
    if (status == CPAIMON_OK) status = store->methods->start_read(store, read, &failure);
    if (status != CPAIMON_OK) end_part(read, &failure, false);
  }
  return CPAIMON_OK;
}

/* Starts whatever of `range` no extent holds. */
static CP_STATUS start_missing(cp_fetches *fetches, cp_store *store, cp_byte_range range,
                               cpaimon_error *error) {
  while (range.size > 0) {
    cp_byte_range stretch = range;
    if (find_extent(fetches, &stretch) == NULL) {
      CP_TRY(start_extent(fetches, create_extent(fetches, store, stretch), error));
    }
    range = (cp_byte_range){end_of(stretch), range.size - stretch.size};
  }
  return CPAIMON_OK;
}

static cp_byte_range clip(cp_byte_range range, int64_t file_size) {
  if (range.size <= 0 || range.offset >= file_size) return (cp_byte_range){0};
  if (range.offset < 0) range = (cp_byte_range){0, CP_MAX(range.size + range.offset, 0)};
  return (cp_byte_range){range.offset, CP_MIN(range.size, file_size - range.offset)};
}

static int compare_offsets(const void *a, const void *b) {
  int64_t first = ((const cp_byte_range *)a)->offset;
  int64_t second = ((const cp_byte_range *)b)->offset;
  return (first > second) - (first < second);
}

static CP_STATUS clip_and_join(const cp_fetches *fetches, const cp_byte_range *ranges, size_t count,
                               cp_byte_ranges *out, cpaimon_error *error) {
  for (size_t i = 0; i < count; i++) {
    cp_byte_range range = clip(ranges[i], fetches->file->size);
    if (range.size == 0) continue;
    if (fetches->cached != NULL) range = cp_cached_file_align(fetches->cached, range);
    CP_TRY(cp_byte_ranges_add(out, range.offset, range.size, error));
  }
  if (out->count < 2) return CPAIMON_OK;
  qsort(out->items, out->count, sizeof *out->items, compare_offsets);
  cp_byte_range *last = out->items;
  for (size_t i = 1; i < out->count; i++) {
    cp_byte_range next = out->items[i];
    if (next.offset - end_of(*last) <= CP_WIDEST_JOINED_GAP) {
      last->size = CP_MAX(last->size, end_of(next) - last->offset);
    } else {
      *++last = next;
    }
  }
  out->count = (size_t)(last - out->items) + 1;
  return CPAIMON_OK;
}

cpaimon_status cp_fetches_start(cp_fetches *fetches, const cp_byte_range *ranges, size_t count,
                                cpaimon_error *error) {
  cpaimon_status status;
  cp_byte_ranges joined = {0};
  cp_store *store = NULL;
  CP_TRY_OR(done, clip_and_join(fetches, ranges, count, &joined, error));
  CP_TRY_OR(done,
            cp_io_store(fetches->io, fetches->file->location, fetches->monitor, &store, error));
  for (size_t i = 0; i < joined.count; i++) {
    CP_TRY_OR(done, start_missing(fetches, store, joined.items[i], error));
  }
done:
  cp_store_release(store);
  free(joined.items);
  return status;
}

cpaimon_status cp_fetches_start_whole(cp_fetches *fetches, cpaimon_error *error) {
  cp_store *store;
  CP_TRY(cp_io_store(fetches->io, fetches->file->location, fetches->monitor, &store, error));
  extent *made = malloc(sizeof *made + sizeof(part));
  if (made != NULL) {
    *made = (extent){{0, INT64_MAX}, NULL, fetches, cp_store_retain(store)};
    made->parts[0] = (part){.read = {fetches->file, .monitor = fetches->monitor, .done = end_part},
                            .owner = fetches};
    /* A part that the cache has filled is not counted, so it is neither started nor awaited. */
    cp_range_read *read = &made->parts[0].read;
    made->part_count = fetches->cached == NULL ||
                       !cp_cached_file_load_whole(fetches->cached, &read->into, &read->size);
  }
  cp_store_release(store);
  return start_extent(fetches, made, error);
}

bool cp_fetches_are_done(cp_fetches *fetches, cp_waker waker) {
  lock_fetches(fetches);
  bool are_done = fetches->pending_parts == 0;
  fetches->waker = are_done ? (cp_waker){0} : waker;
  cp_unlock(&fetches->lock);
  return are_done;
}

/* Reads a part on this thread, while others wait for it. Needs the lock. */
static void repeat_part(part *failed) {
  cp_fetches *fetches = failed->owner;
  failed->state = PART_PENDING;
  cp_unlock(&fetches->lock);
  cpaimon_error failure;
  cp_range_read *read = &failed->read;
  cpaimon_status status = read->into != NULL
                              ? cp_io_read_range(fetches->io, read, &failure)
                              : cp_io_read_file(fetches->io, read->file->location, read->monitor,
                                                &read->into, &read->size, &failure);
  lock_fetches(fetches);
  settle_part(failed, status == CPAIMON_OK ? NULL : &failure, false);
  cp_condvar_broadcast(&fetches->changed);
}

/* Needs the lock. */
static CP_STATUS await_part(part *awaited, cpaimon_error *error) {
  cp_fetches *fetches = awaited->owner;
  for (;;) {
    if (awaited->state == PART_TO_REPEAT) repeat_part(awaited);
    if (awaited->state == PART_ARRIVED) return CPAIMON_OK;
    if (awaited->state == PART_FAILED) {
      return fetches->failure ? cp_fail_from(error, fetches->failure) : cp_fail_no_memory(error);
    }
    cp_condvar_wait(&fetches->changed, &fetches->lock, CP_POLL_MILLIS);
    cp_unlock(&fetches->lock);
    cpaimon_status status = cp_monitor_check(fetches->monitor, error);
    lock_fetches(fetches);
    CP_TRY(status);
  }
}

cpaimon_status cp_fetches_find(cp_fetches *fetches, cp_byte_range range, cp_bytes *out,
                               cpaimon_error *error) {
  extent *found = find_extent(fetches, &range);
  *out = cp_bytes_of(NULL, (size_t)range.size);
  if (found == NULL) return CPAIMON_OK;

  /* Every part, since a decoder may look a little past its own bytes. */
  cpaimon_status status = CPAIMON_OK;
  lock_fetches(found->owner);
  for (size_t i = 0; status == CPAIMON_OK && i < found->part_count; i++) {
    status = await_part(&found->parts[i], error);
  }
  cp_unlock(&found->owner->lock);
  if (status == CPAIMON_OK) out->data = block_of(found) + (range.offset - found->range.offset);
  return status;
}

cpaimon_status cp_fetches_find_whole(cp_fetches *fetches, cp_bytes *out, cpaimon_error *error) {
  CP_TRY(cp_fetches_find(fetches, (cp_byte_range){0, 1}, out, error));
  out->size = fetches->extents.items[0]->parts[0].read.size;
  return CPAIMON_OK;
}
