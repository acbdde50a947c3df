// Prints a Paimon table's rows, or its changes, as JSON Lines. They reach Go as arrow-go records.
//
//	go run . -filter 'amount > 100' ../warehouse shop.orders
//	go run . -changes -follow ../warehouse shop.orders
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

var (
	filter  = flag.String("filter", "", "only rows that match this SQL condition")
	changes = flag.Bool("changes", false, "print every change instead of the current rows")
	follow  = flag.Bool("follow", false, "with -changes, wait for new commits until Ctrl-C")
)

func printRecord(record arrow.RecordBatch) error { return array.RecordToJSON(record, os.Stdout) }

func run(warehouse, name string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	table, err := Open(warehouse, name)
	if err != nil {
		return err
	}
	defer table.Close()
	if *changes {
		return table.Changes(ctx, *filter, *follow, printRecord)
	}
	return table.Read(ctx, *filter, printRecord)
}

func main() {
	flag.Parse()
	if flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: read_table [-filter SQL] [-changes [-follow]] WAREHOUSE DB.TABLE")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), flag.Arg(1)); err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "read_table:", err)
		os.Exit(1)
	}
}
