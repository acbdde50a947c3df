#include "base/containers/roaring_union.h"

/* Values `first` to `end - 1`. One that starts at CP_ROARING_SPAN follows the last. */
typedef struct run {
  uint32_t first;
  uint32_t end;
} run;

/* A container of any form, as runs. */
typedef struct run_reader {
  const cp_roaring_container *container;
  size_t at; /* A byte of the items, or a bit of a bitset. */
  run head;
} run_reader;

static uint32_t find_bit(const uint8_t *words, size_t at, bool value) {
  while (at < CP_ROARING_SPAN) {
    uint64_t word = cp_load_u64le(words + at / 64 * 8);
    word = (value ? word : ~word) >> (at % 64);
    if (word != 0) return (uint32_t)at + (uint32_t)__builtin_ctzll(word);
    at = (at / 64 + 1) * 64;
  }
  return CP_ROARING_SPAN;
}

static void advance(run_reader *reader) {
  cp_bytes items = reader->container->items;
  run *head = &reader->head;
  if (reader->container->form == CP_ROARING_BITSET) {
    head->first = find_bit(items.data, reader->at, true);
    reader->at = head->end = find_bit(items.data, head->first, false);
  } else if (reader->at == items.size) {
    *head = (run){CP_ROARING_SPAN, CP_ROARING_SPAN};
  } else {
    bool has_length = reader->container->form == CP_ROARING_RUNS;
    head->first = cp_load_u16le(items.data + reader->at);
    head->end = head->first + 1 + (has_length ? cp_load_u16le(items.data + reader->at + 2) : 0);
    reader->at += has_length ? 4 : 2;
  }
}

typedef struct run_union {
  run_reader sides[2];
} run_union;

static run_union start_union(const cp_roaring_container *a, const cp_roaring_container *b) {
  run_union both = {{{.container = a}, {.container = b}}};
  advance(&both.sides[0]);
  advance(&both.sides[1]);
  return both;
}

/* The next run of the union, as long as it can be. */
static bool next_run(run_union *both, run *out) {
  uint32_t first = CP_MIN(both->sides[0].head.first, both->sides[1].head.first);
  *out = (run){first, first};
  for (;;) {
    run_reader *side = &both->sides[both->sides[1].head.first < both->sides[0].head.first];
    if (side->head.first > out->end || side->head.first == CP_ROARING_SPAN) break;
    out->end = CP_MAX(out->end, side->head.end);
    advance(side);
  }
  return first < CP_ROARING_SPAN;
}

