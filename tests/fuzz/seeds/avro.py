from seeds import data_files


def inputs():
    for schema, path in data_files("*.avro"):
        yield path.read_bytes()
        yield schema + b"\0" + path.read_bytes()
