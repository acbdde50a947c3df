from support.paths import WAREHOUSE


def inputs():
    """The compressed chunks at the start of an ORC file."""
    content = min((WAREHOUSE / "orc.db/codec_lzo").glob("bucket-0/*.orc")).read_bytes()
    at = len(b"ORC")
    for _ in range(40):
        header = int.from_bytes(content[at : at + 3], "little")
        at += 3 + header // 2
        if header % 2 == 0:
            yield content[at - header // 2 : at]
