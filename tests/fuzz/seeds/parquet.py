from seeds import data_files


def inputs():
    for schema, path in data_files("*.parquet"):
        yield path.read_bytes()
        yield schema + b"\0" + path.read_bytes()
