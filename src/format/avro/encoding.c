#include "format/avro/encoding.h"

static bool skip_items(cp_cursor *cursor, const cp_avro_type *type) {
  const cp_avro_type *item = type->children[0].type;
  bool has_keys = type->kind == CP_AVRO_MAP;
  for (;;) {
    int64_t count;
    if (!cp_avro_item_count(cursor, &count)) return false;
    if (count == 0) return true;
    if (item->is_empty && !has_keys) continue;
    for (; count > 0; count--) {
      cp_bytes key;
      if ((has_keys && !cp_avro_bytes(cursor, &key)) || !cp_avro_skip(cursor, item)) return false;
    }
  }
}

bool cp_avro_skip(cp_cursor *cursor, const cp_avro_type *type) {
  int64_t number;
  cp_bytes bytes;
  switch (type->kind) {
    case CP_AVRO_NULL: return true;
    case CP_AVRO_BOOLEAN: return cp_cursor_skip(cursor, 1);
    case CP_AVRO_INT:
    case CP_AVRO_LONG:
    case CP_AVRO_ENUM: return cp_cursor_zigzag(cursor, &number);
    case CP_AVRO_FLOAT: return cp_cursor_skip(cursor, 4);
    case CP_AVRO_DOUBLE: return cp_cursor_skip(cursor, 8);
    case CP_AVRO_BYTES:
    case CP_AVRO_STRING: return cp_avro_bytes(cursor, &bytes);
    case CP_AVRO_FIXED: return cp_cursor_skip(cursor, type->size);
    case CP_AVRO_ARRAY:
    case CP_AVRO_MAP: return skip_items(cursor, type);
    case CP_AVRO_RECORD:
      for (size_t i = 0; i < type->child_count && !type->is_empty; i++) {
        if (!cp_avro_skip(cursor, type->children[i].type)) return false;
      }
      return true;
    case CP_AVRO_UNION:
      return cp_cursor_zigzag(cursor, &number) && (uint64_t)number < type->child_count &&
             cp_avro_skip(cursor, type->children[number].type);
  }
  return false;
}
