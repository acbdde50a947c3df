VALUES = ["paid", " 'it''s' ", '"a""b"', "NULL", "a, n=1", "1.5", "yes", "DATE '2024-02-29'", "X'00ff'", "AP8="]
VALUES += ["now() - INTERVAL 1 DAY", '{"x": 1}', '[["k", "v"]]', "2024-02-29 13:00:05"]


def inputs():
    return (value.encode() for value in VALUES)
