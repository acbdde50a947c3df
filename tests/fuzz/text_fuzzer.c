/* The formats that need the table's schema. The first byte chooses one. */
#include "base/status.h"
#include "fuzz/data_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"data.csv", "data.json", "data.text",
                                      "data.row", "data.blob", "data.csv.gz"};
  if (size > 1 && data[1] == '{')
    fuzz_data_file(names[data[0] % CP_COUNT_OF(names)], cp_bytes_of(data + 1, size - 1));
  return 0;
}
