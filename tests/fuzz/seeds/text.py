from seeds import data_files


def inputs():
    for number, suffix in enumerate(("csv", "json", "text", "row", "blob", "csv.gz")):
        for schema, path in data_files(f"*.{suffix}"):
            yield bytes([number]) + schema + b"\0" + path.read_bytes()
