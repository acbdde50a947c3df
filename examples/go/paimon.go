package main

/*
#cgo pkg-config: cpaimon
#include <stdlib.h>
#include <cpaimon/cpaimon.h>

static void release_batches(struct ArrowArrayStream *batches) {
  if (batches->release != NULL) batches->release(batches);
  free(batches);
}
*/
import "C"

import (
	"context"
	"errors"
	"io"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
)

// Table is an open Paimon table. Goroutines may share it.
type Table struct{ handle *C.cpaimon_table }

// Visit is given each record, which is valid until it returns unless it is retained.
type Visit func(arrow.RecordBatch) error

func check(status C.cpaimon_status, failure *C.cpaimon_error) error {
	if status == C.CPAIMON_OK {
		return nil
	}
	return errors.New(C.GoString(&failure.message[0]))
}

// Open finds a table, named db.table, in a warehouse.
func Open(warehouse, name string) (*Table, error) {
	cWarehouse, cName := C.CString(warehouse), C.CString(name)
	defer C.free(unsafe.Pointer(cWarehouse))
	defer C.free(unsafe.Pointer(cName))

	var failure C.cpaimon_error
	var catalog *C.cpaimon_catalog
	if err := check(C.cpaimon_catalog_open(cWarehouse, nil, nil, &catalog, &failure), &failure); err != nil {
		return nil, err
	}
	defer C.cpaimon_catalog_release(catalog)
	var handle *C.cpaimon_table
	if err := check(C.cpaimon_catalog_open_table(catalog, cName, nil, &handle, &failure), &failure); err != nil {
		return nil, err
	}
	return &Table{handle}, nil
}

func (t *Table) Close() { C.cpaimon_table_release(t.handle) }

// Read visits the latest snapshot's rows that match an SQL filter, which may be empty.
func (t *Table) Read(ctx context.Context, filter string, visit Visit) error {
	return consume(ctx, filter, visit, func(r *request) C.cpaimon_status {
		var scan *C.cpaimon_scan
		if status := C.cpaimon_table_scan(t.handle, &r.options, r.monitor, &scan, &r.failure); status != C.CPAIMON_OK {
			return status
		}
		defer C.cpaimon_scan_release(scan)
		return C.cpaimon_scan_read(scan, r.monitor, r.batches, &r.failure)
	})
}

// Changes visits every change from the earliest snapshot on. With follow it waits for more until ctx is done.
func (t *Table) Changes(ctx context.Context, filter string, follow bool, visit Visit) error {
	options := C.cpaimon_stream_options{struct_size: C.sizeof_cpaimon_stream_options, start: C.CPAIMON_START_EARLIEST}
	if !follow {
		options.until = C.CPAIMON_LATEST
	}
	return consume(ctx, filter, visit, func(r *request) C.cpaimon_status {
		var stream *C.cpaimon_stream
		status := C.cpaimon_table_stream(t.handle, &r.options, &options, r.monitor, &stream, &r.failure)
		if status != C.CPAIMON_OK {
			return status
		}
		defer C.cpaimon_stream_release(stream)
		return C.cpaimon_stream_read(stream, r.monitor, r.batches, &r.failure)
	})
}

type request struct {
	options C.cpaimon_scan_options
	monitor *C.cpaimon_monitor
	batches *C.struct_ArrowArrayStream
	failure C.cpaimon_error
}

func consume(ctx context.Context, filter string, visit Visit, open func(*request) C.cpaimon_status) error {
	r := request{batches: (*C.struct_ArrowArrayStream)(C.calloc(1, C.sizeof_struct_ArrowArrayStream))}
	defer C.release_batches(r.batches)
	r.options.struct_size = C.sizeof_cpaimon_scan_options
	if filter != "" {
		r.options.filter = C.CString(filter)
		defer C.free(unsafe.Pointer(r.options.filter))
	}
	if err := check(C.cpaimon_monitor_create(nil, &r.monitor, &r.failure), &r.failure); err != nil {
		return err
	}
	defer C.cpaimon_monitor_release(r.monitor)
	defer cancelWith(ctx, r.monitor)()
	if err := check(open(&r), &r.failure); err != nil {
		return err
	}

	// arrow-go takes the stream over, and its records use cpaimon's buffers without a copy.
	reader, err := cdata.ImportCRecordReader((*cdata.CArrowArrayStream)(unsafe.Pointer(r.batches)), nil)
	if err != nil {
		return err
	}
	defer reader.(interface{ Release() }).Release()
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errors.Join(ctx.Err(), err)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}

// cancelWith cancels the monitor once ctx is done. After the returned function, it no longer touches it.
func cancelWith(ctx context.Context, monitor *C.cpaimon_monitor) func() {
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		C.cpaimon_monitor_cancel(monitor)
		close(cancelled)
	})
	return func() {
		if !stop() {
			<-cancelled
		}
	}
}
