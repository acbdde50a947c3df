/* A Hive metastore's reply, and every value in it that the catalog could ask for. */
#include "catalog/hive/thrift.h"
#include "fuzz/fuzz.h"

enum { DEEPEST = 4, HIGHEST_FIELD_ID = 9 };

static void explore(cp_wire_value value, cp_bytes message, int depth) {
  if (value.type == CP_WIRE_ABSENT || depth == DEEPEST) return;
  cp_bytes text = cp_wire_string(value);
  FUZZ_REQUIRE(text.size == 0 ||
               (text.data >= message.data && text.data + text.size <= message.data + message.size));
  FUZZ_REQUIRE(cp_wire_i32(value) == 0 || value.bytes.size == 4);
  explore(cp_wire_lookup(value, "paimon_location"), message, depth + 1);
  for (int id = 0; id <= HIGHEST_FIELD_ID; id++)
    explore(cp_wire_field(value, id), message, depth + 1);
  cp_wire_items items = cp_wire_items_of(value);
  for (cp_wire_value item; cp_wire_next(&items, &item);) explore(item, message, depth + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cp_bytes message = cp_bytes_of(data, size);
  cp_wire_value body;
  cp_wire_reply kind = cp_wire_read_reply(message, &body);
  if (kind != CP_WIRE_RESULT && kind != CP_WIRE_EXCEPTION) return 0;
  explore(body, message, 0);
  size_t whole = (size_t)(body.bytes.data - data) + body.bytes.size;
  FUZZ_REQUIRE(cp_wire_read_reply(cp_bytes_of(data, whole - 1), &body) == CP_WIRE_INCOMPLETE);
  return 0;
}
