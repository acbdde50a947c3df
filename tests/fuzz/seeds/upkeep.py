AGES = ["7d", "1 hour 30 min", "2 weeks ago", "P1Y2M3DT4H5M6.5S", "0", "3M", "2023-02-28 13:00"]
NAME = "01234567-0123-0123-0123-0123456789ab-0"
JOURNAL = f"cpaimon-freeing 1\na=1/bucket-0/data-{NAME}.orc\0manifest/manifest-{NAME}\0s3://b/../data-{NAME}\0"


def inputs():
    return (text.encode() for text in [*AGES, JOURNAL])
