/* An age as a user types it, and the journal of a killed expiry. */
#include "fuzz.h"
#include "io/location/location.h"
#include "maintain/ages.h"
#include "maintain/journal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int64_t now = INT64_C(1700000000000);
  cp_arena arena = {0};
  const char *text = cp_arena_copy(&arena, cp_bytes_of(data, size));
  int64_t millis;
  if (cp_cutoff_parse(text, now, &millis, NULL) == CPAIMON_OK) FUZZ_REQUIRE(millis <= now);
  if (cp_lifetime_parse(text, now, &millis, NULL) == CPAIMON_OK) FUZZ_REQUIRE(millis > 0);
  cp_arena_destroy(&arena);

  cp_candidates files = {0};
  cp_ignore(cp_journal_parse(cp_bytes_of(data, size), "/table", &(cp_names){0}, &files, NULL));
  for (size_t i = 0; i < files.count; i++)
    FUZZ_REQUIRE(cp_location_lies_in(files.items[i].location, "/table"));
  cp_candidates_destroy(&files);
  return 0;
}
