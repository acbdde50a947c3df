from pathlib import Path


def inputs():
    for name in ("America/Los_Angeles", "Australia/Lord_Howe", "Europe/Dublin", "Asia/Kolkata"):
        yield Path("/usr/share/zoneinfo", name).read_bytes()
