#include "fuzz/data_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_data_file("data.avro", cp_bytes_of(data, size));
  return 0;
}
