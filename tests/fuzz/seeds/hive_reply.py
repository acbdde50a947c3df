from support.metastore import EXCEPTION, REPLY, answer, message


def inputs():
    yield message(EXCEPTION, "get_table", {1: "Invalid method name", 2: 1})
    for method, arguments in [
        ("get_all_databases", {}),
        ("get_table", {2: "none"}),
        ("get_table_req", {1: {2: "moved"}}),
        ("get_table_objects_by_name", {2: ["orders", "text_1"]}),
    ]:
        yield message(REPLY, method, answer(method, arguments))
