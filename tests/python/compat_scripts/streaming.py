"""A pypaimon script. streaming.txt is what it prints under pypaimon 2.1.0, given the example warehouse."""

import asyncio
import sys

from pypaimon import CatalogFactory

catalog = CatalogFactory.create({"warehouse": sys.argv[1]})

builder = catalog.get_table("shop.orders").new_stream_read_builder().with_poll_interval_ms(10)
builder = builder.with_projection(["id", "status"]).with_include_row_kind(True)
scan = builder.new_streaming_scan()
print(builder.new_read().to_arrow(next(scan.stream_sync()).splits()).to_pydict(), scan.next_snapshot_id)

scan = builder.new_streaming_scan()
scan.next_snapshot_id = 2
for _, plan in zip(range(2), scan.stream_sync()):
    print(builder.new_read().to_arrow(plan.splits()).to_pydict())
    print([(row.get_field(0), row.get_row_kind().to_string()) for row in builder.new_read().to_iterator(plan.splits())])


async def follow_visits():
    builder = catalog.get_table("shop.visits").new_stream_read_builder()
    builder = builder.with_filter(builder.new_predicate_builder().greater_than("seconds", 30))
    scan = builder.new_streaming_scan()
    scan.next_snapshot_id = 2
    async for plan in scan.stream():
        print(builder.new_read().to_arrow(plan.splits()).to_pylist())
        break


asyncio.run(follow_visits())