static void add_u16(cp_buffer *out, uint32_t value) {
  cp_buffer_append(out, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

static void add_u32(cp_buffer *out, uint32_t value) { cp_buffer_append(out, &value, sizeof value); }

/* Where runs and an array are about as large, Java stays with the form that it already has. */
static cp_roaring_form smallest_form(uint32_t cardinality, uint32_t run_count, bool had_runs) {
  uint32_t as_runs = 2 + 4 * run_count;
  if (cardinality > CP_ROARING_MAX_ARRAY) {
    return as_runs < CP_ROARING_SPAN / 8 ? CP_ROARING_RUNS : CP_ROARING_BITSET;
  }
  bool runs_win = had_runs ? as_runs <= CP_MIN(2 * cardinality + 2, CP_ROARING_SPAN / 8)
                           : as_runs < 2 * cardinality;
  return runs_win ? CP_ROARING_RUNS : CP_ROARING_ARRAY;
}

cp_roaring_container cp_roaring_container_unite(const cp_roaring_container *a,
                                                const cp_roaring_container *b, cp_buffer *out) {
  uint32_t cardinality = 0, run_count = 0;
  run next;
  for (run_union both = start_union(a, b); next_run(&both, &next); run_count++) {
    cardinality += next.end - next.first;
  }
  bool had_runs = a->form == CP_ROARING_RUNS || b->form == CP_ROARING_RUNS;
  cp_roaring_form form = smallest_form(cardinality, run_count, had_runs);

  if (form == CP_ROARING_BITSET) {
    uint64_t words[CP_ROARING_WORDS] = {0};
    cp_roaring_container_set_bits(a, words);
    cp_roaring_container_set_bits(b, words);
    cp_buffer_append(out, words, sizeof words);
  } else if (form == CP_ROARING_RUNS) {
    add_u16(out, run_count);
    for (run_union both = start_union(a, b); next_run(&both, &next);) {
      add_u16(out, next.first);
      add_u16(out, next.end - next.first - 1);
    }
  } else {
    for (run_union both = start_union(a, b); next_run(&both, &next);) {
      for (uint32_t value = next.first; value < next.end; value++) add_u16(out, value);
    }
  }
  return (cp_roaring_container){.form = form, .cardinality = cardinality};
}

/* The parts of a bitmap, apart until the size of its header is known. */
typedef struct bitmap_parts {
  uint32_t count;
  bool has_runs;
  cp_buffer run_flags;
  cp_buffer headers;
  cp_buffer offsets; /* From the first body. */
  cp_buffer bodies;
} bitmap_parts;

static void add_union(bitmap_parts *parts, uint32_t key, const cp_roaring_container *a,
                      const cp_roaring_container *b) {
  add_u32(&parts->offsets, (uint32_t)parts->bodies.size);
  cp_roaring_container united = cp_roaring_container_unite(a, b, &parts->bodies);
  add_u16(&parts->headers, key);
  add_u16(&parts->headers, united.cardinality - 1);
  if (parts->count % 8 == 0) cp_buffer_add_char(&parts->run_flags, 0);
  if (united.form == CP_ROARING_RUNS && !parts->run_flags.failed) {
    ((uint8_t *)parts->run_flags.data)[parts->count / 8] |= 1U << (parts->count % 8);
    parts->has_runs = true;
  }
  parts->count++;
}

/* Destroys the parts. */
static void join_parts(bitmap_parts *parts, cp_buffer *out) {
  size_t start = out->size;
  if (parts->has_runs) {
    add_u32(out, CP_ROARING_COOKIE_WITH_RUNS | (parts->count - 1) << 16);
    cp_buffer_append(out, parts->run_flags.data, parts->run_flags.size);
  } else {
    add_u32(out, CP_ROARING_COOKIE);
    add_u32(out, parts->count);
  }
  cp_buffer_append(out, parts->headers.data, parts->headers.size);
  if (!parts->has_runs || parts->count >= CP_ROARING_MIN_WITH_OFFSETS) {
    uint32_t first_body = (uint32_t)(out->size - start + parts->offsets.size);
    for (size_t at = 0; at < parts->offsets.size; at += 4) {
      add_u32(out, first_body + cp_load_u32le(parts->offsets.data + at));
    }
  }
  cp_buffer_append(out, parts->bodies.data, parts->bodies.size);

  cp_buffer *texts[] = {&parts->run_flags, &parts->headers, &parts->offsets, &parts->bodies};
  for (size_t i = 0; i < CP_COUNT_OF(texts); i++) {
    out->failed |= texts[i]->failed;
    cp_buffer_destroy(texts[i]);
  }
}

void cp_roaring_unite(cp_roaring a, cp_roaring b, cp_buffer *out) {
  bitmap_parts parts = {0};
  for (;;) {
    uint32_t a_key = cp_roaring_next_key(&a), b_key = cp_roaring_next_key(&b);
    uint32_t key = CP_MIN(a_key, b_key);
    if (key == CP_ROARING_SPAN) break;
    cp_roaring_container from_a = a_key == key ? cp_roaring_next(&a) : (cp_roaring_container){0};
    cp_roaring_container from_b = b_key == key ? cp_roaring_next(&b) : (cp_roaring_container){0};
    add_union(&parts, key, &from_a, &from_b);
  }
  join_parts(&parts, out);
}

void cp_roaring_write(const uint32_t *values, size_t count, cp_buffer *out) {
  bitmap_parts parts = {0};
  cp_buffer lows = {0};
  for (size_t at = 0; at < count && !lows.failed;) {
    uint32_t key = values[at] / CP_ROARING_SPAN;
    cp_buffer_truncate(&lows, 0);
    for (; at < count && values[at] / CP_ROARING_SPAN == key; at++) add_u16(&lows, values[at]);
    cp_roaring_container array = {CP_ROARING_ARRAY, (uint32_t)lows.size / 2,
                                  cp_buffer_bytes(&lows)};
    add_union(&parts, key, &array, &(cp_roaring_container){0});
  }
  out->failed |= lows.failed;
  cp_buffer_destroy(&lows);
  join_parts(&parts, out);
}

void cp_roaring_write_bits(const uint64_t *words, size_t word_count, cp_buffer *out) {
  bitmap_parts parts = {0};
  for (size_t at = 0; at < word_count; at += CP_ROARING_WORDS) {
    size_t count = CP_MIN(word_count - at, (size_t)CP_ROARING_WORDS);
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) any |= words[at + i];
    if (any == 0) continue;
    uint64_t span[CP_ROARING_WORDS] = {0};
    cp_copy(span, words + at, count * sizeof *span);
    cp_roaring_container bitset = {CP_ROARING_BITSET, 0, cp_bytes_of(span, sizeof span)};
    for (size_t i = 0; i < CP_ROARING_WORDS; i++)
      bitset.cardinality += (uint32_t)__builtin_popcountll(span[i]);
    add_union(&parts, (uint32_t)(at / CP_ROARING_WORDS), &bitset, &(cp_roaring_container){0});
  }
  join_parts(&parts, out);
}
