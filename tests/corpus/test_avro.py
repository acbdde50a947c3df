"""Each Avro file of the corpus reads as fastavro reads it."""

import io

import fastavro
import pytest
from support.file_driver import read_file
from support.paths import CORPUS

FOLDER = CORPUS / "avro"
NAMES = sorted(path.name for path in FOLDER.glob("*.avro"))

# fastavro needs other packages for these codecs. The files hold the rows of weather.avro.
SAME_ROWS = {"weather-snappy.avro": "weather.avro", "weather-zstd.avro": "weather.avro"}


def test_the_corpus_is_there():
    assert len(NAMES) >= 6


@pytest.mark.parametrize("name", NAMES)
def test_reads_as_fastavro_does(name):
    content = (FOLDER / SAME_ROWS.get(name, name)).read_bytes()
    # fastavro takes all metadata for text, and one file has its sync marker there too.
    marker = b"avro.sync " + content[-16:]
    content = content.replace(marker, marker[:-16] + b"x" * 16)
    expected = list(fastavro.reader(io.BytesIO(content)))
    assert expected
    assert read_file(FOLDER / name).table.to_pylist() == expected
    rows = [row % 3 == 1 for row in range(len(expected))]
    assert read_file(FOLDER / name, rows=rows).table.to_pylist() == expected[1::3]
