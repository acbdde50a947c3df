/* Stands in for libFuzzer in ordinary builds: runs a target once on each file named. */
#include "fuzz/fuzz.h"

static void replay(const char *path) {
  FILE *file = fopen(path, "rb");
  FUZZ_REQUIRE(file != NULL && fseek(file, 0, SEEK_END) == 0);
  long size = ftell(file);
  FUZZ_REQUIRE(size >= 0 && fseek(file, 0, SEEK_SET) == 0);
  uint8_t *data = malloc(size > 0 ? (size_t)size : 1);
  FUZZ_REQUIRE(data != NULL && fread(data, 1, (size_t)size, file) == (size_t)size);
  fclose(file);
  printf("%s\n", path);
  fflush(stdout);
  LLVMFuzzerTestOneInput(data, (size_t)size);
  free(data);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) replay(argv[i]);
  return 0;
}
