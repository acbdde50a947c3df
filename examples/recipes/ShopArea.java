/** The database that the demo and the documentation read. */
class ShopArea extends Area {
    @Override
    void recipes() {
        table("orders", "a key table whose three commits have not been compacted",
                "id BIGINT NOT NULL, item STRING, quantity INT, amount DECIMAL(10, 2), status STRING, city STRING, ordered_at TIMESTAMP(0)")
                .key("id").comment("Orders and their current status").with(WRITE_ONLY)
                .commit("1, espresso machine, 1, 349.00, paid, Lisbon, 2024-09-28 09:15:00",
                        "2, coffee beans, 3, 41.70, paid, Osaka, 2024-09-28 11:02:30",
                        "3, milk jug, 2, 25.80, open, Nairobi, 2024-09-29 16:40:10",
                        "4, grinder, 1, 129.50, open, Montreal, 2024-09-30 08:05:45",
                        "5, paper filters, 4, 15.60, paid, Lisbon, 2024-09-30 19:21:00")
                .at("2024-09-30 23:00:00").tag("q3")
                .commit("+U 1, espresso machine, 1, 349.00, shipped, Lisbon, 2024-09-28 09:15:00",
                        "+U 4, grinder, 1, 129.50, paid, Montreal, 2024-09-30 08:05:45",
                        "6, kettle, 1, 74.90, open, Osaka, 2024-10-01 07:48:20",
                        "7, cups, 12, 108.00, paid, Valparaiso, 2024-10-01 13:30:00")
                .at("2024-10-01 23:00:00")
                .commit("-D 3, milk jug, 2, 25.80, open, Nairobi, 2024-09-29 16:40:10",
                        "+U 2, coffee beans, 3, 41.70, shipped, Osaka, 2024-09-28 11:02:30",
                        "8, scale, 1, 32.25, open, null, 2024-10-02 10:10:05")
                .at("2024-10-02 23:00:00");

        table("visits", "a partitioned append table", "day STRING, page STRING, seconds INT")
                .partition("day").comment("Page views, by day")
                .commit("2024-10-01, /kettle, 42", "2024-10-01, /cups, 17", "2024-10-01, /checkout, 95")
                .at("2024-10-01 23:00:00")
                .commit("2024-10-02, /scale, 28", "2024-10-02, /checkout, 61")
                .at("2024-10-02 23:00:00");
    }
}
