"""Internal: other libraries' filters, as SQL that lets the library skip what cannot match."""
