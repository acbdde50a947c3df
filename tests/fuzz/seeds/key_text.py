RECORDS = (
    b'a,b\n1,-2.5e3\n"x,""y""\n", true \r\n0x00ff,X\'01\'\n2024-02-29 12:00:00+09:00,01:02:03\nNaN\n0x7f\n1e999\n,\n'
)


def inputs():
    for kind in range(16):
        yield bytes([kind, (kind + 1) % 16]) + RECORDS
        yield bytes([kind, 255]) + RECORDS
